//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

// copyBundled returns the bundled repository without the rest of the project.
func copyBundled(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, folder := range []string{"clusters", "infrastructure", "features", "fixtures/stand-ins"} {
		if err := os.CopyFS(filepath.Join(dir, folder), os.DirFS(fixturetest.Path(t, folder))); err != nil {
			t.Fatal(err)
		}
	}
	settings, err := os.ReadFile(fixturetest.Path(t, "bringup.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	fixturetest.Write(t, dir, "bringup.yaml", string(settings))
	return dir
}

// runLeavingNoContainer looks for its own clusters alone, since other tests share the Docker engine.
func runLeavingNoContainer(t *testing.T, args ...string) *fixturetest.Run {
	t.Helper()
	run := fixturetest.Bringup(t, args...)
	clusters := regexp.MustCompile(`(\S+), on kind`).FindAllStringSubmatch(run.Output(), -1)
	containers, err := exec.CommandContext(t.Context(), "docker", "ps", "--all", "--format", "{{.Names}}").CombinedOutput()
	if err != nil || len(clusters) == 0 {
		t.Fatalf("the run made no cluster, or docker failed: %v %s\n%s", err, containers, run.Output())
	}
	for _, cluster := range clusters {
		if strings.Contains(string(containers), cluster[1]) {
			t.Errorf("a container of %s is left:\n%s", cluster[1], containers)
		}
	}
	return run
}

func wantScenario(t *testing.T, run *fixturetest.Run, name string, status report.Status, reason string) {
	t.Helper()
	if !slices.ContainsFunc(run.Report.Scenarios, func(s report.Scenario) bool {
		return s.Name == name && s.Status == status && strings.Contains(s.Reason, reason)
	}) {
		t.Errorf("%q should have %s %s:\n%s", name, status, reason, run.Output())
	}
}

// wantTwoPhases reads the order off the report's times, so that it does not rest on the scenarios.
func wantTwoPhases(t *testing.T, run *fixturetest.Run) {
	t.Helper()
	for _, component := range []string{"cert-manager", "envoy-gateway", "external-secrets"} {
		chart := run.Unit("HelmRelease/" + component + "/" + component)
		controllers, configs := run.Unit("Kustomization/"+component+"/controllers"), run.Unit("Kustomization/"+component+"/configs")
		if !chart.Ready || !controllers.Ready || !configs.Ready || !chart.ReadyAt.Before(*configs.StartedAt) || !controllers.ReadyAt.Before(*configs.StartedAt) {
			t.Errorf("%s did not come up in two phases:\n%s", component, run.Output())
		}
		wantScenario(t, run, component+" comes up in two phases", report.Passed, "")
	}
	if len(run.Report.Findings) > 0 {
		t.Errorf("the bundled repository has findings: %+v", run.Report.Findings)
	}
}

func wantWorkingPlatform(t *testing.T, run *fixturetest.Run) {
	t.Helper()
	wantTwoPhases(t, run)
	for _, name := range []string{
		"an application gets a certificate that its neighbours trust", "the Gateway has a certificate from cert-manager",
		"an application's route is accepted", "an application can read the platform's store", "a secret follows a change in its store",
	} {
		wantScenario(t, run, name, report.Passed, "")
	}
}

func TestBundledProductionComesUpOnKind(t *testing.T) {
	run := runLeavingNoContainer(t, "test", fixturetest.Path(t, "."), "--env", "production").WantCode(0)
	wantWorkingPlatform(t, run.WantOutput("signs with a CA of the run", "answers with placeholders"))
	if strings.Contains(run.Output(), "is lifted") {
		t.Errorf("a pod that fits the node was changed:\n%s", run.Output())
	}
}

// The lab has no Envoy proxy, so the health port of Envoy Gateway's controller answers in its place.
const portForwardFeature = `Feature: Requests
  Scenario: a request reaches the pod behind a Gateway's Service
    Given I apply this manifest:
      """
      apiVersion: v1
      kind: Service
      metadata:
        name: health
        namespace: envoy-gateway
        labels: {gateway.networking.k8s.io/gateway-name: public}
      spec:
        selector: {control-plane: envoy-gateway}
        ports: [{port: 8000, targetPort: 8081}]
      """
    Then a request for "http://shop.test:8000/healthz" through the Gateway "envoy-gateway/public" returns 200
    And a request for "http://shop.test:8000/absent" through the Gateway "envoy-gateway/public" returns 404
`

func TestBundledStagingComesUpOnKind(t *testing.T) {
	long(t)
	dir := copyBundled(t)
	fixturetest.Write(t, dir, "features/requests.feature", portForwardFeature)
	fixturetest.Edit(t, dir, "features/gateway.feature", "@dataplane", "@proxy")
	t.Setenv("BRINGUP_SKIP_TAGS", strings.ReplaceAll(os.Getenv("BRINGUP_SKIP_TAGS"), "@dataplane", "@proxy"))
	// With @dataplane no longer skipped, the Gateway is judged, and it has no proxy.
	fixturetest.Edit(t, dir, "bringup.yaml", "version: 1\n", "version: 1\nwaivers: [{rule: not-healthy, reason: the lab has no Envoy proxy}]\n")
	run := runLeavingNoContainer(t, "test", dir, "--env", "staging").WantCode(0)
	if waived := run.Report.Waived; len(waived) != 1 || !strings.Contains(waived[0].Message, "Gateway/envoy-gateway/public reports that Programmed is False") {
		t.Errorf("only the Gateway should have failed: %+v", waived)
	}
	wantWorkingPlatform(t, run.WantOutput("canary-secret.yaml"))
	wantScenario(t, run, "a request reaches the pod behind a Gateway's Service", report.Passed, "")
}

func TestBundledProductionComesUpEmbedded(t *testing.T) {
	long(t)
	run := fixturetest.Bringup(t, "test", fixturetest.Path(t, "."), "--env", "production", "--provider", "embedded").WantCode(0)
	wantTwoPhases(t, run)
	wantScenario(t, run, "production can lose one of cert-manager's webhooks", report.Passed, "")
	wantScenario(t, run, "an application's route is accepted", report.Skipped, "containers do not run")
}

// The two faults are in components that do not need each other, so one cluster shows both.
func TestBundledFailsOnAMissingChartAndOnAReversedOrder(t *testing.T) {
	dir := copyBundled(t)
	fixturetest.Edit(t, dir, "infrastructure/cert-manager/controllers/base/cert-manager.yaml", "tag: v1.21.3", "tag: v1.21.999")
	fixturetest.Write(t, dir, "features/reversed.feature", `Feature: Reversed
  Scenario: configs come first
    Then the configs of "external-secrets" were Ready before the controllers of "external-secrets" started
`)
	run := runLeavingNoContainer(t, "test", dir, "--env", "staging", "--only", "cert-manager,external-secrets", "--skip-check").WantCode(1)
	run.WantErrors(fixturetest.Culprit{Rule: repo.ChartNotFound, Object: "HelmRelease/cert-manager/cert-manager", Says: []string{"v1.21.999", "cert-manager.yaml"}})
	wantScenario(t, run, "external-secrets comes up in two phases", report.Passed, "")
	wantScenario(t, run, "configs come first", report.Failed, "before Kustomization/external-secrets/configs was Ready")
}

func TestBundledCertificateAndSecretLiveThroughARealBump(t *testing.T) {
	old := copyBundled(t)
	fixturetest.Edit(t, old, "infrastructure/cert-manager/controllers/base/cert-manager.yaml", "tag: v1.21.3", "tag: v1.21.2")
	run := runLeavingNoContainer(t, "gate", copyBundled(t), "--from", old, "--env", "staging", "--only", "cert-manager,external-secrets")
	run.WantCode(0).WantOutput("v1.21.2 → v1.21.3")
	wantScenario(t, run, "a certificate lives through an upgrade", report.Passed, "")
	wantScenario(t, run, "a secret follows its store through an upgrade", report.Passed, "")
}
