package repo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"helm.sh/helm/v4/pkg/ignore"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/repo/helm"
	"github.com/bringup-dev/bringup/internal/source/cache"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// ChartSource says where a chart is.
type ChartSource struct {
	// URL is oci://HOST/PATH of the chart, or that of an HTTP Helm repository. Files take its place for a chart in a tree.
	URL   string
	Files *snapshot.Snapshot
	// Chart is its name in a Helm repository, or its path in Files.
	Chart string
	// Version is a range, or empty for the newest. Pin, a tag or digest, beats it, and TagFilter narrows it.
	Version, Pin, TagFilter string
	// ValuesFiles replace the chart's own values.yaml. Missing ones are no fault if Lenient is set.
	ValuesFiles []string
	Lenient     bool
	// ByRevision is set when Flux takes the chart anew for each revision of its source. Revised is set when it adds to the chart's version.
	ByRevision, Revised bool
	Access
}

// chartHolder returns the source that a unit reads from, past any HelmChart.
func (r *reader) chartHolder(unit *Object) object.ID {
	id := unit.Spec().Source().ID
	if chart := r.objects[id]; chart != nil && id.Is(object.HelmChart) {
		return chart.Spec().Source().ID
	}
	return id
}

func (r *reader) chartSource(release *Object) (ChartSource, error) {
	id, spec := r.chartHolder(release), object.Map(release.Object, "spec", "chart", "spec")
	if chart := r.objects[release.Spec().Source().ID]; chart != nil && chart.ID.Is(object.HelmChart) {
		spec = object.Map(chart.Object, "spec")
	}
	found := ChartSource{
		Chart: object.String(spec, "chart"), Version: object.String(spec, "version"),
		ValuesFiles: object.Strings(spec, "valuesFiles"), Lenient: object.Bool(spec, "ignoreMissingValuesFiles"),
	}
	found.ByRevision = spec == nil || spec["reconcileStrategy"] == "Revision" && !id.Is(object.HelmRepository)
	found.Revised = found.ByRevision || len(found.ValuesFiles) > 0
	if content := r.content(id); content != nil && (spec != nil || !content.outside) {
		found.Files, found.Chart = content.Snapshot, build.Clean(found.Chart)
		// An artifact that is a chart has it in its only folder.
		if top := content.Entries("."); spec == nil && len(top) == 1 {
			found.Chart = top[0]
		}
		return found, nil
	}
	source := r.objects[id]
	if source == nil {
		return found, fmt.Errorf("no manifest holds its source %s", id)
	}
	if !id.Is(object.HelmRepository, object.OCIRepository) {
		return found, fmt.Errorf("its source %s is not local; list its folder under sources", id)
	}
	found.URL, found.Access = strings.TrimSuffix(source.Spec().URL(), "/"), r.accessOf(source)
	if id.Is(object.OCIRepository) {
		remote := remoteOf(source)
		found.Pin, found.Version, found.TagFilter = remote.Ref, remote.Range, remote.Filter
	} else if strings.HasPrefix(found.URL, "oci://") {
		found.URL += "/" + found.Chart
	}
	if Unresolved(found.URL + found.Chart + found.Version + found.Pin) {
		return found, errors.New("its chart depends on a variable that has no value; give that one under standIns")
	}
	return found, nil
}

// Defaults gives a job the valuesFiles of a source. They are paths of its tree, or else of the packaged chart.
func (s ChartSource) Defaults(job *helm.Job) {
	job.Lenient, job.Revised = s.Lenient, s.Revised
	if s.Files == nil || !s.Files.IsDir(s.Chart) {
		job.ValuesFiles = s.ValuesFiles
		return
	}
	for _, name := range s.ValuesFiles {
		if file, found := s.Files.Get(build.Clean(name)); found {
			job.Defaults = append(job.Defaults, file.Data)
		}
	}
}

// Fetch returns the chart. For one in a tree, it adds the dependencies, as source-controller does.
func (s ChartSource) Fetch(ctx context.Context, from Fetcher) (*helm.Chart, error) {
	if s.Files == nil {
		return from.Chart(ctx, s)
	}
	if file, found := s.Files.Get(s.Chart); found {
		return helm.Packed(file.Data), nil
	}
	if _, found := s.Files.Get(path.Join(s.Chart, "Chart.yaml")); !found {
		return nil, fmt.Errorf("the chart %s is %w in its source", s.Chart, ErrNotFound)
	}
	for _, name := range s.ValuesFiles {
		if _, found := s.Files.Get(build.Clean(name)); !found && !s.Lenient {
			return nil, fmt.Errorf("%s, which valuesFiles lists, is %w in the chart's source", name, ErrNotFound)
		}
	}
	files, err := chartFiles(ctx, from, s.Files, s.Chart, nil)
	return helm.Files(files), err
}

// chartFiles gathers the chart in a folder. Above lists the charts that it is a dependency of.
func chartFiles(ctx context.Context, from Fetcher, tree *snapshot.Snapshot, dir string, above []string) (map[string][]byte, error) {
	files := unignored(tree, dir)
	for _, needed := range dependenciesOf(files) {
		vendored := func(name string) bool {
			rest, found := strings.CutPrefix(name, "charts/"+needed.Name)
			return found && (strings.HasPrefix(rest, "/") || strings.HasSuffix(rest, ".tgz") && strings.ContainsAny(rest[1:2], "v0123456789t"))
		}
		folder, local := strings.CutPrefix(needed.Repository, "file://")
		switch folder = path.Join(dir, folder); {
		case anyKey(files, vendored), needed.Repository == "":
		case local && (len(above) > 4 || slices.Contains(above, folder) || folder == dir):
		case local:
			inner, err := chartFiles(ctx, from, tree, folder, append(above, dir))
			if err != nil {
				return nil, err
			}
			for name, data := range inner {
				files[path.Join("charts", needed.Name, name)] = data
			}
		default:
			source := ChartSource{URL: strings.TrimSuffix(needed.Repository, "/"), Chart: needed.Name, Version: needed.Version}
			if strings.HasPrefix(source.URL, "oci://") {
				source.URL += "/" + needed.Name
			}
			packed, err := from.Chart(ctx, source)
			if err != nil {
				return nil, fmt.Errorf("its dependency %s: %w", needed.Name, err)
			}
			files["charts/"+needed.Name+".tgz"] = packed.Archive
		}
	}
	return files, nil
}

func anyKey(files map[string][]byte, fits func(string) bool) bool {
	for name := range files {
		if fits(name) {
			return true
		}
	}
	return false
}

type dependency struct{ Name, Version, Repository string }

// dependenciesOf prefers the versions that a chart has locked. Helm reports a file that does not parse.
func dependenciesOf(files map[string][]byte) []dependency {
	for _, name := range []string{"Chart.lock", "Chart.yaml", "requirements.lock", "requirements.yaml"} {
		var read struct{ Dependencies []dependency }
		if _ = yaml.Unmarshal(files[name], &read); len(read.Dependencies) > 0 {
			return read.Dependencies
		}
	}
	return nil
}

// unignored returns the files of a chart's folder that .helmignore leaves.
func unignored(tree *snapshot.Snapshot, dir string) map[string][]byte {
	text, _ := tree.Get(path.Join(dir, ignore.HelmIgnore))
	parsed, _ := ignore.Parse(bytes.NewReader(text.Data))
	rules := cmp.Or(parsed, ignore.Empty())
	rules.AddDefaults()
	// The rules only ask whether a name is a folder.
	samples := fstest.MapFS{"file": {}}
	isFile, _ := fs.Stat(samples, "file")
	isFolder, _ := fs.Stat(samples, ".")
	files := map[string][]byte{}
	for _, file := range tree.Under(dir) {
		name := strings.TrimPrefix(file.Path, dir+"/")
		ignored := rules.Ignore(name, isFile)
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			ignored = ignored || rules.Ignore(folder, isFolder)
		}
		if !ignored {
			files[name] = file.Content()
		}
	}
	return files
}

// noteLocalChart completes the release of a chart in a tree.
func (r *reader) noteLocalChart(u *Unit) {
	state, holder := u.rendering, r.chartHolder(u.Object)
	if state.source.Files == nil {
		return
	}
	u.Release.ChartFile = r.content(holder).locate(path.Join(state.source.Chart, "Chart.yaml"))
	if state.source.ByRevision {
		return
	}
	files := maps.Clone(state.chart.Files)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return path.Ext(name) == ".md" })
	u.Release.Unversioned = cache.Digest(fmt.Appendf(nil, "%s %s %s", helm.Files(files).Digest, state.chart.Archive, state.job.Defaults))
}
