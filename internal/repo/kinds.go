package repo

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
)

// systemNamespaces exist in every cluster.
var systemNamespaces = []string{"default", "kube-system", "kube-public", "kube-node-lease"}

// clusterKinds are the built-in kinds that have no namespace.
var clusterKinds = strings.Fields(`APIService CertificateSigningRequest ClusterRole ClusterRoleBinding ClusterTrustBundle
	ComponentStatus CSIDriver CSINode CustomResourceDefinition DeviceClass DeviceTaintRule FlowSchema IngressClass IPAddress
	MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume
	PodSecurityPolicy PriorityClass PriorityLevelConfiguration ResourcePoolStatusRequest ResourceSlice RuntimeClass ServiceCIDR
	StorageClass StorageVersion StorageVersionMigration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
	ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass`)

// Namespaced reports whether a kind is known to need a namespace.
func (r *Repository) Namespaced(kind schema.GroupKind) bool {
	if crd := r.definitions[kind]; crd != nil {
		return object.String(crd.Object, "spec", "scope") == "Namespaced"
	}
	return object.IsFlux(kind.Group) || object.IsBuiltIn(kind.Group) && !slices.Contains(clusterKinds, kind.Kind)
}

func newObject(fields map[string]any) *Object {
	o := &Object{Unstructured: &unstructured.Unstructured{Object: fields}}
	if o.ID = object.Of(o.Unstructured); slices.Contains(clusterKinds, o.ID.Kind) && object.IsBuiltIn(o.ID.Group) {
		o.ID.Namespace = ""
	}
	return o
}

// supply makes an object that the repository does not hold.
func supply(kind schema.GroupKind, namespace, name string, fields map[string]any) *Object {
	u := &unstructured.Unstructured{Object: fields}
	u.SetGroupVersionKind(kind.WithVersion("v1"))
	u.SetNamespace(namespace)
	u.SetName(name)
	return newObject(u.Object)
}
