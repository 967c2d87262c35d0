package object

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ReleaseName returns the name that Flux gives the Helm release of a HelmRelease.
func ReleaseName(u *unstructured.Unstructured) string {
	name := u.GetName()
	if target := String(u.Object, "spec", "targetNamespace"); target != "" {
		name = target + "-" + name
	}
	name = cmp.Or(String(u.Object, "spec", "releaseName"), name)
	// Helm takes 53 characters, so Flux ends a longer name in a part of its hash.
	if len(name) > 53 {
		return fmt.Sprintf("%s-%x", name[:40], sha256.Sum256([]byte(name)))[:53]
	}
	return name
}

// ReleaseNamespace returns where a HelmRelease puts its objects.
func ReleaseNamespace(u *unstructured.Unstructured) string {
	return cmp.Or(String(u.Object, "spec", "targetNamespace"), u.GetNamespace())
}

// StorageNamespace returns where Helm keeps the record of a HelmRelease.
func StorageNamespace(u *unstructured.Unstructured) string {
	return cmp.Or(String(u.Object, "spec", "storageNamespace"), u.GetNamespace())
}
