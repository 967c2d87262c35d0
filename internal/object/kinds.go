package object

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// API groups of Flux and its operator.
const (
	KustomizeGroup    = "kustomize.toolkit.fluxcd.io"
	HelmGroup         = "helm.toolkit.fluxcd.io"
	SourceGroup       = "source.toolkit.fluxcd.io"
	NotificationGroup = "notification.toolkit.fluxcd.io"
	ImageGroup        = "image.toolkit.fluxcd.io"
	ExtensionsGroup   = "source.extensions.fluxcd.io"
	OperatorGroup     = "fluxcd.controlplane.io"
)

// The kinds that bringup reasons about.
var (
	Kustomization = schema.GroupKind{Group: KustomizeGroup, Kind: "Kustomization"}
	HelmRelease   = schema.GroupKind{Group: HelmGroup, Kind: "HelmRelease"}
	ResourceSet   = schema.GroupKind{Group: OperatorGroup, Kind: "ResourceSet"}
	FluxInstance  = schema.GroupKind{Group: OperatorGroup, Kind: "FluxInstance"}

	InputProvider     = schema.GroupKind{Group: OperatorGroup, Kind: "ResourceSetInputProvider"}
	GitRepository     = schema.GroupKind{Group: SourceGroup, Kind: "GitRepository"}
	OCIRepository     = schema.GroupKind{Group: SourceGroup, Kind: "OCIRepository"}
	HelmRepository    = schema.GroupKind{Group: SourceGroup, Kind: "HelmRepository"}
	HelmChart         = schema.GroupKind{Group: SourceGroup, Kind: "HelmChart"}
	Bucket            = schema.GroupKind{Group: SourceGroup, Kind: "Bucket"}
	ExternalArtifact  = schema.GroupKind{Group: SourceGroup, Kind: "ExternalArtifact"}
	ArtifactGenerator = schema.GroupKind{Group: ExtensionsGroup, Kind: "ArtifactGenerator"}
	Terraform         = schema.GroupKind{Group: "infra.contrib.fluxcd.io", Kind: "Terraform"}

	CRD            = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	Namespace      = schema.GroupKind{Kind: "Namespace"}
	ConfigMap      = schema.GroupKind{Kind: "ConfigMap"}
	Secret         = schema.GroupKind{Kind: "Secret"}
	Service        = schema.GroupKind{Kind: "Service"}
	ServiceAccount = schema.GroupKind{Kind: "ServiceAccount"}
	Pod            = schema.GroupKind{Kind: "Pod"}
	VolumeClaim    = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	Deployment     = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	StatefulSet    = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	DaemonSet      = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	Job            = schema.GroupKind{Group: "batch", Kind: "Job"}

	Role               = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "Role"}
	RoleBinding        = schema.GroupKind{Group: Role.Group, Kind: "RoleBinding"}
	ClusterRole        = schema.GroupKind{Group: Role.Group, Kind: "ClusterRole"}
	ClusterRoleBinding = schema.GroupKind{Group: Role.Group, Kind: "ClusterRoleBinding"}

	ValidatingWebhooks = schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"}
	MutatingWebhooks   = schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"}
)

// Is reports whether the object is of one of the kinds.
func (id ID) Is(kinds ...schema.GroupKind) bool {
	for _, kind := range kinds {
		if id.Group == kind.Group && id.Kind == kind.Kind {
			return true
		}
	}
	return false
}

// IsUnit reports whether Flux makes the object Ready by applying something.
func (id ID) IsUnit() bool {
	return id.Is(Kustomization, HelmRelease, ResourceSet, FluxInstance)
}

// IsBuiltIn reports whether Kubernetes itself serves an API group.
func IsBuiltIn(group string) bool {
	return scheme.Scheme.IsGroupRegistered(group) || group == CRD.Group || group == "apiregistration.k8s.io"
}

// IsFlux reports whether Flux or its operator serves an API group.
func IsFlux(group string) bool {
	return strings.HasSuffix(group, ".toolkit.fluxcd.io") || group == ExtensionsGroup || group == OperatorGroup
}
