package tests

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/repo"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

// The API server echoes one value after substitution, and Helm two others: one of them only the cluster knows.
func TestNoSecretValueIsPrintedOrStored(t *testing.T) {
	t.Parallel()
	fixturetest.Bringup(t, "check", fixturetest.Path(t, "fixtures/echoed-secrets")).WantCode(1).WantOutput("refused *** and ***")
	run := fixturetest.Embedded(t, "test", fixturetest.Path(t, "fixtures/echoed-secrets"), "--env", "production", skipCheck).WantCode(1)
	run.WantErrors(
		fixturetest.Culprit{Rule: diagnose.ApplyFailed, Object: kustomization + "substituted", Says: []string{`Invalid value: "***"`}},
		fixturetest.Culprit{Rule: repo.ChartRefusedValues, Object: release + "echo", Says: []string{"refused *** and ***"}},
	)
	texts := map[string]string{"the output": run.Output()}
	files, _ := filepath.Glob(filepath.Join(run.ReportDir, "*"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		texts[file] = string(data)
	}
	if len(files) < 4 || len(run.Report.Evidence) == 0 {
		t.Fatalf("too little to search: %v, %d pieces of evidence", files, len(run.Report.Evidence))
	}
	for where, text := range texts {
		for _, secret := range []string{"Planted", base64.StdEncoding.EncodeToString([]byte("Planted"))[:8]} {
			if strings.Contains(text, secret) {
				t.Errorf("%s has %q:\n%s", where, secret, text)
			}
		}
	}
}

// Kustomize prints its warnings itself, to the standard error of the process.
func TestNoLibraryPrintsPastTheRedactor(t *testing.T) {
	t.Parallel()
	dir := rt.New(t, rt.File("clusters/test/a.yaml", rt.Kustomization("app", ""))+rt.File("app/a.yaml", rt.ConfigMap("default/a", "k: v"))+
		rt.File("app/kustomization.yaml", "resources: [a.yaml]\ncommonLabels: {a: b}\n",
			"vars: [{name: PLANTED, objref: {apiVersion: v1, kind: ConfigMap, name: a, namespace: default}}]\n"))
	if output := fixturetest.Bringup(t, "check", dir, "--output", "json").WantCode(0).Output(); !json.Valid([]byte(output)) {
		t.Errorf("there is more than the report:\n%s", output)
	}
}

// Only a preview's own process knows the secrets and the granted folder, and the commands that follow it do not.
func TestAPreviewSendsAndStoresNoSecret(t *testing.T) {
	t.Parallel()
	const source = "source.toolkit.fluxcd.io/v1"
	home := rt.New(t, rt.File("fleet/bringup.yaml", "sources: [{url: 'https://git.example/other', path: ../other}]\n")+
		rt.File("fleet/clusters/test/a.yaml", rt.Kustomization("app", "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"),
			rt.Object("v1", "Secret", "flux-system/vars", "stringData: {NAME: plantedname}"))+
		rt.File("fleet/app/a.yaml", rt.Object(source, "GitRepository", "flux-system/other", "spec: {interval: 1m, url: 'https://plantedUser:plantedWord@git.example/other'}"),
			rt.Object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", `flux-system/"k-${NAME}"`,
				`spec: {interval: 1m, prune: true, targetNamespace: "${NAME}", sourceRef: {kind: GitRepository, name: other}}`))+
		rt.File("other/a.yaml", rt.ConfigMap("a", "k: v")))
	user, dir := fixturetest.NewPreviewer(t), filepath.Join(home, "fleet")
	up := []string{"preview", "up", dir, "--env", "test", "--provider", "embedded"}
	user.Run(up...).WantCode(2).WantOutput("--allow-source")

	first := user.Run(append(up, "--allow-source", filepath.Join(home, "other"))...).WantCode(1).WantOutput("Kustomization/flux-system/k-*** started", `namespaces "***" not found`)
	texts := map[string]string{
		"up":   first.Output(),
		"list": user.Run("preview", "list").WantCode(0).WantOutput("Kustomization/flux-system/k-***").Output(),
		"sync": user.Run("preview", "sync", "--name", "test").WantCode(1).Output(),
	}
	reports, _ := filepath.Glob(filepath.Join(first.ReportDir, "*"))
	stored, _ := filepath.Glob(filepath.Join(user.State, "*", "*.json"))
	if len(reports) < 4 || len(stored) < 2 {
		t.Fatalf("too little to search: %v, %v", reports, stored)
	}
	for _, file := range append(reports, stored...) {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		texts[file] = string(data)
	}
	for where, text := range texts {
		if strings.Contains(strings.ToLower(text), "planted") {
			t.Errorf("%s has a secret:\n%s", where, text)
		}
	}
}
