package reference_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
)

// manifest gives an object ns/a of a kind, written "group/version Kind". Metadata holds more of its fields.
func manifest(t *testing.T, kind, metadata, fields string) *unstructured.Unstructured {
	t.Helper()
	version, kind, _ := strings.Cut(kind, " ")
	u := &unstructured.Unstructured{}
	text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a, namespace: ns, %s}, %s}", version, kind, metadata, fields)
	if err := yaml.Unmarshal([]byte(text), &u.Object); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return u
}

func TestReferences(t *testing.T) {
	const gateway, rbac = "gateway.networking.k8s.io/v1 ", "rbac.authorization.k8s.io/v1 "
	for _, tc := range []struct{ kind, metadata, fields, want string }{
		{"v1 Pod", "", "spec: {serviceAccountName: s, serviceAccount: old, priorityClassName: p, imagePullSecrets: [{name: pull}]}",
			"ServiceAccount/ns/s start, PriorityClass.scheduling.k8s.io/p start, Secret/ns/pull"},
		{"batch/v1 CronJob", "", `spec: {jobTemplate: {spec: {template: {spec: {initContainers: [{envFrom: [{configMapRef: {name: c, optional: true}}]}],
			containers: [{env: [{valueFrom: {secretKeyRef: {name: s, key: k}}}]}]}}}}}`, "Secret/ns/s key=k start, ConfigMap/ns/c optional"},
		{"v1 Pod", "", `spec: {containers: [{volumeMounts: [{name: used}]}], volumes: [{name: used, secret: {secretName: s, items: [{key: k}]}},
			{name: idle, configMap: {name: c}}, {name: data, persistentVolumeClaim: {claimName: d}}]}`,
			"Secret/ns/s start, Secret/ns/s key=k start, ConfigMap/ns/c optional, PersistentVolumeClaim/ns/d start"},
		{"apps/v1 StatefulSet", "", `spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast}}],
			template: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: replaced}}]}}}`, "StorageClass.storage.k8s.io/fast"},
		{"v1 PersistentVolumeClaim", "", "spec: {storageClassName: manual, volumeName: v}", "PersistentVolume/v"},
		{"networking.k8s.io/v1 Ingress", "annotations: {cert-manager.io/issuer: i, cert-manager.io/issuer-kind: ClusterIssuer}",
			`spec: {ingressClassName: c, rules: [{http: {paths: [{backend: {service: {name: s, port: {name: web}}}},
			{backend: {service: {name: redirect, port: {name: use-annotation}}}}]}}]}`,
			"IngressClass.networking.k8s.io/c, Service/ns/s port=web, ClusterIssuer.cert-manager.io/i"},
		{gateway + "HTTPRoute", "", `spec: {parentRefs: [{name: g, namespace: net, sectionName: https}, {name: mesh, kind: Service, group: ""}],
			rules: [{backendRefs: [{name: s, port: 80}, {name: b, kind: Backend, group: example.com}]}]}`,
			"Gateway.gateway.networking.k8s.io/net/g key=https, Service/ns/mesh, Service/ns/s port=80, Backend.example.com/ns/b"},
		{gateway + "GatewayClass", "", "spec: {parametersRef: {group: example.com, kind: Proxy, name: p}}", "Proxy.example.com/p"},
		{rbac + "RoleBinding", "", `roleRef: {apiGroup: "", kind: ClusterRole, name: r}, subjects: [{kind: User, name: u}, {kind: ServiceAccount, name: s}]`,
			"ClusterRole.rbac.authorization.k8s.io/r, ServiceAccount/ns/s"},
		{"cert-manager.io/v1 Certificate", "", `spec: {issuerRef: {name: i, group: ""}}`, "Issuer.cert-manager.io/ns/i"},
		{"cert-manager.io/v1 ClusterIssuer", "", `spec: {acme: {privateKeySecretRef: {name: own},
			solvers: [{dns01: {cloudflare: {apiTokenSecretRef: {name: s, key: k}}}}]}}`, "Secret/s key=k"},
		{"external-secrets.io/v1 ExternalSecret", "", "spec: {secretStoreRef: {kind: ClusterSecretStore, name: s}}", "ClusterSecretStore.external-secrets.io/s"},
		{"external-secrets.io/v1 ClusterSecretStore", "", `spec: {provider: {vault: {caProvider: {type: ConfigMap, name: c, key: k},
			auth: {tokenSecretRef: {name: s, key: k, namespace: vault}}}}}`, "Secret/vault/s key=k"},
		{"source.toolkit.fluxcd.io/v1 OCIRepository", "", "spec: {secretRef: {name: s}, certSecretRef: {name: c}, verify: {secretRef: {name: v}}}",
			"Secret/ns/c, Secret/ns/s, Secret/ns/v"},
		{"example.com/v1 Deployment", "", "spec: {template: {spec: {serviceAccountName: s}}}", ""},
		{"apps/v1 Deployment", "", "spec: {template: {spec: {containers: 1, volumes: [x], serviceAccountName: [s]}}}", ""},
	} {
		u := manifest(t, tc.kind, tc.metadata, tc.fields)
		var got []string
		for _, ref := range reference.Of(u) {
			text := strings.Replace(ref.To.String(), ref.To.Kind, ref.To.GroupKind().String(), 1)
			for _, part := range []struct {
				set  bool
				text string
			}{{ref.Key != "", " key=" + ref.Key}, {ref.Port != "", " port=" + ref.Port}, {ref.Optional, " optional"}, {ref.Start, " start"}} {
				if part.set {
					text += part.text
				}
			}
			got = append(got, text)
			if object.At(u.Object, ref.Field...) != ref.To.Name || ref.Key != "" && object.At(u.Object, ref.KeyField...) != ref.Key {
				t.Errorf("%s: the fields of %+v lead elsewhere", tc.kind, ref)
			}
		}
		if strings.Join(got, ", ") != tc.want {
			t.Errorf("%s with %s:\n got %s\nwant %s", tc.kind, tc.fields, strings.Join(got, ", "), tc.want)
		}
	}
}

func TestWhatControllersMake(t *testing.T) {
	const secrets, mirrored = "external-secrets.io/v1 ", `annotations: {reflector.v1.k8s.emberstack.com/reflection-auto-enabled: "true"}`
	for _, tc := range []struct{ kind, metadata, fields, want string }{
		{secrets + "ExternalSecret", "", "spec: {data: [{secretKey: k}]}", "{Secret/ns/a [k] true}"},
		{secrets + "ExternalSecret", "", "spec: {target: {name: db}, data: [{secretKey: k}], dataFrom: [{}]}", "{Secret/ns/db [k] false}"},
		{secrets + "ExternalSecret", "", "spec: {target: {template: {data: {t: x}}}, data: [{secretKey: k}], dataFrom: [{}]}", "{Secret/ns/a [t] true}"},
		{secrets + "ExternalSecret", "", "spec: {target: {template: {mergePolicy: Merge, data: {t: x}}}, data: [{secretKey: k}]}", "{Secret/ns/a [k t] true}"},
		{secrets + "ExternalSecret", "", `spec: {target: {template: {data: {t: x, "{{ .k }}": x}}}}`, "{Secret/ns/a [t] false}"},
		{secrets + "ClusterExternalSecret", "", "spec: {externalSecretName: db, externalSecretSpec: {dataFrom: [{}]}}", "{Secret/db [] false}"},
		{"cert-manager.io/v1 Certificate", "", "spec: {secretName: tls, secretTemplate: {" + mirrored + "}}",
			"{Secret/ns/tls [ca.crt tls.crt tls.key] true} {Secret/tls [ca.crt tls.crt tls.key] true}"},
		{"bitnami.com/v1alpha1 SealedSecret", "", "spec: {encryptedData: {k: x}}", "{Secret/ns/a [k] true}"},
		{"trust.cert-manager.io/v1alpha1 Bundle", "", "spec: {target: {configMap: {key: ca}}}", "{ConfigMap/a [ca] true}"},
		{"v1 Secret", mirrored, "stringData: {k: x}", "{Secret/a [k] true}"},
		{"v1 Secret", "", "stringData: {k: x}", ""},
		{"apps/v1 StatefulSet", "", "spec: {replicas: 2, volumeClaimTemplates: [{metadata: {name: d}}]}",
			"{PersistentVolumeClaim/ns/d-a-0 [] false} {PersistentVolumeClaim/ns/d-a-1 [] false}"},
		{"networking.k8s.io/v1 Ingress", "annotations: {cert-manager.io/issuer: i}", "spec: {tls: [{secretName: s}]}",
			"{Secret/ns/s [ca.crt tls.crt tls.key] false} {Certificate/ns/s [] false}"},
		{"networking.k8s.io/v1 Ingress", "", "spec: {tls: [{secretName: s}]}", ""},
		{"kyverno.io/v1 ClusterPolicy", "", `spec: {rules: [{}, {generate: {apiVersion: v1, kind: Secret, name: s, namespace: "{{ x }}"}}]}`, "{Secret/s [] false}"},
		{"example.com/v1 Database", "", "spec: {writeConnectionSecretToRef: {name: s, namespace: other}}", "{Secret/other/s [] false}"},
		{"infra.contrib.fluxcd.io/v1alpha2 Terraform", "", "spec: {}", ""},
	} {
		if got := fmt.Sprint(reference.Makes(manifest(t, tc.kind, tc.metadata, tc.fields))); got != "["+tc.want+"]" {
			t.Errorf("%s with %s:\n got %s\nwant [%s]", tc.kind, tc.fields, got, tc.want)
		}
	}
}

func TestNear(t *testing.T) {
	for pair, want := range map[string]bool{
		"letsencrypt letsencrpyt": true, "vault vualt": true, "easel easel-web": true, "comics-settings comics": true, "fast fasst": true,
		"easel orchard-easel": true, "api-key api_key": true, "secret secrets": true, "db-ro db-rw": false, "sonarr radarr": false, "web webs-x": false,
		"vault vault": false, "gp2 gp3": false, "shard-1 shard-2": false, "web db": false, "old-safe strongroom": false, "ssd hdd": false,
	} {
		if name, other, _ := strings.Cut(pair, " "); reference.Near(name, other) != want {
			t.Errorf("%s: want %t", pair, want)
		}
	}
}
