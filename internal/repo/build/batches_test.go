package build

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// Flux's own build is the model.
func TestBatchesGiveWhatOneBuildDoes(t *testing.T) {
	var many strings.Builder
	for i := range 3 * batchSize {
		fmt.Fprintf(&many, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: map-%d}}\n", i)
	}
	// These refer to objects of other names, and of their own.
	const users = `{apiVersion: v1, kind: Pod, metadata: {name: map-9}, spec: {serviceAccountName: robot, volumes: [
  {name: a, configMap: {name: map-1}}, {name: b, configMap: {name: map-2}}, {name: c, configMap: {name: map-9}}, {name: d, configMap: {name: made}}]}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: rights}, subjects: [{kind: ServiceAccount, name: robot}]}
`
	for name, c := range map[string]struct {
		kustomization, more string
		whole               bool
	}{
		"plain":           {},
		"a prefix":        {kustomization: "namePrefix: my-"},
		"a namespace":     {kustomization: "namespace: shop"},
		"a generator":     {kustomization: "configMapGenerator: [{name: made, literals: [a=b]}, {name: map-3, behavior: merge, literals: [a=b]}]"},
		"a patch by name": {kustomization: "patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: map-7}, data: {a: b}}'}]"},
		"a patch of many": {kustomization: `patches: [{target: {name: map-1.*}, patch: '[{"op": "add", "path": "/data", "value": {"a": "b"}}]'}]`},
		"a patch of none": {kustomization: "patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: none}}'}]"},
		"a renaming":      {kustomization: `patches: [{target: {name: map-2}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "other"}]'}]`},
		"a second copy":   {more: "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: map-50}}\n"},
		"a replacement": {
			kustomization: "replacements: [{source: {kind: ServiceAccount}, targets: [{select: {kind: ConfigMap}, fieldPaths: [data.a], options: {create: true}}]}]", whole: true,
		},
	} {
		files := map[string]string{"kustomization.yaml": "resources: [many.yaml, users.yaml]\n" + c.kustomization, "many.yaml": many.String(), "users.yaml": users + c.more}
		source, disk := sourceOf(files), filesys.MakeFsInMemory()
		for name, text := range files {
			_ = disk.WriteFile(name, []byte(text))
		}
		sv := newSurvey(source)
		if sv.folder(".", resources); len((&view{source: source}).batches(sv)) < 2 != c.whole {
			t.Errorf("%s: whole should be %v", name, c.whole)
		}
		want, err := fluxkustomize.Build(disk, ".")
		got := source.Plain(".")
		if (err != nil) != got.Stopped || err == nil && want.Size() != len(got.Objects) {
			t.Errorf("%s: Flux gives %v; got %d objects and %v", name, err, len(got.Objects), got.Problems)
		} else if err == nil {
			for _, res := range want.Resources() {
				if text, _ := res.MarshalJSON(); !slices.ContainsFunc(got.Objects, func(o Object) bool { return string(o.JSON) == string(text) }) {
					t.Errorf("%s: it lacks %s", name, text)
				}
			}
		}
	}
}

func TestALongMappingKeepsEachKeyAndRefusesOneTwice(t *testing.T) {
	text := configMap + "data:\n"
	for i := range 600 {
		text += fmt.Sprintf("  key-%d: value\n", i)
	}
	if got := sourceOf(map[string]string{"a.yaml": text}).Plain("."); len(got.Objects) != 1 || strings.Count(string(got.Objects[0].JSON), `"value"`) != 600 {
		t.Errorf("got %+v", got)
	}
	const patch = "resources: [a.yaml]\npatches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {key-1: other}}'}]"
	if got := sourceOf(map[string]string{"a.yaml": text, "kustomization.yaml": patch}).Plain("."); len(got.Objects) != 1 || strings.Count(string(got.Objects[0].JSON), `"value"`) != 599 {
		t.Errorf("with a patch: got %+v", got)
	}
	if got := sourceOf(map[string]string{"a.yaml": text + "  key-0: again\n"}).Plain("."); !got.Stopped {
		t.Error("a key that is there twice passed")
	}
}

func TestDenseYAMLIsRefused(t *testing.T) {
	if got := sourceOf(map[string]string{"a.yaml": configMap + "a: [" + strings.Repeat("a,", 3<<20) + "]"}).Plain("."); !strings.Contains(fmt.Sprint(got.Problems), "keys and values") {
		t.Errorf("got %v", got.Problems)
	}
}

func TestWithManyPatchesAnObjectStillHasItsFile(t *testing.T) {
	patches := strings.Repeat("- patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}'\n", manyPatches+1)
	got := sourceOf(map[string]string{
		"kustomization.yaml": "namePrefix: my-\nresources: [a.yaml, b.yaml]\npatches:\n" + patches,
		"a.yaml":             configMap, "b.yaml": strings.Replace(configMap, "name: a", "name: ab", 1),
	}).Plain(".")
	if len(got.Objects) != 2 || got.Objects[0].File != "a.yaml" || got.Objects[1].File != "b.yaml" {
		t.Errorf("got %+v", got)
	}
}
