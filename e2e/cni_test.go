//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/report"
)

const (
	coldStartDrill = "Flux starts with no network, and installs it"
	repairDrill    = "Flux repairs a network that a commit broke"
	lostNodeDrill  = "A commit is applied with the leader's node stopped"
)

var fluxNeedsCNI = fixturetest.Culprit{
	Rule: diagnose.NoNetwork, Object: "FluxInstance/flux-system/flux",
	Says: []string{"flux/flux-instance.yaml", "source-controller", "kustomize/host-network"},
}

func ownCNI(t *testing.T, env string) *fixturetest.Run {
	t.Helper()
	return fixturetest.Bringup(t, "test", fixturetest.Path(t, "fixtures/own-cni"), "--env", env, "--provider", "kind", "--timeout", "10m")
}

func TestOwnCNIComesUpRepairsItselfAndOutlivesANode(t *testing.T) {
	run := ownCNI(t, "production").WantCode(0)
	for _, name := range []string{coldStartDrill, repairDrill, lostNodeDrill} {
		wantScenario(t, run, name, report.Passed, "")
	}
}

func TestOwnCNIThatFluxItselfWaitsFor(t *testing.T) {
	long(t)
	ownCNI(t, "flux-needs-cni").WantCode(1).WantErrors(fluxNeedsCNI)
}

func TestOwnCNIThatNeverRuns(t *testing.T) {
	long(t)
	ownCNI(t, "cni-never-runs").WantCode(1).WantErrors(fixturetest.Culprit{
		Rule: diagnose.NoNetwork, Object: "Kustomization/flux-system/cni", Says: []string{"cni/daemonset.yaml:", "never arrived", "tolerate"},
	})
}

func TestOwnCNIIsNotRepairedFromThePodNetwork(t *testing.T) {
	long(t)
	run := ownCNI(t, "pod-network").WantCode(1).WantErrors(fluxNeedsCNI)
	wantScenario(t, run, repairDrill, report.Failed, "the nodes are Ready")
}

func TestOwnCNIWithOneReplicaIsLostWithItsNode(t *testing.T) {
	long(t)
	run := ownCNI(t, "one-replica").WantCode(1).WantErrors()
	wantScenario(t, run, lostNodeDrill, report.Failed, "data.edition == 'second'")
}

// No controller could fetch or install this chart, since Flux itself needs the pod network.
func TestOwnCNIComesFromAChartBeforeFlux(t *testing.T) {
	long(t)
	dir := fixturetest.Copy(t, "fixtures/own-cni")
	for _, err := range []error{
		os.RemoveAll(filepath.Join(dir, "features")),
		os.MkdirAll(filepath.Join(dir, "chart/templates"), 0o755),
		os.Rename(filepath.Join(dir, "cni/agent.sh"), filepath.Join(dir, "chart/agent.sh")),
		os.Rename(filepath.Join(dir, "cni/daemonset.yaml"), filepath.Join(dir, "chart/templates/daemonset.yaml")),
		os.Remove(filepath.Join(dir, "cni/kustomization.yaml")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	repotest.Write(t, dir, repotest.File("bringup.yaml", "cni: none\nbeforeFlux: [{release: kube-system/pod-network}]\n")+
		repotest.File("chart/Chart.yaml", "{apiVersion: v2, name: pod-network, version: 1.0.0}\n")+
		repotest.File("chart/templates/agent.yaml", repotest.ConfigMap("pod-network", ` agent.sh: {{ .Files.Get "agent.sh" | toJson }} `))+
		repotest.File("cni/release.yaml", repotest.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "kube-system/pod-network",
			"spec: {interval: 1h, chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}}")))
	run := fixturetest.Bringup(t, "test", dir, "--env", "pod-network", "--provider", "kind", "--timeout", "10m").WantCode(0)
	if !run.Unit("HelmRelease/kube-system/pod-network").Ready {
		t.Errorf("Flux did not take the release over:\n%s", run.Output())
	}
}
