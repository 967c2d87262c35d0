package tests

import (
	"path/filepath"
	"testing"

	"github.com/bringup-dev/bringup/internal/check/order"

	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/repo"
)

// beforeFlux tests a copy of fixtures/before-flux, with its charts on a mirror.
func beforeFlux(t *testing.T, dir, env string) *fixturetest.Run {
	t.Helper()
	mirror := fixturetest.NewMirror(t)
	mirror.AddChart(filepath.Join(dir, "charts/broker"))
	mirror.AddChart(filepath.Join(dir, "charts/monitor"))
	return fixturetest.Embedded(t, "test", dir, "--env", env, "--mirror", mirror.URL, "--chart-mirror", mirror.URL)
}

func TestChartsComeBeforeFluxWholeOrAsTheirCRDs(t *testing.T) {
	t.Parallel()
	// The stand-ins start early too, if there is one to supply.
	dir := fixturetest.Copy(t, "fixtures/before-flux")
	fixturetest.Edit(t, dir, "cluster/broker.yaml", "apiVersion: helm.toolkit", "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: queue, namespace: default}, "+
		"spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}\n---\napiVersion: helm.toolkit")
	run := beforeFlux(t, dir, "production").WantCode(0)
	run.WantOutput("StorageClass/fast is supplied", "the CRDs of the chart of HelmRelease/flux-system/monitor, version 1.0.0", "5 scenarios passed")
}

func TestTheSameRepositoryFailsWithoutItsEarlyCharts(t *testing.T) {
	t.Parallel()
	beforeFlux(t, fixturetest.Path(t, "fixtures/before-flux"), "forgotten").WantCode(1).WantOutput(order.OrderNotDeclared)
}

func TestAnEarlyChartThatDoesNotExistIsItsReleasesFault(t *testing.T) {
	t.Parallel()
	dir := fixturetest.Copy(t, "fixtures/before-flux")
	fixturetest.Edit(t, dir, "cluster/broker.yaml", "version: 2.x", "version: 3.x")
	beforeFlux(t, dir, "production").WantCode(1).
		WantErrors(fixturetest.Culprit{Rule: repo.ChartNotFound, Object: release + "broker", Says: []string{"broker 3.x", "cluster/broker.yaml"}})
}

func TestAnUpgradeGetsANewEarlyChartAndNewValuesOfItsInstance(t *testing.T) {
	t.Parallel()
	mirror := fixturetest.NewMirror(t)
	mirror.AddChart(fixturetest.Path(t, "fixtures/before-flux/charts/monitor"))
	dir := fixturetest.Copy(t, "fixtures/flux-by-charts")
	fixturetest.Edit(t, dir, "bringup.yaml", "sources:", "beforeFlux:\n  - {chart: oci://registry.example.com/charts/monitor, only: crds}\nsources:")
	fixturetest.Write(t, dir, "shop/probe.yaml", "{apiVersion: example.com/v1, kind: Probe, metadata: {name: shop}}")
	fixturetest.Edit(t, dir, "flux/flux-instance.yaml", "      sync:", "      cluster: {networkPolicy: false}\n      sync:")
	fixturetest.Edit(t, dir, "features/takeover.feature", "== 'flux-instance'",
		"== 'flux-instance' && !spec.cluster.networkPolicy")
	fixturetest.Embedded(t, "gate", dir, "--env", "production", "--from", fixturetest.Path(t, "fixtures/flux-by-charts"), "--mirror", mirror.URL).WantCode(0)
}
