package reference

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
)

// The kinds that references lead to, besides those of package object.
var (
	Issuer             = schema.GroupKind{Group: "cert-manager.io", Kind: "Issuer"}
	ClusterIssuer      = schema.GroupKind{Group: Issuer.Group, Kind: "ClusterIssuer"}
	Certificate        = schema.GroupKind{Group: Issuer.Group, Kind: "Certificate"}
	SecretStore        = schema.GroupKind{Group: "external-secrets.io", Kind: "SecretStore"}
	ClusterSecretStore = schema.GroupKind{Group: SecretStore.Group, Kind: "ClusterSecretStore"}
	ExternalSecret     = schema.GroupKind{Group: SecretStore.Group, Kind: "ExternalSecret"}
	Gateway            = schema.GroupKind{Group: "gateway.networking.k8s.io", Kind: "Gateway"}
	GatewayClass       = schema.GroupKind{Group: Gateway.Group, Kind: "GatewayClass"}
	ReferenceGrant     = schema.GroupKind{Group: Gateway.Group, Kind: "ReferenceGrant"}
	Ingress            = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	IngressClass       = schema.GroupKind{Group: Ingress.Group, Kind: "IngressClass"}
	StorageClass       = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	Volume             = schema.GroupKind{Kind: "PersistentVolume"}
	PriorityClass      = schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	RuntimeClass       = schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}
)

var clusterWide = []schema.GroupKind{ClusterIssuer, ClusterSecretStore, GatewayClass, IngressClass, StorageClass, Volume,
	PriorityClass, RuntimeClass, object.ClusterRole, object.ClusterRoleBinding, object.Namespace,
	{Group: SecretStore.Group, Kind: "ClusterExternalSecret"}}

// ClusterWide reports whether a kind of the tables has no namespace. Kustomize gives one to a custom kind all the same.
func ClusterWide(kind schema.GroupKind) bool { return slices.Contains(clusterWide, kind) }

// BuiltIn reports whether Kubernetes itself makes an object in every cluster.
func BuiltIn(id object.ID) bool {
	switch id.GroupKind() {
	case object.ServiceAccount:
		return id.Name == "default"
	case object.ConfigMap:
		return id.Name == "kube-root-ca.crt" || id.Namespace == "kube-system" && id.Name == "extension-apiserver-authentication"
	case object.Service:
		return id.Namespace == "default" && id.Name == "kubernetes"
	case object.ClusterRole:
		return strings.HasPrefix(id.Name, "system:") || slices.Contains([]string{"cluster-admin", "admin", "edit", "view"}, id.Name)
	case object.Role:
		return id.Namespace == "kube-system" && (id.Name == "extension-apiserver-authentication-reader" || strings.HasPrefix(id.Name, "system:"))
	case PriorityClass:
		return id.Name == "system-cluster-critical" || id.Name == "system-node-critical"
	}
	return false
}

// entryFor looks a kind up in a table, whose keys are "Kind.group", or "Kind" for any group.
func entryFor[T any](table map[string]T, kind schema.GroupKind) (T, bool) {
	entry, found := table[kind.Kind+"."+kind.Group]
	if !found {
		entry, found = table[kind.Kind]
	}
	return entry, found
}

// OnlyDeclared reports whether objects of a kind come from manifests, and hardly ever from a controller or the cluster.
func OnlyDeclared(kind schema.GroupKind) bool {
	return object.IsFlux(kind.Group) || slices.Contains([]schema.GroupKind{Issuer, ClusterIssuer, SecretStore, ClusterSecretStore, Gateway}, kind)
}

// FromCluster reports whether a cluster may come with objects of a kind, as a cloud's does with classes.
func FromCluster(kind schema.GroupKind) bool {
	return slices.Contains([]schema.GroupKind{StorageClass, IngressClass, GatewayClass, PriorityClass, RuntimeClass, Volume, object.ClusterRole}, kind)
}

// Counterpart returns the cluster-wide kind of a namespaced one, or the reverse. A kind with none gives the zero value.
func Counterpart(kind schema.GroupKind) schema.GroupKind {
	for _, pair := range [][2]schema.GroupKind{{Issuer, ClusterIssuer}, {SecretStore, ClusterSecretStore}, {object.Role, object.ClusterRole}} {
		if i := slices.Index(pair[:], kind); i >= 0 {
			return pair[1-i]
		}
	}
	return schema.GroupKind{}
}

// OfFlux reports whether an installation of Flux or its operator has a Service or an account of this name.
func OfFlux(id object.ID) bool {
	names := []string{"webhook-receiver", "flux-operator", "source-watcher"}
	return id.Is(object.Service, object.ServiceAccount) && (strings.HasSuffix(id.Name, "-controller") || slices.Contains(names, id.Name))
}

// KnownGroup reports whether the tables have all that the controller of an API group makes.
func KnownGroup(group string) bool {
	return slices.Contains([]string{Issuer.Group, SecretStore.Group, "trust.cert-manager.io", "bitnami.com"}, group) || object.IsFlux(group)
}
