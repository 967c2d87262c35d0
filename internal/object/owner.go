package object

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// ControllerOf returns an object's owner, or the object itself if it has none.
func ControllerOf(u *unstructured.Unstructured) ID {
	for _, owner := range Maps(u.Object, "metadata", "ownerReferences") {
		return Referenced(owner, u.GetNamespace())
	}
	return Of(u)
}
