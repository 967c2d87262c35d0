package tests

import (
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/repo"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

func deployment(name, pod, container string) string {
	return rt.Object("apps/v1", "Deployment", "default/"+name, "spec: {selector: {matchLabels: {app: "+name+"}}, template: {metadata: {labels: {app: "+name+"}}, "+
		"spec: {"+pod+" containers: [{name: main, image: 'registry.example/app:1', "+container+"}]}}}")
}

func unitOf(name, spec string, documents ...string) string {
	return rt.File("clusters/test/"+name+".yaml", rt.Kustomization(name, "wait: true, "+spec)) + rt.File(name+"/a.yaml", documents...)
}

const encrypted = "'ENC[AES256_GCM,data:aa,iv:aa,tag:aa,type:str]'"

// lacking has one unit for each kind of stand-in that works without containers, and is named after it.
var lacking = unitOf("crds", "decryption: {provider: sops}", openCRD("external-secrets.io", "ExternalSecret", "externalsecrets"), openCRD("external-secrets.io", "SecretStore", "secretstores"),
	rt.Object("v1", "Secret", "flux-system/site", "stringData: {OFFICE: "+encrypted+", PORT: "+encrypted+"}, sops: {mac: "+encrypted+"}")) +
	unitOf("stores", "dependsOn: [{name: crds}]", rt.Object("external-secrets.io/v1", "SecretStore", "default/vault", "spec: {provider: {vault: {}}}"),
		rt.Object("external-secrets.io/v1", "ExternalSecret", "default/login", "spec: {secretStoreRef: {name: vault}, dataFrom: [{extract: {key: login}}]}"),
		deployment("stores", "", "env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: password}}}]")) +
	unitOf("values", "dependsOn: [{name: crds}], postBuild: {substituteFrom: [{kind: Secret, name: site}]}",
		rt.Object("networking.k8s.io/v1", "NetworkPolicy", "default/office", "spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: '${OFFICE}'}}], ports: [{port: '${PORT}'}]}]}")) +
	unitOf("bootstrap", "postBuild: {substituteFrom: [{kind: Secret, name: by-hand}]}", rt.ConfigMap("default/bootstrap", "zone: 'in-${ZONE}'")) +
	unitOf("storage", "", deployment("storage", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}],", ""),
		rt.Object("v1", "PersistentVolumeClaim", "default/data", "spec: {storageClassName: gp3, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}")) +
	unitOf("network", "", rt.Object("v1", "Service", "default/dns", "spec: {clusterIP: 10.43.0.10, ipFamilyPolicy: RequireDualStack, ports: [{port: 53}]}")) +
	unitOf("assumed", "", strings.Replace(deployment("assumed", "", "envFrom: [{configMapRef: {name: monitors}}]"), "registry.example/app", "registry.example/rook/ceph", 1),
		rt.Object("batch/v1", "Job", "default/detect", "spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: rook/ceph, envFrom: [{secretRef: {name: keyring}}]}]}}}"))

func TestWhatTheClusterLacksIsSupplied(t *testing.T) {
	t.Parallel()
	fixturetest.Embedded(t, "test", rt.New(t, lacking)).WantCode(0).WantOutput("Secret/default/login was made with placeholders", "the variable OFFICE has a made-up value",
		"a real cluster has to be given Secret/flux-system/by-hand", "StorageClass/gp3 is supplied", "10.43.0.0/16", kustomization+"assumed did not run, and is not proved")
}

func TestEachKindOfStandInCanBeSwitchedOff(t *testing.T) {
	t.Parallel()
	off := rt.File("bringup.yaml", "standIns: {off: [stores, values, bootstrap, storage, network, assumed]}\n")
	fixturetest.Embedded(t, "test", rt.New(t, lacking+off)).WantCode(1).WantErrors(
		fixturetest.Culprit{Rule: diagnose.PodCannotStart, Object: kustomization + "stores", Says: []string{`secret "login" not found`}},
		fixturetest.Culprit{Rule: diagnose.ApplyFailed, Object: kustomization + "values", Says: []string{repo.Placeholder}},
		fixturetest.Culprit{Rule: check.MissingVariables, Object: kustomization + "bootstrap"},
		fixturetest.Culprit{Rule: diagnose.PodCannotStart, Object: kustomization + "storage", Says: []string{`of the class "gp3" is not bound`}},
		fixturetest.Culprit{Rule: diagnose.NotHealthy, Object: kustomization + "storage", Says: []string{"StorageClass/gp3, which does not exist"}},
		fixturetest.Culprit{Rule: diagnose.ApplyFailed, Object: kustomization + "network"},
		fixturetest.Culprit{Rule: diagnose.PodCannotStart, Object: kustomization + "assumed", Says: []string{"monitors"}},
		fixturetest.Culprit{Rule: diagnose.PodCannotStart, Object: kustomization + "assumed", Says: []string{"keyring"}},
	)
}

func TestASlipGetsNoStandIn(t *testing.T) {
	t.Parallel()
	slips := strings.NewReplacer("name: by-hand", "name: siet", "secretStoreRef: {name: vault}", "secretStoreRef: {name: vualt}").Replace(lacking)
	fixturetest.Embedded(t, "test", rt.New(t, slips), skipCheck).WantCode(1).WantErrors(
		fixturetest.Culprit{Rule: diagnose.PodCannotStart, Object: kustomization + "stores"},
		fixturetest.Culprit{Rule: check.MissingVariables, Object: kustomization + "bootstrap", Says: []string{"siet"}},
	)
}

func TestWhatAnOperatorMightSupplyIsNotProved(t *testing.T) {
	t.Parallel()
	files := unitOf("operator", "", deployment("operator", "", "")) + unitOf("app", "dependsOn: [{name: operator}]", rt.Object("cilium.io/v2", "CiliumNetworkPolicy", "default/a", ""))
	fixturetest.Embedded(t, "test", rt.New(t, files)).WantCode(3).WantErrors().WantOutput(kustomization + "operator may supply it once it runs")
}

func TestTheNodeAsksWhetherAnImageExists(t *testing.T) {
	t.Parallel()
	mirror := fixturetest.NewMirror(t)
	mirror.AddArtifact("app:1", "application/vnd.oci.image.config.v1+json", "application/vnd.oci.image.layer.v1.tar", nil)
	files := unitOf("sound", "", deployment("sound", "", "")) + unitOf("broken", "", strings.Replace(deployment("broken", "", ""), "app:1", "app:2", 1))
	fixturetest.Embedded(t, "test", rt.New(t, files), "--mirror", mirror.URL).WantCode(1).
		WantErrors(fixturetest.Culprit{Rule: diagnose.ImageNotFound, Object: kustomization + "broken", Says: []string{"registry.example/app:2"}})
}

func TestAClaimGrowsOnAClassThatTheCloudBrings(t *testing.T) {
	t.Parallel()
	files := unitOf("storage", "", rt.Object("v1", "PersistentVolumeClaim", "default/data", "spec: {storageClassName: gp3, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"))
	fixturetest.Embedded(t, "gate", rt.New(t, strings.Replace(files, "1Gi", "2Gi", 1)), "--from", rt.New(t, files)).WantCode(0)
}
