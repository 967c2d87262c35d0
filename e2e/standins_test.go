//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/report"
)

const wrongClaims = `Feature: Wrong claims
  Scenario: another answer
    Then a request for "/" to the Service "default/shop" returns 200 with "closed" within 1s
  Scenario: another line
    Then the Deployment "default/shop" logs "the shop is closed" within 1s
  Scenario: no tests
    Then the tests of the HelmRelease "cert-manager/cert-manager" pass
`

// The scenarios that fail are the twins of the application steps. The repository itself must have no error.
func TestWhatOnlyProductionHasIsSupplied(t *testing.T) {
	dir := fixturetest.Copy(t, "fixtures/production-only")
	fixturetest.Write(t, dir, "features/wrong.feature", wrongClaims)
	run := fixturetest.Bringup(t, "test", dir, "--timeout", "10m").WantCode(1).WantErrors().
		WantOutput("2 scenarios passed, 3 failed", "signs with a CA", "answers with placeholders", "got a folder of the node")
	wantScenario(t, run, "it serves its uploads", report.Passed, "")
	wantScenario(t, run, "another answer", report.Failed, "lack the text")
	wantScenario(t, run, "another line", report.Failed, "has not logged")
	wantScenario(t, run, "no tests", report.Failed, "has no tests")
}

// Flux waits for none of the three, and check is kept from finding them first.
func TestAResourceThatReportsAFailureFailsTheRun(t *testing.T) {
	dir := fixturetest.Copy(t, "fixtures/production-only")
	fixturetest.Edit(t, dir, "shop/supplies.yaml", "name: letsencrypt", "name: lets-encrypt")
	fixturetest.Edit(t, dir, "shop/supplies.yaml", "name: vault", "name: safe")
	fixturetest.Edit(t, dir, "platform/gateway-class.yaml", "kind: EnvoyProxy, name: proxy", "kind: EnvoyProxy, name: proxies")
	fixturetest.Edit(t, dir, "clusters/production/units.yaml", "  wait: true\n  postBuild", "  postBuild")
	fixturetest.Write(t, dir, "shop/release.yaml", "")
	run := fixturetest.Bringup(t, "test", dir, "--timeout", "10m", "--skip-check").WantCode(1).WantErrors(
		fixturetest.Culprit{Rule: diagnose.NotHealthy, Object: "Kustomization/flux-system/shop", Says: []string{"ClusterIssuer/lets-encrypt, which does not exist", "shop/supplies.yaml:7"}},
		fixturetest.Culprit{Rule: diagnose.NotHealthy, Object: "Kustomization/flux-system/shop", Says: []string{"ClusterSecretStore/safe, which does not exist"}},
		fixturetest.Culprit{Rule: diagnose.NotHealthy, Object: "Kustomization/flux-system/platform", Says: []string{"EnvoyProxy/envoy-gateway/proxies", "Accepted is False"}},
	)
	for _, stage := range run.Report.Stages {
		if strings.HasPrefix(stage.Name, "running the scenarios") {
			t.Logf("the verdict came %s after the last unit was Ready", stage.StartedAt.Sub(*run.Unit("Kustomization/flux-system/shop").ReadyAt).Round(time.Second))
		}
	}
}
