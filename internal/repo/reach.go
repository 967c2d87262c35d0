package repo

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
)

// Reaches reports whether the change between two revisions of an environment can change its test, and why.
// When in doubt, it can.
func Reaches(before, after *Repository) (bool, string) {
	oldSettings, _ := json.Marshal(before.settings)
	newSettings, _ := json.Marshal(after.settings)
	switch {
	case finding.HasErrors(before.Findings) || finding.HasErrors(after.Findings):
		return true, "a revision does not build"
	case !bytes.Equal(oldSettings, newSettings):
		return true, "the settings changed"
	}
	for _, name := range slices.Sorted(maps.Keys(union(before.inputs, after.inputs))) {
		old, was := before.inputs[name]
		now, is := after.inputs[name]
		if was != is || !bytes.Equal(old.Data, now.Data) {
			return true, name + " changed"
		}
	}
	if before.files.Filter(after.steersTests).Digest() != after.files.Filter(after.steersTests).Digest() {
		return true, "a workflow, a feature file or a cluster's module changed"
	}
	for _, id := range slices.SortedFunc(maps.Keys(union(before.objects, after.objects)), object.Compare) {
		if old, now := before.objects[id], after.objects[id]; old == nil || now == nil || !reflect.DeepEqual(old.Object, now.Object) {
			return true, id.String() + " changed"
		}
	}
	if reader := after.unknownReader(); reader != "" && !slices.EqualFunc(before.Trees, after.Trees, sameContent) {
		return true, "what " + reader + " reads is not known"
	}
	for _, source := range after.settings.Sources {
		if !filepath.IsLocal(source.Path) {
			return true, "the history of " + source.Path + " is not known"
		}
	}
	return false, ""
}

// unknownReader names something that may read any file, or returns "": a unit that is not known offline,
// or a chart that may render units.
func (r *Repository) unknownReader() string {
	if opaque := r.Opaque(); len(opaque) > 0 {
		return opaque[0].ID.String()
	}
	for _, name := range slices.Sorted(maps.Keys(r.inputs)) {
		if r.inLocalChart(name) && mentionsUnits.Match(r.inputs[name].Data) {
			return "the unit in " + name
		}
	}
	for _, u := range r.Units {
		if !u.ID.Is(object.HelmRelease) || u.Suspended || u.Object == r.Bootstrap.InstanceRelease {
			continue
		}
		if mentionsUnits.MatchString(r.chartOf(u.Object)) || r.configuresUnits("", r.Values(u.Object)) {
			return "the chart of " + u.ID.String()
		}
	}
	return ""
}

var (
	// mentionsUnits matches the API version of a unit, and the community's chart that makes one.
	mentionsUnits = regexp.MustCompile(`(?:(?:kustomize|helm)\.toolkit\.fluxcd|fluxcd\.controlplane)\.io/v\d|flux2-sync`)
	unitKey       = regexp.MustCompile(`(?i)kustomization|helmrelease|gitrepository|^sourceRef$`)
	folderKey     = regexp.MustCompile(`(?i)path|dir|folder`)
)

func (r *Repository) inLocalChart(name string) bool {
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		if _, found := r.inputs[path.Join(dir, "Chart.yaml")]; found {
			return true
		}
		if dir == path.Dir(dir) {
			return false
		}
	}
}

// configuresUnits reports whether a chart's value speaks of Flux's units, or names a folder of the repository.
func (r *Repository) configuresUnits(key string, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if unitKey.MatchString(key) || r.configuresUnits(key, item) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return r.configuresUnits(key, item) })
	case string:
		isPath := value != "" && value != "/" && (folderKey.MatchString(key) || strings.Contains(value, "/"))
		return mentionsUnits.MatchString(value) ||
			isPath && slices.ContainsFunc(r.Trees, func(tree *Tree) bool { return tree.Snapshot.IsDir(build.Clean(value)) })
	}
	return false
}

// steersTests is true of the files that a test may depend on through its command line or provider.
func (r *Repository) steersTests(name string) bool {
	within := func(folder string) bool {
		return folder != "" && (path.Clean(folder) == "." || strings.HasPrefix(name+"/", path.Clean(folder)+"/"))
	}
	return slices.ContainsFunc(append([]string{".github/workflows", ".github/actions", r.settings.Tofu.Module}, r.settings.Tofu.VarFiles...), within) ||
		slices.Contains([]string{".feature", ".tf", ".tofu", ".tfvars", ".hcl"}, path.Ext(strings.TrimSuffix(name, ".json")))
}

func sameContent(a, b *Tree) bool { return a.Snapshot.Digest() == b.Snapshot.Digest() }

func union[K comparable, V any](a, b map[K]V) map[K]V {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return all
}
