package repo

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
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
	// A unit that is not known offline may read any file.
	if opaque := after.Opaque(); len(opaque) > 0 && !slices.EqualFunc(before.Trees, after.Trees, sameContent) {
		return true, "what " + opaque[0].ID.String() + " reads is not known"
	}
	for _, source := range after.settings.Sources {
		if !filepath.IsLocal(source.Path) {
			return true, "the history of " + source.Path + " is not known"
		}
	}
	return false, ""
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
