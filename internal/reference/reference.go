// Package reference knows which fields of an object name other objects, and what controllers make of an object.
// It is pure, and reads a manifest and a cluster's object alike.
package reference

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
)

// Reference is a field that names another object.
type Reference struct {
	// To has no namespace if its kind has none, or if only a controller knows it, as for a ClusterIssuer's Secret.
	To object.ID
	// Field is the path of the name. A list index is a number.
	Field []string
	// Key is a key of a Secret or ConfigMap, or a listener of a Gateway. KeyField is its path.
	Key      string
	KeyField []string
	// Port is a port's number or name. PortField is its path.
	Port      string
	PortField []string
	// Optional is set when the object works without it.
	Optional bool
	// Start is set when a pod cannot be made or started without it.
	Start bool
}

// Needed is false where nothing fails without the object: a pod pulls without its login, an Ingress serves a default
// certificate, and a binding may name an account that nobody has.
func (r Reference) Needed() bool {
	return !slices.ContainsFunc(r.Field, func(step string) bool { return step == "imagePullSecrets" || step == "subjects" }) &&
		r.Field[len(r.Field)-1] != "secretName" || r.Start || slices.Contains(r.Field, "ca")
}

// link is a place where a kind names another object.
type link struct {
	// path is a pattern for the name, with spaces between its steps; see visit.
	path string
	// to is the kind, unless the fields beside the name give another.
	to schema.GroupKind
	// only, if set, says by the mapping that holds the name whether it is such a reference.
	only func(holder map[string]any) bool
	// start is set if a pod needs it.
	start bool
}

// Of lists the references of an object. Those by which Flux's units find their sources, values and each other are in flux.Spec.
func Of(u *unstructured.Unstructured) []Reference {
	id := object.Of(u)
	if ClusterWide(id.GroupKind()) {
		id.Namespace = ""
	}
	links, _ := entryFor(table, id.GroupKind())
	refs := follow(u.Object, nil, id.Namespace, links)
	if id.Is(Ingress, Gateway) {
		refs = append(refs, annotatedIssuers(u)...)
	}
	if pod, found := PodOf(u); found {
		refs = append(refs, pod.references(id.Namespace, claimTemplates(u))...)
	}
	return refs
}

// follow reads the links of a mapping, which lies at a path of its object.
func follow(fields map[string]any, at []string, namespace string, links []link) []Reference {
	var refs []Reference
	for _, l := range links {
		visit(fields, strings.Fields(l.path), func(path []string, value any, holder map[string]any) {
			if name, _ := value.(string); name != "" && (l.only == nil || l.only(holder)) {
				refs = append(refs, l.read(object.New(l.to, namespace, name), slices.Concat(at, path), holder)...)
			}
		})
	}
	return refs
}

// read completes a reference from the fields beside its name, which Kubernetes' conventions call the same everywhere.
// It gives one for the object, and one more for each key that a volume takes.
func (l link) read(to object.ID, field []string, holder map[string]any) []Reference {
	beside := func(steps ...string) []string { return slices.Concat(field[:len(field)-1], steps) }
	ref := Reference{To: to, Field: field, Optional: object.Bool(holder, "optional")}
	if field[len(field)-1] == "name" {
		ref.To = target(to, holder)
		for _, name := range []string{"key", "sectionName"} {
			if key := object.String(holder, name); key != "" {
				ref.Key, ref.KeyField = key, beside(name)
			}
		}
		for _, path := range [][]string{{"port"}, {"port", "number"}, {"port", "name"}} {
			if port := scalar(object.At(holder, path...)); port != "" {
				ref.Port, ref.PortField = port, beside(path...)
			}
		}
	}
	if ClusterWide(ref.To.GroupKind()) {
		ref.To.Namespace = ""
	}
	ref.Start = l.start && !ref.Optional
	refs := []Reference{ref}
	for i, item := range object.Maps(holder, "items") {
		ref.Key, ref.KeyField = object.String(item, "key"), beside("items", strconv.Itoa(i), "key")
		refs = append(refs, ref)
	}
	return refs
}

// target applies the kind, group and namespace that a reference gives.
func target(id object.ID, holder map[string]any) object.ID {
	id.Kind, id.Namespace = cmp.Or(object.String(holder, "kind"), id.Kind), cmp.Or(object.String(holder, "namespace"), id.Namespace)
	if version := object.String(holder, "apiVersion"); version != "" {
		id.Group = schema.FromAPIVersionAndKind(version, id.Kind).Group
	}
	// An empty group means the core group only where a core kind can be meant.
	if group := cmp.Or(object.String(holder, "group"), object.String(holder, "apiGroup")); group != "" && group != "core" {
		id.Group = group
	} else if slices.Contains([]string{object.Service.Kind, object.Secret.Kind, object.ConfigMap.Kind}, id.Kind) {
		id.Group = ""
	}
	return id
}

// annotatedIssuers reads the annotations by which an Ingress or a Gateway asks cert-manager for its certificates.
func annotatedIssuers(u *unstructured.Unstructured) []Reference {
	annotations := object.Map(u.Object, "metadata", "annotations")
	other := schema.GroupKind{Group: cmp.Or(object.String(annotations, "cert-manager.io/issuer-group"), Issuer.Group),
		Kind: cmp.Or(object.String(annotations, "cert-manager.io/issuer-kind"), Issuer.Kind)}
	return follow(u.Object, nil, u.GetNamespace(), []link{
		{path: "metadata annotations cert-manager.io/cluster-issuer", to: ClusterIssuer},
		{path: "metadata annotations cert-manager.io/issuer", to: other},
	})
}
