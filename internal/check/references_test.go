package check_test

import (
	"strings"
	"testing"

	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

func TestNamedObjects(t *testing.T) {
	const gatewayAPI, rbac = "gateway.networking.k8s.io/v1", "rbac.authorization.k8s.io"
	const wrong, unsure = "error missing-reference a/a.yaml:2", "warning missing-reference a/a.yaml:2"
	// In each repository, the object that names the others comes first.
	shop := func(documents ...string) string {
		return app("", append(documents, rt.Object("v1", "Namespace", "shop", ""), rt.Object("v1", "Namespace", "edge", ""))...)
	}
	web := workload("shop/web", "", "")
	service := rt.Object("v1", "Service", "shop/store", "spec: {selector: {app: web}, ports: [{port: 80}]}")
	pod := shop(workload("shop/web", "serviceAccountName: runner, volumes: [{name: d, persistentVolumeClaim: {claimName: uploads}}],",
		"env: [{name: A, valueFrom: {secretKeyRef: {name: database, key: password}}}], envFrom: [{configMapRef: {name: settings}}]"),
		rt.Object("v1", "Secret", "shop/database", "stringData: {password: x}"), rt.ConfigMap("shop/settings", ""), rt.Object("v1", "ServiceAccount", "shop/runner", ""),
		rt.Object("v1", "PersistentVolumeClaim", "shop/uploads", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"))
	class := rt.Object(gatewayAPI, "GatewayClass", "envoy", "spec: {controllerName: a.example/b, parametersRef: {group: '', kind: ConfigMap, name: tuning, namespace: edge}}")
	route := shop(rt.Object(gatewayAPI, "HTTPRoute", "shop/web", "spec: {parentRefs: [{name: public, namespace: edge, sectionName: https}], rules: [{backendRefs: [{name: store, port: 80}]}]}"),
		rt.Object(gatewayAPI, "Gateway", "edge/public", "spec: {gatewayClassName: envoy, listeners: [{name: https, port: 443, allowedRoutes: {namespaces: {from: All}}}]}"),
		class, rt.ConfigMap("edge/tuning", ""), service, web)
	issuer := rt.Object("cert-manager.io/v1", "ClusterIssuer", "letsencrypt", "spec: {selfSigned: {}}")
	ingress := shop(rt.Object("networking.k8s.io/v1", "Ingress", "shop/web, annotations: {cert-manager.io/cluster-issuer: letsencrypt}",
		"spec: {ingressClassName: nginx, defaultBackend: {service: {name: store, port: {number: 80}}}}"),
		rt.Object("networking.k8s.io/v1", "IngressClass", "nginx", "spec: {controller: a.example/b}"), issuer, service, web)
	ingress = strings.Replace(ingress, "name: shop/web,", "name: web, namespace: shop,", 1)
	binding := shop(rt.Object(rbac+"/v1", "RoleBinding", "shop/b", "roleRef: {apiGroup: "+rbac+", kind: Role, name: reader}, subjects: [{kind: ServiceAccount, name: runner}]"),
		rt.Object(rbac+"/v1", "Role", "shop/reader", ""), rt.Object("v1", "ServiceAccount", "shop/runner", ""))
	runTwins(t, []twin{
		{"a Secret", pod, "{name: database, key", "{name: databse, key", wrong, "The nearest is database"},
		{"a key", pod, "key: password", "key: pasword", wrong, "The nearest is password"},
		{"a ConfigMap elsewhere", pod, "name: settings, namespace: shop", "name: settings, namespace: edge", wrong, "There is ConfigMap/edge/settings"},
		{"a Secret from outside", pod, "{name: database, key", "{name: cloud-login, key", unsure, "standIns"},
		{"a claim", pod, "claimName: uploads", "claimName: upload", wrong, "uploads"},
		{"an account", pod, "serviceAccountName: runner", "serviceAccountName: runer", wrong, "runner"},
		{"a route's Service", route, "{name: store, port", "{name: stroe, port", wrong, "The nearest is store"},
		{"its port", route, "store, port: 80", "store, port: 8080", wrong, "no such port"},
		{"its Gateway", route, "public, namespace: edge, section", "public, section", wrong, "There is Gateway/edge/public"},
		{"its listener", route, "sectionName: https", "sectionName: http", wrong, "no such listener"},
		{"allowedRoutes", route, "from: All", "from: Same", wrong, "take no HTTPRoute from the namespace shop"},
		{"a class's parameters", shop(class, rt.ConfigMap("edge/tuning", "")), "name: tuning, namespace: edge}}}", "name: tunning, namespace: edge}}}", wrong, "tuning"},
		{"an Ingress's backend", ingress, "service: {name: store", "service: {name: stores", wrong, "store"},
		{"its class", ingress, "ingressClassName: nginx", "ingressClassName: ngnix", wrong, "nginx"},
		{"its issuer", ingress, "issuer: letsencrypt", "issuer: letsencrypt-prod", wrong, "letsencrypt"},
		{"a Certificate's issuer", shop(rt.Object("cert-manager.io/v1", "Certificate", "shop/c", "spec: {secretName: tls, issuerRef: {kind: ClusterIssuer, name: letsencrypt}}"), issuer),
			"kind: ClusterIssuer, name: letsencrypt}", "name: letsencrypt}", wrong, "Correct the kind"},
		{"a store", shop(rt.Object("external-secrets.io/v1", "ExternalSecret", "shop/s", "spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}}"),
			rt.Object("external-secrets.io/v1", "ClusterSecretStore", "vault", "spec: {}")), "name: vault}}}", "name: onepassword}}}", wrong, "vault"},
		{"a role", binding, "kind: Role, name: reader}", "kind: Role, name: raeder}", wrong, "reader"},
		{"a bound account", binding, "ServiceAccount, name: runner}", "ServiceAccount, name: runer}", wrong, "runner"},
		{"a Service's selector", shop(service, web), "selector: {app: web}", "selector: {app: webb}", wrong, "with app: web"},
		{"a webhook's Service", shop(rt.Object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "w",
			"webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: store, namespace: shop}}}]"), service, web),
			"store, namespace: shop}}}]", "store, namespace: edge}}}]", wrong, "There is Service/shop/store"},
		{"a StorageClass", shop(rt.Object("v1", "PersistentVolumeClaim", "shop/c", "spec: {storageClassName: ceph-block, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
			rt.Object("storage.k8s.io/v1", "StorageClass", "ceph-block", "provisioner: a.example/b")), "storageClassName: ceph-block", "storageClassName: ceph-blok", wrong, "ceph-block"},
		{"a source's login", shop(rt.Object("source.toolkit.fluxcd.io/v1", "HelmRepository", "shop/r", `spec: {url: "https://charts.example.com", secretRef: {name: registry}}`),
			rt.Object("v1", "Secret", "shop/registry", "")), "secretRef: {name: registry}", "secretRef: {name: regsitry}", wrong, "registry"},
	})
}
