// Package object identifies Kubernetes objects, in files and in clusters alike.
package object

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ID names an object in any of its API versions.
type ID struct {
	Group, Kind, Namespace, Name string
}

// Of returns the ID of u.
func Of(u *unstructured.Unstructured) ID {
	return New(u.GroupVersionKind().GroupKind(), u.GetNamespace(), u.GetName())
}

// New returns the ID of the named object of a kind.
func New(kind schema.GroupKind, namespace, name string) ID {
	return ID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// GroupKind returns the object's kind.
func (id ID) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: id.Group, Kind: id.Kind}
}

// String gives "Kind/namespace/name", or "Kind/name" without a namespace. Reports use this form.
// The zero ID gives "".
func (id ID) String() string {
	if id == (ID{}) {
		return ""
	}
	if id.Namespace == "" {
		return id.Kind + "/" + id.Name
	}
	return id.Kind + "/" + id.Namespace + "/" + id.Name
}

// Parse reads what String gives. That text has no group, so the ID has none.
func Parse(text string) ID {
	kind, rest, _ := strings.Cut(text, "/")
	if namespace, name, found := strings.Cut(rest, "/"); found {
		return ID{Kind: kind, Namespace: namespace, Name: name}
	}
	return ID{Kind: kind, Name: rest}
}

// MarshalText gives the form of String.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads the form of String.
func (id *ID) UnmarshalText(text []byte) error {
	*id = Parse(string(text))
	return nil
}

// Compare orders IDs as their strings read.
func Compare(a, b ID) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name), cmp.Compare(a.Group, b.Group))
}
