package tests

import (
	"slices"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/change"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

// The unit "far" can never come up, and has nothing to do with the others.
var threeUnits = rt.File("clusters/test/a.yaml", rt.Kustomization("spaces", "wait: true"), rt.Kustomization("shop", "dependsOn: [{name: spaces}]"), rt.Kustomization("far", "")) +
	rt.File("spaces/a.yaml", rt.Object("v1", "Namespace", "shop", "")) + rt.File("shop/a.yaml", rt.ConfigMap("shop/prices", "tea: '2'")) +
	rt.File("far/a.yaml", rt.ConfigMap("nowhere/moon", "")) +
	rt.File("features/a.feature", "Feature: A\nScenario: near\nThen the ConfigMap \"shop/prices\" exists\nScenario: far\nThen the ConfigMap \"nowhere/moon\" exists\n")

func TestOnlyWhatAChangeTouchesComesUp(t *testing.T) {
	t.Parallel()
	dir := rt.New(t, threeUnits)
	rt.Commit(t, dir)
	fixturetest.Edit(t, dir, "shop/a.yaml", "'2'", "'3'")
	for _, command := range [][]string{{"test", "--since", "main"}, {"gate", "--from", "main"}} {
		run := fixturetest.Embedded(t, append(command, dir)...).WantCode(0).WantOutput("data.tea", "2 scenarios passed, 1 skipped")
		if !slices.Equal(run.Report.Untouched, []string{kustomization + "far"}) || !run.Unit(kustomization+"spaces").Ready {
			t.Errorf("%v left out %v:\n%s", command, run.Report.Untouched, run.Output())
		}
	}
	fixturetest.Embedded(t, "test", dir, "--since", "main", "--all").WantCode(1).WantOutput("nowhere")
}

func operatorNamed(name string) string {
	return rt.File("clusters/test/a.yaml", rt.Kustomization("operator", "wait: true"), rt.Kustomization("things", "dependsOn: [{name: operator}]")) +
		rt.File("operator/a.yaml", rt.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/operator",
			"spec: {interval: 1m, releaseName: "+name+", chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}}")) +
		rt.File("chart/Chart.yaml", "{apiVersion: v2, name: operator, version: 1.0.0}\n") + rt.File("chart/templates/a.yaml", openCRD("hooks.example", "Thing", "things")) +
		rt.File("things/a.yaml", rt.Object("hooks.example/v1", "Thing", "a, namespace: default, finalizers: [hooks.example/never]", ""))
}

// The finalizer keeps the CRD, and so the uninstall, from ever ending.
func TestACertainLossEndsTheGate(t *testing.T) {
	t.Parallel()
	withSettings := func(name string) string {
		return rt.New(t, operatorNamed(name)+rt.File("clusters/test/b.yaml", rt.Kustomization("settings", ""))+
			rt.File("settings/a.yaml", rt.Object("v1", "ConfigMap", "settings, namespace: default", "immutable: true, data: {release: "+name+"}")))
	}
	args := []string{"gate", withSettings("second"), "--from", withSettings("first")}
	loss := fixturetest.Culprit{Rule: change.StateDestroyed, Object: "CustomResourceDefinition/things.hooks.example", Says: []string{"releaseName"}}
	early := fixturetest.Embedded(t, args...).WantCode(1).WantOutput("no cluster is made").
		WantErrors(loss, fixturetest.Culprit{Rule: diagnose.ImmutableField, Object: kustomization + "settings"})
	if strings.Contains(early.Output(), "creating the cluster") {
		t.Errorf("a cluster was made:\n%s", early.Output())
	}
	fixturetest.Embedded(t, append(args, skipCheck)...).WantCode(1).WantOutput("has begun to delete what it must keep", "error: "+kustomization+"settings [immutable-field]")
}

func TestAPreviewRefusesAnEditThatFluxWouldNotApply(t *testing.T) {
	t.Parallel()
	user, dir := fixturetest.NewPreviewer(t), rt.New(t, operatorNamed("first"))
	user.Run("preview", "up", dir, "--provider", "embedded").WantCode(0)
	fixturetest.Write(t, dir, "chart/templates/b.yaml", rt.ConfigMap("default/new", ""))
	user.Run("test", "--preview", "test").WantCode(1).WantErrors(fixturetest.Culprit{Rule: change.ChartNotUpgraded, Object: release + "operator"})
	fixturetest.Edit(t, dir, "chart/Chart.yaml", "1.0.0", "1.0.1")
	user.Run("preview", "sync", dir).WantCode(0)
}
