package tests

import (
	"os"
	"path/filepath"
	"testing"

	ssautil "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/cluster/embedded/programs"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// The operator ships the manifests of every release since 2.2.
func TestTheTableOfAPIsAgreesWithEachReleasesCRDs(t *testing.T) {
	set, err := programs.Ensure(t.Context(), func(programs.Progress) {})
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(set.OperatorConfig(), "data/flux/v2.*.[03]/*.yaml"))
	releases := map[flux.Release]bool{}
	for _, name := range files {
		release, _ := flux.Parse(filepath.Base(filepath.Dir(name)), flux.Newest)
		releases[release] = true
		for kind, served := range servedIn(t, name) {
			for _, api := range flux.APIs(kind) {
				if release.Serves(kind.WithVersion(api.Version)) != served[api.Version] {
					t.Errorf("Flux %s serves %s as %v, and the table has %+v", release, kind.Kind, served, api)
				}
				delete(served, api.Version)
			}
			if len(served) > 0 {
				t.Errorf("the table lacks %s as %v, which Flux %s serves", kind.Kind, served, release)
			}
		}
	}
	if !releases[2] || !releases[flux.Newest] {
		t.Errorf("only %v were compared", releases)
	}
}

func servedIn(t *testing.T, name string) map[schema.GroupKind]map[string]bool {
	t.Helper()
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	objects, err := ssautil.ReadObjects(file)
	if err != nil {
		t.Fatal(err)
	}
	served := map[schema.GroupKind]map[string]bool{}
	for _, u := range objects {
		for _, version := range object.Maps(u.Object, "spec", "versions") {
			kind := schema.GroupKind{Group: object.String(u.Object, "spec", "group"), Kind: object.String(u.Object, "spec", "names", "kind")}
			if served[kind] == nil {
				served[kind] = map[string]bool{}
			}
			served[kind][object.String(version, "name")] = object.Bool(version, "served")
		}
	}
	return served
}
