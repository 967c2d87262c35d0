package run

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

var cloudRepository = map[string]string{
	"bringup.yaml": "standIns:\n  secrets: [{name: login, namespace: default, data: {password: " + repo.Placeholder + "}}]",
	"clusters/staging/app.yaml": `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app, namespace: flux-system},
  spec: {interval: 10m, path: ./app, prune: true, sourceRef: {kind: GitRepository, name: flux-system}, decryption: {provider: sops}}}`,
	"app/secret.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: sealed, namespace: default},
  stringData: {password: "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"}, sops: {mac: "ENC[AES256_GCM,data:AAAA]"}}`,
	"app/user.yaml": `{apiVersion: v1, kind: Pod, metadata: {name: user, namespace: default},
  spec: {containers: [{name: a, image: a, envFrom: [{secretRef: {name: login}}]}]}}`,
	"app/driver.yaml": `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: disks, namespace: default},
  spec: {interval: 10m, targetNamespace: storage, chart: {spec: {chart: aws-ebs-csi-driver, sourceRef: {kind: HelmRepository, name: aws}}}}}`,
}

func readCloudRepository(t *testing.T) *Input {
	t.Helper()
	in, err := Read(t.Context(), Options{Dir: clustertest.Files(t, cloudRepository), Env: "staging", NoScenarios: true})
	clustertest.Must(t, err)
	return in
}

func TestPlaceholdersInACloudAreTheRunsOwn(t *testing.T) {
	// passwords gives a new revision to a new cluster, and then again, as a drill does.
	passwords := func(billed bool) (encrypted, standIn string) {
		c := &Cluster{provided: &cluster.Cluster{}, capabilities: cluster.Capabilities{Billed: billed}}
		in := readCloudRepository(t)
		clustertest.Must(t, c.adapt(t.Context(), in))
		clustertest.Must(t, c.adapt(t.Context(), in))
		decoded, err := base64.StdEncoding.DecodeString(object.String(in.Repository.Find(object.New(object.Secret, "default", "sealed")).Object, "data", "password"))
		clustertest.Must(t, err)
		return string(decoded), in.Settings.StandIns.Secrets[0].Data["password"]
	}
	if encrypted, standIn := passwords(false); encrypted != repo.Placeholder || standIn != repo.Placeholder {
		t.Errorf("a local cluster gets %q and %q", encrypted, standIn)
	}
	first, standIn := passwords(true)
	second, _ := passwords(true)
	if first != standIn || first != second {
		t.Errorf("one run has the placeholders %q, %q and %q", first, standIn, second)
	}
	if first == repo.Placeholder || first == drawPlaceholder() || !repo.Unresolved(first) {
		t.Errorf("%q can be guessed, or is not known as a placeholder", first)
	}
	if shown := redact.Text("the password is " + first); strings.Contains(shown, first) {
		t.Errorf("a log would say: %s", shown)
	}
}

func TestAProviderLearnsWhatTheRepositoryInstalls(t *testing.T) {
	r := readCloudRepository(t).Repository
	if namespace, found := r.Installs("aws-ebs-csi-driver"); !found || namespace != "storage" {
		t.Errorf("the driver is in %q", namespace)
	}
	if _, found := r.Installs("eks-pod-identity-agent"); found {
		t.Error("it installs a chart that it does not have")
	}
}
