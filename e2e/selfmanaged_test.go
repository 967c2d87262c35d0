//go:build e2e

package e2e

import (
	"testing"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
)

func fluxByCharts(t *testing.T, dir string) *fixturetest.Run {
	t.Helper()
	return fixturetest.Bringup(t, "test", dir, "--env", "production", "--provider", "kind", "--timeout", "10m")
}

func TestFluxManagedByChartsUnderAPolicyOnSources(t *testing.T) {
	t.Parallel()
	fluxByCharts(t, fixturetest.Path(t, "fixtures/flux-by-charts")).WantCode(0).WantOutput("4 scenarios passed")
}

func TestFluxManagedByChartsWithASourceThatThePolicyRefuses(t *testing.T) {
	t.Parallel()
	dir := fixturetest.Copy(t, "fixtures/flux-by-charts")
	for _, name := range []string{"bringup.yaml", "tenants/shop.yaml"} {
		fixturetest.Edit(t, dir, name, "example.com/platform/shop", "example.com/stranger/shop")
	}
	fluxByCharts(t, dir).WantCode(1).WantErrors(fixturetest.Culprit{
		Rule: diagnose.Denied, Object: fluxKustomization + "tenants", Says: []string{"oci://registry.example.com/stranger/shop does not belong", "tenants/shop.yaml"},
	})
}
