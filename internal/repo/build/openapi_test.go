package build

import (
	"reflect"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/bringup-dev/bringup/internal/object"
)

func scopes() map[yaml.TypeMeta][2]bool {
	all := map[yaml.TypeMeta][2]bool{}
	for _, definition := range openapi.Schema().Definitions {
		for _, kind := range object.Maps(definition.Extensions, "x-kubernetes-group-version-kind") {
			meta := yaml.TypeMeta{APIVersion: object.String(kind, "version"), Kind: object.String(kind, "kind")}
			if group := object.String(kind, "group"); group != "" {
				meta.APIVersion = group + "/" + meta.APIVersion
			}
			namespaced, known := openapi.IsNamespaceScoped(meta)
			all[meta] = [2]bool{namespaced, known}
		}
	}
	return all
}

func TestTheQuickSchemaSaysWhatKustomizesOwnDoes(t *testing.T) {
	loadSchema()
	schemaLock.Lock()
	defer schemaLock.Unlock()

	openapi.ResetOpenAPI()
	wantDefinitions, wantScopes := openapi.Schema().Definitions, scopes()
	resetSchema()
	if !reflect.DeepEqual(openapi.Schema().Definitions, wantDefinitions) {
		t.Error("the definitions differ")
	}
	if got := scopes(); len(got) < 100 || !reflect.DeepEqual(got, wantScopes) {
		t.Errorf("the scopes of %d kinds differ from those of kustomize's %d", len(got), len(wantScopes))
	}
}
