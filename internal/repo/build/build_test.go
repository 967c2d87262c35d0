package build

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

func sourceOf(files map[string]string) *Source {
	var all []snapshot.File
	for name, text := range files {
		all = append(all, snapshot.File{Path: name, Data: []byte(text)})
	}
	return NewSource(snapshot.Of(all))
}

func TestNothingIsFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("fetched %s", r.URL) }))
	defer server.Close()
	for _, field := range []string{"resources: [%q]", "components: [%q]", "patches: [{path: %q}]", "configMapGenerator: [{name: a, files: [%q]}]", "transformers: [%q]"} {
		text := fmt.Sprintf(field, server.URL+"/a.yaml")
		if result := sourceOf(map[string]string{"kustomization.yaml": text}).Plain("."); len(result.Remote) != 1 {
			t.Errorf("%s gives %+v", text, result)
		}
	}
}

func TestBasesThatDoubleAreRefused(t *testing.T) {
	build := func(levels int) *Result {
		files := map[string]string{"0/kustomization.yaml": "resources: [a.yaml]", "0/a.yaml": configMap}
		for i := 1; i <= levels; i++ {
			files[fmt.Sprint(i, "/kustomization.yaml")] = "resources: [l, r]"
			for _, side := range []string{"l", "r"} {
				files[fmt.Sprintf("%d/%s/kustomization.yaml", i, side)] = fmt.Sprintf("namePrefix: %s\nresources: [../../%d]", side, i-1)
			}
		}
		return sourceOf(files).Plain(fmt.Sprint(levels))
	}
	if result := build(3); len(result.Objects) != 8 {
		t.Errorf("3 levels give %+v", result)
	}
	if result := build(80); len(result.Problems) != 1 || !strings.Contains(result.Problems[0].Message, "limit") {
		t.Errorf("80 levels give %+v", result.Problems)
	}
}

func TestDocumentsThatFluxWouldDropAreNamed(t *testing.T) {
	two := configMap + "---\n" + strings.Replace(configMap, "name: a", "name: b", 1)
	if result := sourceOf(map[string]string{"a.yaml": strings.ReplaceAll(two, "\n", "\r\n")}).Plain("."); len(result.Objects) != 2 {
		t.Errorf("CRLF gives %+v", result)
	}
	if result := sourceOf(map[string]string{"a.yaml": strings.ReplaceAll(two, "\n", "\r")}).Plain("."); !strings.Contains(fmt.Sprint(result.Problems), "CR alone") {
		t.Errorf("CR gives %+v", result)
	}
}

// Expanded, each bomb would take gigabytes.
func TestAliasBombsAreRefusedInLittleMemory(t *testing.T) {
	bomb := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\na0: &a0 [x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	patches, _ := json.Marshal([]any{map[string]any{"patch": bomb}})
	patched := sourceOf(map[string]string{"a.yaml": configMap, "kustomization.yaml": "resources: [a.yaml]\npatches: " + string(patches)})
	for name, build := range map[string]func() *Result{
		"a manifest":              func() *Result { return sourceOf(map[string]string{"a.yaml": bomb}).Plain(".") },
		"a kustomization's patch": func() *Result { return patched.Plain(".") },
		"a patch of Flux's": func() *Result {
			return sourceOf(map[string]string{"a.yaml": configMap}).Build(map[string]any{"patches": []any{map[string]any{"patch": bomb}}})
		},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		result := build()
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 16<<20 || len(result.Problems) == 0 || !strings.Contains(result.Problems[0].Message, "limit") {
			t.Errorf("%s took %d bytes, and gives %+v", name, used, result.Problems)
		}
	}
}

func FuzzBuild(f *testing.F) {
	f.Add(configMap)
	f.Add("kind: List\napiVersion: v1\nitems: [{apiVersion: v1, kind: A, metadata: {name: &a b}, c: *a}]")
	f.Fuzz(func(t *testing.T, text string) {
		result := sourceOf(map[string]string{"a.yaml": text}).Plain(".")
		if result.Err != nil || slices.ContainsFunc(result.Problems, func(p Problem) bool { return p.Message == "" }) {
			t.Fatalf("got %+v", result)
		}
	})
}

// Flux's own function is the model.
func FuzzSubstitute(f *testing.F) {
	for _, text := range []string{"${A} $${C} ${D:=x} $A $$", "${B}", "${A/a/${F}}", "${N}", "${a.b}", "x\n${L}\n", "${A^^}: ${#L}"} {
		f.Add(text, "a", false)
		f.Add(text, "a: [b", true)
	}
	f.Fuzz(func(t *testing.T, text, value string, optOut bool) {
		labels := map[bool]any{true: map[string]string{"kustomize.toolkit.fluxcd.io/substitute": "disabled"}, false: map[string]string{}}[optOut]
		before, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "A", "metadata": map[string]any{"name": "a", "labels": labels}, "text": text})
		res, err := provider.NewDefaultDepProvider().GetResourceFactory().FromBytes(before)
		if _, unprintable := yaml.JSONToYAML(before); err != nil || unprintable != nil {
			return // No build yields it.
		}
		holder := unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"postBuild": map[string]any{
			"substitute": map[string]any{"A": value, "N": "80", "L": "two\nlines"}}}}}
		_, fluxErr := fluxkustomize.SubstituteVariables(t.Context(), nil, holder, res, fluxkustomize.SubstituteWithDryRun(true), fluxkustomize.SubstituteWithStrict(true))
		s, err := Substitute(before, map[string]string{"A": value, "N": "80", "L": "two\nlines"})
		if failed := err != nil || len(s.Undefined) > 0; failed != (fluxErr != nil) {
			t.Fatalf("Flux gives %v; got %v with %v undefined", fluxErr, err, s.Undefined)
		}
		if want, _ := res.MarshalJSON(); fluxErr == nil && !sameJSON(s.JSON, want) {
			t.Fatalf("Flux gives %s; got %s", want, s.JSON)
		}
	})
}

func sameJSON(a, b []byte) bool {
	var first, second any
	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}

func TestBuildsEqualThoseOfFlux(t *testing.T) {
	const crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\n" +
		"spec: {versions: [{name: v1, schema: {openAPIV3Schema: {type: object, default: '1', description: \"a\\nb\"}}}]}\n"
	for name, tc := range map[string]struct{ kustomization, manifest string }{
		"scalars": {"commonAnnotations: {a: '1'}\npatches: [{patch: '{\"apiVersion\": v1, kind: A, metadata: {name: a}, quoted: 2, plain: \"2\"}'}]",
			"apiVersion: v1\nkind: A\nmetadata: {name: a}\nquoted: '1'\nplain: 1\nblock: |\n  10\n" +
				"odd: [yes, 010, 0x1f, 1e3, 1.10, ~, 2026-01-02, !!str 5]\nbase: &base {a: b}\nmerged: {<<: *base, c: d}\n"},
		"a CRD":                     {"labels: [{pairs: {a: b}}]", crd},
		"a patch in a CRD's schema": {`patches: [{target: {name: a}, patch: '[{"op": "add", "path": "/spec/versions/0/schema/openAPIV3Schema/title", "value": "t"}]'}]`, crd},
	} {
		files, disk := map[string]string{"kustomization.yaml": "resources: [a.yaml]\n" + tc.kustomization, "a.yaml": tc.manifest}, filesys.MakeFsInMemory()
		for name, text := range files {
			if err := disk.WriteFile(name, []byte(text)); err != nil {
				t.Fatal(err)
			}
		}
		built, err := fluxkustomize.Build(disk, ".")
		if err != nil {
			t.Fatal(err)
		}
		want, _ := built.Resources()[0].MarshalJSON()
		if got := sourceOf(files).Plain("."); len(got.Objects) != 1 {
			t.Errorf("%s: %v", name, got.Problems)
		} else if !sameJSON(got.Objects[0].JSON, want) {
			t.Errorf("%s: Flux gives %s; got %s", name, want, got.Objects[0].JSON)
		}
	}
}
