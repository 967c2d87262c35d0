package check

import (
	"github.com/bringup-dev/bringup/internal/check/shape"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// NoNamespace is a rule.
var NoNamespace = define(Rule{
	ID:  "no-namespace",
	Doc: "An object of a namespaced kind has no namespace.",
	Run: (*checker).namespaces,
})

// namespaces finds what Flux refuses with "namespace not specified". Unlike kubectl, it has no default.
func (c *checker) namespaces() {
	for o, u := range c.applied {
		if u != nil && o.ID.Namespace == "" && c.Namespaced(o.ID.GroupKind()) && (known(o) || c.Definition(o.ID.GroupKind()) != nil) {
			fix := "Set metadata.namespace."
			if u.ID.Is(object.Kustomization) {
				fix = "Set metadata.namespace, the namespace of its kustomization.yaml, or spec.targetNamespace of " + u.ID.String() + "."
			}
			c.fail(o, "it has no namespace, and Flux assumes none", fix, "metadata")
		}
	}
}

func known(o *repo.Object) bool {
	return o.ID.Group == object.OperatorGroup || shape.Type(o.GroupVersionKind()) != nil
}
