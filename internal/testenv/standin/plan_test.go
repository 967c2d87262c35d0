package standin

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/object"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

func pod(name, spec, container string) string {
	return rt.Object("v1", "Pod", "default/"+name, "spec: {automountServiceAccountToken: false, "+spec+" containers: [{name: a, image: a, "+container+"}]}")
}

// Each object has to get one text and lose another, and an object that needs no stand-in has to stay as it is.
var containerCases = []struct{ document, has, lacks string }{
	{rt.Object("cert-manager.io/v1", "Issuer", "default/acme", "spec: {acme: {server: elsewhere}}"), `"ca":{"secretName":"bringup-ca"}`, "elsewhere"},
	{rt.Object("cert-manager.io/v1", "Issuer", "default/own", "spec: {selfSigned: {}}"), "selfSigned", "bringup-ca"},
	{rt.Object("external-secrets.io/v1", "SecretStore", "default/vault", "spec: {provider: {vault: {server: elsewhere}}}"),
		`\"user\":\"bringup-placeholder\"`, "elsewhere"},
	{rt.Object("external-secrets.io/v1", "ExternalSecret", "default/db", "spec: {secretStoreRef: {name: vault}, target: {template: {data: {url: '{{ .db_user }}'}}}, "+
		"data: [{secretKey: p, remoteRef: {key: db, property: password}}], dataFrom: [{extract: {key: db}, rewrite: [{regexp: {source: (.*), target: db_$1}}]}]}"), "vault", "placeholder"},
	{rt.Object("external-secrets.io/v1", "SecretStore", "default/local", "spec: {provider: {kubernetes: {remoteNamespace: default}}}"), "remoteNamespace", "fake"},
	{rt.Object("bitnami.com/v1", "SealedSecret", "default/login", "spec: {encryptedData: {token: AgB3}}"), `"data":{"token":"bringup-placeholder"}`, "AgB3"},
	{rt.Object("v1", "PersistentVolume", "media", "spec: {nfs: {server: elsewhere, path: /a}, accessModes: [ReadWriteMany], capacity: {storage: 1Gi}}"), volumeFolder + "media", "elsewhere"},
	{pod("nfs", "volumes: [{name: a, nfs: {server: elsewhere, path: /a}}, {name: b, hostPath: {path: /mnt/elsewhere, type: Directory}}],", ""), `"emptyDir":{}`, "elsewhere"},
	{pod("system", "nodeSelector: {kubernetes.io/os: linux}, volumes: [{name: a, hostPath: {path: /var/log, type: Directory}}],", ""), "/var/log", liftedMark},
	{pod("gpu", "nodeSelector: {example.com/gpu: 'true'},", "resources: {limits: {example.com/gpu: 1}, requests: {cpu: 64}}"), `"cpu":"0"`, "example.com/gpu"},
	{pod("apart", "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}, "+
		"topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}],", ""), "ScheduleAnyway", "zone"},
	{rt.Object("v1", "Service", "default/far", "spec: {clusterIP: 192.168.0.9, ports: [{port: 80}]}"), `"clusterIP":"10.96.`, "192.168"},
	{rt.Object("v1", "Service", "default/near", "spec: {clusterIP: 10.96.0.9, ports: [{port: 80}]}"), "10.96.0.9", "PreferDualStack"},
}

func TestThePoliciesOfAClusterWithContainers(t *testing.T) {
	files := rt.File("clusters/test/a.yaml")
	for _, c := range containerCases {
		files += c.document
	}
	r, settings := rt.Load(t, rt.New(t, files+rt.File("clusters/test/b.yaml", rt.Kustomization("ceph", ""))+rt.File("ceph/a.yaml", clustertest.CRD("ceph.rook.io", "CephCluster"))+
		"\n"+rt.File("bringup.yaml", "assume: [ceph]\n")), "test")
	plan := NewPlan(r, settings, cluster.Capabilities{Workloads: true}, Facts{Room: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}, Services: cluster.DefaultServiceRange})
	if !plan.Idle(object.ID{Group: "ceph.rook.io"}) || plan.Idle(object.ID{Group: "cert-manager.io"}) {
		t.Errorf("the idle groups are %v", plan.idle)
	}
	client := clustertest.Embedded(t)
	installed, err := admission.Install(t.Context(), client, plan.Policies)
	clustertest.Must(t, err)
	clustertest.Must(t, installed.AwaitBuiltIn(t.Context()))
	for _, kind := range [][2]string{{"cert-manager.io", "Issuer"}, {"external-secrets.io", "SecretStore"}, {"external-secrets.io", "ExternalSecret"}, {"bitnami.com", "SealedSecret"}} {
		clustertest.Apply(t, client, clustertest.CRD(kind[0], kind[1]))
	}
	for _, c := range containerCases {
		applied := clustertest.Apply(t, client, c.document)
		// Flux applies each object again, which no policy may refuse.
		if applied.GetKind() != "Pod" {
			applied = clustertest.Apply(t, client, c.document)
		}
		applied.SetManagedFields(nil)
		if text, _ := json.Marshal(applied); !strings.Contains(string(text), c.has) || strings.Contains(string(text), c.lacks) {
			t.Errorf("want %s and no %s in %s", c.has, c.lacks, text)
		}
	}
}

func TestOnlyAClassThatASpecNamesIsSupplied(t *testing.T) {
	r, settings := rt.Load(t, rt.New(t, rt.File("clusters/test/a.yaml",
		rt.Object("example.com/v1", "Note", "default/plain", "spec: text"),
		rt.Object("example.com/v1", "Database", "default/db", "spec: {storage: {storageClass: fast}}"),
		rt.Object("v1", "PersistentVolume", "media", "spec: {storageClassName: manual}"),
	)+rt.File("bringup.yaml", "version: 1\n")), "test")
	plan := NewPlan(r, settings, cluster.Capabilities{}, Facts{Services: cluster.DefaultServiceRange})
	if len(plan.Objects) != 1 || plan.Objects[0].GetName() != "fast" {
		t.Errorf("want only the class fast, got %v", plan.Objects)
	}
}

func TestAValueFitsItsPlace(t *testing.T) {
	for field, want := range map[string]string{
		"ipBlock.cidr": "198.18.", "spec.loadBalancerIP": "198.18.", "annotations.lbipam.cilium.io/ips": "198.18.", "ports.0.containerPort": "3", "spec.replicas": "1",
		"data.key": "YnJpbmd1cC1wbGFjZWhvbGRlcg==", "requests.storage": "1Gi", "spec.host": "", "env.0.value": "", "spec.transport": "", "spec.skip": "",
	} {
		got := fit("NAME", place{path: strings.Split(field, "."), whole: true, secret: strings.HasPrefix(field, "data")})
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s gets %q", field, got)
		}
	}
}
