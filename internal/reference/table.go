package reference

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
)

// table maps each kind to the places where it names other objects. Those of a pod's template are in podLinks.
var table = map[string][]link{
	"PersistentVolumeClaim.": {
		{path: "spec storageClassName", to: StorageClass, only: lacks("volumeName")},
		{path: "spec volumeName", to: Volume},
	},
	"StatefulSet.apps":                    {{path: "spec volumeClaimTemplates * spec storageClassName", to: StorageClass, only: lacks("volumeName")}},
	"HorizontalPodAutoscaler.autoscaling": {{path: "spec scaleTargetRef name", to: object.Deployment}},
	"Ingress.networking.k8s.io": {
		{path: "spec ingressClassName", to: IngressClass},
		{path: "spec defaultBackend service name", to: object.Service, only: isService},
		{path: "spec rules * http paths * backend service name", to: object.Service, only: isService},
		{path: "spec tls * secretName", to: object.Secret},
	},
	"RoleBinding.rbac.authorization.k8s.io":                       binding,
	"ClusterRoleBinding.rbac.authorization.k8s.io":                binding,
	"ValidatingWebhookConfiguration.admissionregistration.k8s.io": webhooks,
	"MutatingWebhookConfiguration.admissionregistration.k8s.io":   webhooks,
	"APIService.apiregistration.k8s.io":                           {{path: "spec service name", to: object.Service}},
	"CustomResourceDefinition.apiextensions.k8s.io":               {{path: "spec conversion webhook clientConfig service name", to: object.Service}},

	"HTTPRoute.gateway.networking.k8s.io": route,
	"GRPCRoute.gateway.networking.k8s.io": route,
	"TCPRoute.gateway.networking.k8s.io":  route,
	"TLSRoute.gateway.networking.k8s.io":  route,
	"UDPRoute.gateway.networking.k8s.io":  route,
	"Gateway.gateway.networking.k8s.io": {
		{path: "spec gatewayClassName", to: GatewayClass},
		{path: "spec infrastructure parametersRef name"},
		{path: "spec listeners * tls certificateRefs * name", to: object.Secret},
	},
	"GatewayClass.gateway.networking.k8s.io": {{path: "spec parametersRef name"}},
	"IngressRoute.traefik.io": {
		{path: "spec routes * services * name", to: object.Service, only: isService},
		{path: "spec tls secretName", to: object.Secret},
	},

	"Certificate.cert-manager.io":   {{path: "spec issuerRef name", to: Issuer}},
	"Issuer.cert-manager.io":        issuer,
	"ClusterIssuer.cert-manager.io": issuer,

	"ExternalSecret.external-secrets.io": {
		{path: "spec secretStoreRef name", to: SecretStore},
		{path: "spec data * sourceRef storeRef name", to: SecretStore},
		{path: "spec dataFrom * sourceRef storeRef name", to: SecretStore},
		{path: "spec target template templateFrom * configMap name", to: object.ConfigMap},
	},
	"ClusterExternalSecret.external-secrets.io": {{path: "spec externalSecretSpec secretStoreRef name", to: SecretStore}},
	"PushSecret.external-secrets.io":            {{path: "spec secretStoreRefs * name", to: SecretStore}},
	"SecretStore.external-secrets.io":           store,
	"ClusterSecretStore.external-secrets.io":    store,

	"Cluster.postgresql.cnpg.io": {
		{path: "spec storage storageClass", to: StorageClass},
		{path: "spec walStorage storageClass", to: StorageClass},
		{path: "spec bootstrap initdb secret name", to: object.Secret},
	},

	"Kustomization." + object.KustomizeGroup:           {{path: "spec decryption secretRef name", to: object.Secret}, kubeConfig},
	"HelmRelease." + object.HelmGroup:                  {{path: "spec chart spec verify secretRef name", to: object.Secret}, kubeConfig},
	"GitRepository." + object.SourceGroup:              logins,
	"OCIRepository." + object.SourceGroup:              logins,
	"HelmRepository." + object.SourceGroup:             logins,
	"HelmChart." + object.SourceGroup:                  logins,
	"Bucket." + object.SourceGroup:                     logins,
	"ImageRepository." + object.ImageGroup:             logins,
	"ImagePolicy." + object.ImageGroup:                 {{path: "spec imageRepositoryRef name", to: schema.GroupKind{Group: object.ImageGroup, Kind: "ImageRepository"}}},
	"ImageUpdateAutomation." + object.ImageGroup:       {{path: "spec git commit signingKey secretRef name", to: object.Secret}},
	"Provider." + object.NotificationGroup:             logins,
	"Receiver." + object.NotificationGroup:             logins,
	"Alert." + object.NotificationGroup:                {{path: "spec providerRef name", to: schema.GroupKind{Group: object.NotificationGroup, Kind: "Provider"}}},
	"ResourceSetInputProvider." + object.OperatorGroup: logins,
}

var (
	binding = []link{
		{path: "roleRef name", to: object.Role},
		{path: "subjects * name", to: object.ServiceAccount, only: func(subject map[string]any) bool { return subject["kind"] == object.ServiceAccount.Kind }},
	}
	webhooks = []link{{path: "webhooks * clientConfig service name", to: object.Service}}
	route    = []link{
		{path: "spec parentRefs * name", to: Gateway},
		{path: "spec rules * backendRefs * name", to: object.Service},
		{path: "spec rules * filters * requestMirror backendRef name", to: object.Service},
		{path: "spec rules * filters * extensionRef name"},
	}
	issuer = []link{
		{path: "spec ca secretName", to: object.Secret},
		{path: "spec acme externalAccountBinding keySecretRef name", to: object.Secret},
		{path: "spec acme solvers * dns01 * *SecretRef name", to: object.Secret},
		{path: "spec vault ** *ecretRef name", to: object.Secret},
	}
	// Each provider has its own names for a Secret's key. Only a certificate's source has a type, which may be ConfigMap.
	store = []link{{path: "spec provider ** name", to: object.Secret,
		only: func(ref map[string]any) bool { return ref["key"] != nil && ref["type"] != object.ConfigMap.Kind }}}
	logins     = []link{{path: "spec ** *ecretRef name", to: object.Secret}}
	kubeConfig = link{path: "spec kubeConfig secretRef name", to: object.Secret}
)

func lacks(key string) func(map[string]any) bool {
	return func(holder map[string]any) bool { return object.String(holder, key) == "" }
}

// isService is false of the backends that only look like a Service: an action of AWS's load balancer, and Traefik's own.
func isService(backend map[string]any) bool {
	return object.String(backend, "port", "name") != "use-annotation" && !strings.Contains(object.String(backend, "name"), "@") &&
		slices.Contains([]string{"", object.Service.Kind}, object.String(backend, "kind"))
}
