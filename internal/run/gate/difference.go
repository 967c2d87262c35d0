package gate

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

const (
	added   = "added"
	removed = "removed"
	changed = "changed"
)

// differences lists what the files say has changed. What a chart holds is not known before it is installed.
func differences(before, after *repo.Repository) []report.Difference {
	return slices.Concat(
		compareVersions("chart", charts(before), charts(after)),
		compareVersions("image", images(before), images(after)),
		compareVersions("CRD", definitions(before), definitions(after)),
		compareObjects(before, after),
	)
}

func compareVersions(kind string, before, after map[string]string) []report.Difference {
	all := maps.Clone(before)
	maps.Copy(all, after)
	var list []report.Difference
	for _, name := range slices.Sorted(maps.Keys(all)) {
		from, was := before[name]
		to, is := after[name]
		if was != is || from != to {
			list = append(list, report.Difference{Kind: kind, Name: name, Action: action(was, is), From: from, To: to})
		}
	}
	return list
}

func action(was, is bool) string {
	switch {
	case !was:
		return added
	case !is:
		return removed
	}
	return changed
}

func compareObjects(before, after *repo.Repository) []report.Difference {
	all := map[object.ID]bool{}
	for _, o := range slices.Concat(before.Objects(), after.Objects()) {
		all[o.ID] = true
	}
	var list []report.Difference
	for _, id := range slices.SortedFunc(maps.Keys(all), object.Compare) {
		old := before.Find(id)
		now := after.Find(id)
		if old == nil || now == nil || !reflect.DeepEqual(old.Object, now.Object) {
			list = append(list, report.Difference{Kind: "object", Name: id.String(), Action: action(old != nil, now != nil)})
		}
	}
	return list
}

func charts(r *repo.Repository) map[string]string {
	versions := map[string]string{}
	for _, unit := range r.Units {
		if !unit.ID.Is(object.HelmRelease) {
			continue
		}
		template := object.Map(unit.Object.Object, "spec", "chart", "spec")
		name, version := localChart(r, template)
		name = cmp.Or(name, object.String(template, "chart"))
		version = cmp.Or(version, object.String(template, "version"))
		if source := r.Find(unit.Source); source != nil && template == nil {
			spec := object.Map(source.Object, "spec")
			name = cmp.Or(object.String(spec, "url"), object.String(spec, "chart"))
			version = cmp.Or(object.String(spec, "ref", "digest"), object.String(spec, "ref", "semver"), object.String(spec, "ref", "tag"), object.String(spec, "version"))
		}
		versions[fmt.Sprintf("%s (%s)", path.Base(name), unit.ID)] = cmp.Or(version, "*")
	}
	return versions
}

// localChart reads a chart that lies in the repository.
func localChart(r *repo.Repository, template map[string]any) (name, version string) {
	if object.String(template, "sourceRef", "kind") != object.GitRepository.Kind {
		return "", ""
	}
	for _, tree := range r.Trees {
		for _, file := range tree.Snapshot.Files {
			var chart struct{ Name, Version string }
			if file.Path == path.Join(object.String(template, "chart"), "Chart.yaml") && yaml.Unmarshal(file.Data, &chart) == nil {
				return chart.Name, chart.Version
			}
		}
	}
	return "", ""
}

func images(r *repo.Repository) map[string]string {
	tags := map[string][]string{}
	for _, o := range r.Objects() {
		if !o.ID.Is(object.CRD) {
			findImages(o.Object["spec"], func(name, tag string) { tags[name] = append(tags[name], tag) })
		}
	}
	versions := map[string]string{}
	for name, list := range tags {
		slices.Sort(list)
		versions[name] = strings.Join(slices.Compact(list), ", ")
	}
	return versions
}

// findImages knows a pod's way to name an image, and the usual one of charts.
func findImages(value any, found func(name, tag string)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			findImages(item, found)
		}
	case map[string]any:
		if image := object.String(value, "image"); image != "" {
			folder, base := path.Split(image)
			name, _, _ := strings.Cut(strings.ReplaceAll(base, "@", ":"), ":")
			found(folder+name, cmp.Or(strings.TrimLeft(base[len(name):], ":@"), "latest"))
		}
		if image := object.Map(value, "image"); image["repository"] != nil && image["tag"] != nil {
			found(fmt.Sprint(image["repository"]), fmt.Sprint(image["tag"]))
		}
		for _, item := range value {
			findImages(item, found)
		}
	}
}

func definitions(r *repo.Repository) map[string]string {
	versions := map[string]string{}
	for _, o := range r.Objects() {
		if o.ID.Is(object.CRD) {
			versions[o.ID.Name] = strings.Join(servedVersions(o.Object), ", ")
		}
	}
	return versions
}

func servedVersions(crd map[string]any) []string {
	var served []string
	for _, version := range object.Maps(crd, "spec", "versions") {
		if object.Bool(version, "served") {
			served = append(served, object.String(version, "name"))
		}
	}
	return served
}
