package change

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

func compareVersions(kind string, before, after map[string]string) (list []report.Difference) {
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		from, was := before[name]
		to, is := after[name]
		if was != is || from != to {
			list = append(list, report.Difference{Kind: kind, Name: name, Action: report.ActionOf(was, is), From: from, To: to})
		}
	}
	return list
}

func (c *Change) charts() []report.Difference {
	before, after := map[string]string{}, map[string]string{}
	note := func(versions map[string]string, r, other *repo.Repository) {
		for _, u := range r.Units {
			if !u.ID.Is(object.HelmRelease) {
				continue
			}
			name, version := declaredChart(r, u)
			// What was rendered is only compared with the like.
			if same := other.Unit(u.ID); u.Release != nil && (same == nil || same.Release != nil) {
				name, version = u.Release.Chart, u.Release.Version
			}
			versions[fmt.Sprintf("%s (%s)", path.Base(name), u.ID)] = cmp.Or(version, "*")
		}
	}
	note(before, c.Before, c.After)
	note(after, c.After, c.Before)
	return compareVersions("chart", before, after)
}

func declaredChart(r *repo.Repository, release *repo.Unit) (name, version string) {
	spec := object.Map(release.Object.Object, "spec", "chart", "spec")
	if source := r.Find(release.Source); source != nil && spec == nil {
		spec = object.Map(source.Object, "spec")
	}
	return cmp.Or(object.String(spec, "chart"), object.String(spec, "url")),
		cmp.Or(object.String(spec, "version"), object.String(spec, "ref", "digest"), object.String(spec, "ref", "semver"), object.String(spec, "ref", "tag"))
}

// placeOfChart returns the line that chooses a release's chart.
func placeOfChart(r *repo.Repository, release *repo.Unit) (file string, line int) {
	switch source := r.Find(release.Source); {
	case release.Release != nil && release.Release.ChartFile != "":
		file, _ := r.Files.Get(release.Release.ChartFile)
		before, _, _ := strings.Cut("\n"+string(file.Data), "\nversion:")
		return release.Release.ChartFile, max(min(strings.Count(before, "\n")+1, strings.Count(string(file.Data), "\n")), 1)
	case source != nil && source.ID.Is(object.OCIRepository):
		key := slices.DeleteFunc([]string{"digest", "semver", "tag"}, func(key string) bool { return object.At(source.Object, "spec", "ref", key) == nil })
		return source.Place(append([]string{"spec", "ref"}, key[:min(len(key), 1)]...)...)
	case source != nil && source.ID.Is(object.HelmChart):
		return source.Place("spec", "version")
	}
	return release.Place("spec", "chart", "spec", "version")
}

func images(edits []edit) []report.Difference {
	tagsIn := func(of func(edit) *repo.Object) map[string]string {
		tags := map[string][]string{}
		rendered := map[object.ID]bool{}
		for _, e := range edits {
			if o := e.object(); o.Rendered != nil {
				rendered[o.Rendered.Release.ID] = true
			}
		}
		for _, e := range edits {
			if o := of(e); o != nil && !o.ID.Is(object.CRD) && !rendered[o.ID] {
				findImages(o.Object["spec"], func(name, tag string) { tags[name] = append(tags[name], tag) })
			}
		}
		versions := map[string]string{}
		for name, list := range tags {
			versions[name] = strings.Join(slices.Compact(slices.Sorted(slices.Values(list))), ", ")
		}
		return versions
	}
	return compareVersions("image", tagsIn(func(e edit) *repo.Object { return e.old }), tagsIn(func(e edit) *repo.Object { return e.now }))
}

// findImages knows a pod's way to name an image, and the usual one of charts.
func findImages(value any, found func(name, tag string)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			findImages(item, found)
		}
	case map[string]any:
		if image := cmp.Or(object.String(value, "image"), object.String(value, "imageName")); image != "" {
			folder, base := path.Split(image)
			name, _, _ := strings.Cut(strings.ReplaceAll(base, "@", ":"), ":")
			found(folder+name, shortDigest(cmp.Or(strings.TrimLeft(base[len(name):], ":@"), "latest")))
		}
		if image := object.Map(value, "image"); image["repository"] != nil && image["tag"] != nil {
			found(fmt.Sprint(image["repository"]), shortDigest(fmt.Sprint(image["tag"])))
		}
		for _, item := range value {
			findImages(item, found)
		}
	}
}

func shortDigest(tag string) string {
	if before, digest, found := strings.Cut(tag, "sha256:"); found {
		return before + "sha256:" + digest[:min(len(digest), 12)]
	}
	return tag
}
