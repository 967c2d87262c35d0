package starter

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// templated stands for whatever a template action of a helmfile gives. None is ever run.
const templated = "TEMPLATED"

var (
	actionLine  = regexp.MustCompile(`(?m)^[ \t]*\{\{(?:[^}]|\}[^}])*\}\}[ \t]*$`)
	action      = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	releaseName = regexp.MustCompile(`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`)
)

// early is an entry of beforeFlux.
type early struct {
	Release    string `yaml:"release,omitempty"`
	Chart      string `yaml:"chart,omitempty"`
	Repository string `yaml:"repository,omitempty"`
	Version    string `yaml:"version,omitempty"`
	Name       string `yaml:"name,omitempty"`
	Namespace  string `yaml:"namespace,omitempty"`
	Only       string `yaml:"only,omitempty"`
}

// helmfile is what matters of one.
type helmfile struct {
	path         string
	HelmDefaults struct{ Args []string } `yaml:"helmDefaults"`
	Repositories []struct {
		Name, URL string
		OCI       bool
	}
	Releases []helmfileRelease
}

type helmfileRelease struct {
	Name, Namespace, Chart, Version, Installed string
	Needs                                      []string
	Values, Set, Hooks                         []any
}

// beforeFlux proposes the charts that a bootstrap helmfile installs ahead of Flux, and notes what it cannot propose.
func (n needs) beforeFlux(r *repo.Repository) []early {
	var crds, whole []early
	for _, file := range bootstrapHelmfiles(r) {
		for _, release := range file.ahead() {
			entry, ok := n.entryFor(r, file, release)
			switch {
			case !ok || slices.Contains(crds, entry) || slices.Contains(whole, entry):
			case entry.Only != "":
				crds = append(crds, entry)
			default:
				whole = append(whole, entry)
			}
		}
	}
	return append(crds, whole...)
}

// bootstrapHelmfiles returns those that lie in a bootstrap folder or beside one that installs Flux.
// Where clusters have their own, it takes those nearest to the environment's files.
func bootstrapHelmfiles(r *repo.Repository) []helmfile {
	var all []helmfile
	installsFlux := map[string]bool{}
	for _, file := range r.Files.Files {
		if repo.HelmfilePath.MatchString(file.Path) {
			parsed := parseHelmfile(file)
			all = append(all, parsed)
			if slices.ContainsFunc(parsed.Releases, helmfileRelease.isFlux) {
				installsFlux[path.Dir(file.Path)] = true
			}
		}
	}
	all = slices.DeleteFunc(all, func(f helmfile) bool {
		return len(f.Releases) == 0 || !installsFlux[path.Dir(f.path)] && !strings.Contains(f.path, "bootstrap")
	})
	// A helmfile of another cluster names that cluster where this one's would name the environment.
	isOwn := func(f helmfile) bool { return slices.Contains(strings.Split(f.path, "/"), r.Env) }
	if slices.ContainsFunc(all, isOwn) {
		all = slices.DeleteFunc(all, func(f helmfile) bool { return !isOwn(f) })
	}
	return all
}

func parseHelmfile(file snapshot.File) helmfile {
	text := action.ReplaceAllString(actionLine.ReplaceAllString(string(file.Data), ""), templated)
	merged := helmfile{path: file.Path}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var part helmfile
		if decoder.Decode(&part) != nil {
			return merged
		}
		merged.HelmDefaults.Args = append(merged.HelmDefaults.Args, part.HelmDefaults.Args...)
		merged.Repositories = append(merged.Repositories, part.Repositories...)
		merged.Releases = append(merged.Releases, part.Releases...)
	}
}

func (h helmfileRelease) isFlux() bool { return repo.IsFluxChart(h.Name) || repo.IsFluxChart(h.Chart) }

// crdsOnly is true for a helmfile that is only ever rendered, so that its CRDs can be applied.
func (f helmfile) crdsOnly() bool {
	return slices.Contains(f.HelmDefaults.Args, "--include-crds") || strings.Contains(path.Base(f.path), "crd")
}

// ahead lists the releases that do not wait for Flux, each after those that it needs.
func (f helmfile) ahead() []helmfileRelease {
	var ordered []helmfileRelease
	afterFlux := map[int]bool{}
	var visit func(i int) bool
	visit = func(i int) bool {
		if late, seen := afterFlux[i]; seen {
			return late
		}
		release := f.Releases[i]
		afterFlux[i] = release.isFlux()
		for j, other := range f.Releases {
			needed := slices.ContainsFunc(release.Needs, func(need string) bool {
				return need == other.Name || strings.HasSuffix("/"+need, "/"+other.Namespace+"/"+other.Name)
			})
			if needed && visit(j) {
				afterFlux[i] = true
			}
		}
		if !afterFlux[i] && release.Installed != "false" {
			ordered = append(ordered, release)
		}
		return afterFlux[i]
	}
	for i := range f.Releases {
		visit(i)
	}
	return ordered
}

func (n needs) entryFor(r *repo.Repository, file helmfile, release helmfileRelease) (entry early, ok bool) {
	if file.crdsOnly() {
		entry.Only = "crds"
	}
	about := file.path + " installs " + release.Name + " before Flux"
	if len(release.Hooks) > 0 {
		n.notes[about+", with hooks. List what they apply under beforeFlux, after it."] = true
	}
	if id, found := releaseOf(r, release); found {
		entry.Release = id.Namespace + "/" + id.Name
		return entry, true
	}
	entry.Chart, entry.Version, entry.Name, entry.Namespace = release.Chart, release.Version, release.Name, release.Namespace
	alias, name, _ := strings.Cut(release.Chart, "/")
	for _, repository := range file.Repositories {
		if repository.Name == alias && repository.OCI {
			entry.Chart = "oci://" + path.Join(strings.TrimPrefix(repository.URL, "oci://"), name)
		} else if repository.Name == alias && strings.HasPrefix(repository.URL, "http") {
			entry.Chart, entry.Repository = name, repository.URL
		}
	}
	located := strings.HasPrefix(entry.Chart, "oci://") || entry.Repository != ""
	named := releaseName.MatchString(entry.Name) && releaseName.MatchString(cmp.Or(entry.Namespace, "default"))
	if !located || !named || strings.Contains(entry.Chart+entry.Repository+entry.Version, templated) {
		n.notes[about+", and no HelmRelease here has that name. If this cluster gets it, list its chart under beforeFlux."] = true
		return entry, false
	}
	if len(release.Values)+len(release.Set) > 0 {
		n.notes[about+", with values. Put them in a file, and name that as values in its entry."] = true
	}
	return entry, true
}

// releaseOf finds the HelmRelease that takes a helmfile's release over. Where only CRDs are wanted, the namespace is often another.
func releaseOf(r *repo.Repository, release helmfileRelease) (id object.ID, found bool) {
	var elsewhere []object.ID
	for _, u := range r.Units {
		if !u.ID.Is(object.HelmRelease) || u.ID.Name != release.Name && u.Spec().ReleaseName() != release.Name {
			continue
		}
		if u.Spec().TargetNamespace() == release.Namespace {
			return u.ID, true
		}
		elsewhere = append(elsewhere, u.ID)
	}
	if len(elsewhere) == 1 {
		return elsewhere[0], true
	}
	return id, false
}
