package object

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Referenced reads a reference that has apiVersion, kind, name and perhaps namespace.
func Referenced(reference map[string]any, namespace string) ID {
	kind := schema.FromAPIVersionAndKind(String(reference, "apiVersion"), String(reference, "kind")).GroupKind()
	return New(kind, cmp.Or(String(reference, "namespace"), namespace), String(reference, "name"))
}

var ownerLabels = []struct {
	prefix string
	kind   schema.GroupKind
}{
	{HelmGroup, HelmRelease}, {KustomizeGroup, Kustomization},
	{"resourceset." + OperatorGroup, ResourceSet}, {OperatorGroup, FluxInstance},
}

// AppliedBy returns the unit that Flux's labels name as an object's owner.
func AppliedBy(labels map[string]string) (ID, bool) {
	for _, owner := range ownerLabels {
		if name := labels[owner.prefix+"/name"]; name != "" {
			return New(owner.kind, labels[owner.prefix+"/namespace"], name), true
		}
	}
	return ID{}, false
}
