package order

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

var (
	widgetKind = schema.GroupKind{Group: "example.com", Kind: "Widget"}
	widget     = object.New(widgetKind, "", "sample")
	widgetCRD  = object.New(object.CRD, "", "widgets.example.com")
	fluxSystem = object.New(object.Namespace, "", "flux-system")
)

func ks(name string) object.ID { return object.New(object.Kustomization, "flux-system", name) }
func hr(name string) object.ID { return object.New(object.HelmRelease, "flux-system", name) }

// unit takes its spec in YAML's flow style, without the braces.
func unit(t *testing.T, id object.ID, spec string, inventory ...object.ID) Unit {
	t.Helper()
	var fields map[string]any
	if err := yaml.Unmarshal([]byte("spec: {"+strings.TrimSuffix(spec, ", ")+"}"), &fields); err != nil {
		t.Fatal(err)
	}
	u := &unstructured.Unstructured{Object: fields}
	u.SetGroupVersionKind(id.GroupKind().WithVersion("v1"))
	u.SetNamespace(id.Namespace)
	u.SetName(id.Name)
	return Unit{Unstructured: u, Inventory: inventory}
}

func cluster(units ...Unit) *Facts {
	facts := &Facts{
		Repository: &repo.Repository{}, Units: units,
		Present:   map[object.ID]Origin{widgetCRD: {}, fluxSystem: {}},
		Before:    map[object.ID]bool{fluxSystem: true},
		Resources: map[schema.GroupKind]string{widgetKind: "widgets", object.ConfigMap: "configmaps"},
	}
	return facts
}
