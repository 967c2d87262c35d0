package repo

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
)

// Reaches reports whether the change between two revisions of an environment can change its test, and why.
// When in doubt, it can.
func Reaches(before, after *Repository) (bool, string) {
	if why := ReachesAll(before, after); why != "" {
		return true, why
	}
	if !reflect.DeepEqual(before.settings.Policy(), after.settings.Policy()) {
		return true, "the settings changed"
	}
	for _, name := range slices.Sorted(maps.Keys(union(before.inputs, after.inputs))) {
		old, was := before.inputs[name]
		now, is := after.inputs[name]
		if was != is || !bytes.Equal(old.Content(), now.Content()) {
			return true, name + " changed"
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(union(before.objects, after.objects)), object.Compare) {
		if old, now := before.objects[id], after.objects[id]; old == nil || now == nil || !reflect.DeepEqual(old.Object, now.Object) {
			return true, id.String() + " changed"
		}
	}
	if readers := UnknownReaders(before, after); len(readers) > 0 {
		return true, "what " + readers[0].ID.String() + " reads is not known"
	}
	return false, ""
}

// ReachesAll says why a change may matter to every unit, or returns "".
func ReachesAll(before, after *Repository) string {
	ofRun := func(s config.Settings) string {
		s.Waivers, s.Rules = nil, nil
		text, _ := json.Marshal(s)
		return string(text)
	}
	// A revision with no settings is read with today's.
	_, had := before.files.Get(config.FileName)
	_, has := after.files.Get(config.FileName)
	switch {
	case slices.ContainsFunc(before.Findings, before.Incomplete) || slices.ContainsFunc(after.Findings, after.Incomplete):
		return "a revision does not build"
	case had != has || ofRun(before.settings) != ofRun(after.settings):
		return "the settings changed"
	case before.files.Filter(after.steersTests).Digest() != after.files.Filter(after.steersTests).Digest():
		return "a workflow, a feature file or a cluster's module changed"
	case !slices.EqualFunc(before.underlying(), after.underlying(), func(a, b *Object) bool { return reflect.DeepEqual(a.Object, b.Object) }):
		return "Flux, or what comes before it, changed"
	}
	return ""
}

// underlying lists the objects that every unit stands on.
func (r *Repository) underlying() []*Object {
	b := r.Bootstrap
	objects := slices.Concat(b.Before, b.Components, r.Supplied, []*Object{b.Instance, b.InstanceRelease, b.OperatorRelease})
	for _, chart := range b.Charts {
		objects = append(append(objects, chart.HelmRelease), chart.Objects...)
	}
	return slices.DeleteFunc(objects, func(o *Object) bool { return o == nil })
}

// UnknownReaders lists the units that may read a file that has changed: those that are not known offline, if they may apply units.
func UnknownReaders(before, after *Repository) []*Unit {
	readers := after.Opaque()
	for _, u := range after.Units {
		if !u.ID.Is(object.HelmRelease) || u.Known || u.Suspended || u.Object == after.Bootstrap.InstanceRelease {
			continue
		}
		isLocal := u.rendering != nil && u.rendering.source.Files != nil
		if isLocal || mentionsUnits.MatchString(after.chartOf(u.Object)) || after.configuresUnits("", after.Values(u.Object)) {
			readers = append(readers, u)
		}
	}
	if len(readers) == 0 || slices.EqualFunc(before.Trees, after.Trees, sameContent) {
		return nil
	}
	return readers
}

var (
	// mentionsUnits matches the API version of a unit, and the community's chart that makes one.
	mentionsUnits = regexp.MustCompile(`(?:(?:kustomize|helm)\.toolkit\.fluxcd|fluxcd\.controlplane)\.io/v\d|flux2-sync`)
	unitKey       = regexp.MustCompile(`(?i)kustomization|helmrelease|gitrepository|^sourceRef$`)
	folderKey     = regexp.MustCompile(`(?i)path|dir|folder`)
)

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
