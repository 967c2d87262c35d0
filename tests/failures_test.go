package tests

import (
	"testing"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/check/order"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/repo/repotest"
)

const (
	kustomization = "Kustomization/flux-system/"
	release       = "HelmRelease/flux-system/"
	// skipCheck has the cluster show a fault that check would find first.
	skipCheck = "--skip-check"
)

// The faults are independent, so one run must name them all and nothing else.
func TestEachFaultIsNamed(t *testing.T) {
	t.Parallel()
	run := fixturetest.Embedded(t, "test", fixturetest.Path(t, "fixtures/failures"), "--env", "all-broken", skipCheck).WantCode(1)
	run.WantErrors([]fixturetest.Culprit{
		{Rule: diagnose.MissingKind, Object: kustomization + "beside", Says: []string{"widgets/widget.yaml:2", release + "beside", "Kustomization of its own"}},
		{Rule: diagnose.MissingKind, Object: kustomization + "orphan-widgets", Says: []string{"Nothing that ran installs Widget.orphan.example"}},
		{Rule: order.OrderNotDeclared, Object: kustomization + "racing-widgets", Says: []string{"widgets.racing.example", release + "racing", "- name: racing-operator"}},
		{Rule: order.OrderNotAwaited, Object: kustomization + "hasty-widgets", Says: []string{"widgets.hasty.example", kustomization + "hasty-operator:\n  wait: true"}},
		{Rule: check.TwoOwners, Object: release + "shared", Says: []string{"widgets.shared.example"}},
		{Rule: repo.ChartRefusedValues, Object: release + "refused", Says: []string{"cannot both be set", "both/release.yaml:14", "spec.values.installCRDs"}},
		{Rule: diagnose.NoAddress, Object: kustomization + "load-balancer", Says: []string{"Service/default/gateway-proxy"}},
		{Rule: order.OrderNotDeclared, Object: kustomization + "tenant-app", Says: []string{"the namespace tenant", "- name: tenant"}},
		{Rule: order.OrderNotDeclared, Object: kustomization + "tenant-app", Says: []string{"ConfigMap/flux-system/tenant-settings"}},
	}...)
	if blocked := run.Unit(kustomization + "refused-widgets"); len(blocked.BlockedBy) == 0 || blocked.StartedAt != nil {
		t.Errorf("the dependent of a failed unit should be blocked and never start: %+v", blocked)
	}
	run.WantOutput("Blocked by the above")
}

func TestSoundTwinsPass(t *testing.T) {
	t.Parallel()
	run := fixturetest.Embedded(t, "test", fixturetest.Path(t, "fixtures/failures"), "--env", "all-sound").WantCode(0)
	if len(run.Report.Findings) > 0 {
		t.Errorf("findings in a sound repository: %+v", run.Report.Findings)
	}
	operator, widgets := run.Unit(release+"racing"), run.Unit(kustomization+"racing-widgets")
	if !operator.ReadyAt.Before(*widgets.StartedAt) {
		t.Errorf("the widgets started at %s, and their operator was Ready at %s", widgets.StartedAt, operator.ReadyAt)
	}
	run.WantOutput("containers did not run", "webhooks were not called", "Service/default/gateway-proxy was given an address")
}

func TestAWaivedFaultPassesAndAnotherClusterIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := fixturetest.Copy(t, "fixtures/failures")
	fixturetest.Edit(t, dir, "bringup.yaml", "version: 1\n", "version: 1\nwaivers: [{rule: "+repo.ChartRefusedValues+", reason: not today}]\n")
	fixturetest.Write(t, dir, "12-refused-values/broken/remote.yaml", repotest.Kustomization("workloads", "kubeConfig: {secretRef: {name: production}}")+
		repotest.Kustomization("settings", ""))
	fixturetest.Write(t, dir, "settings/settings.yaml", repotest.ConfigMap("default/settings", ""))
	run := fixturetest.Embedded(t, "test", dir, "--env", "12-broken").WantCode(0)
	run.WantOutput("not today", kustomization+"refused-widgets", "the cause is waived", "must not reach another cluster")
	if remote := run.Unit(kustomization + "workloads"); !remote.Suspended {
		t.Errorf("a unit for another cluster ran: %+v", remote)
	}
}

func TestAnEmptyEnvironmentGivesNoVerdict(t *testing.T) {
	t.Parallel()
	dir := repotest.New(t, repotest.File("bringup.yaml")+repotest.File("clusters/empty/a.yaml", "# Nothing yet.\n"))
	fixturetest.Embedded(t, "test", dir, "--env", "empty").WantCode(3).WantOutput("holds no object")
}

func TestALoweredOrderRuleHidesNoOtherFault(t *testing.T) {
	t.Parallel()
	dir := repotest.New(t, repotest.File("bringup.yaml", "rules: {order-not-declared: warning}\n")+
		repotest.File("clusters/production/a.yaml", repotest.Kustomization("spaces", ""), repotest.Kustomization("sound", ""), repotest.Kustomization("broken", ""))+
		repotest.File("spaces/a.yaml", repotest.Object("v1", "Namespace", "quay", ""))+
		repotest.File("sound/a.yaml", repotest.ConfigMap("quay/a", ""))+
		repotest.File("broken/a.yaml", repotest.ConfigMap("quay/b", ""), repotest.Object("harbour.example/v1", "Buoy", "quay/b", "")))
	fixturetest.Embedded(t, "test", dir).WantCode(1).WantOutput("lowered from error").
		WantErrors(fixturetest.Culprit{Rule: diagnose.MissingKind, Object: kustomization + "broken", Says: []string{"Buoy"}})
}

// The dependent also needs what the remote unit waits for, so the order runs through a unit that never reconciles.
func TestAUnitMayDependOnOneForAnotherCluster(t *testing.T) {
	t.Parallel()
	files := repotest.File("clusters/production/a.yaml",
		repotest.Kustomization("spaces", "wait: true"),
		repotest.Kustomization("spoke", "dependsOn: [{name: spaces}], kubeConfig: {secretRef: {name: spoke}}"),
		repotest.Kustomization("after", "dependsOn: [{name: spoke}]")) +
		repotest.File("spoke/a.yaml", repotest.ConfigMap("default/a", "")) +
		repotest.File("after/a.yaml", repotest.ConfigMap("quay/a", "")) +
		repotest.File("spaces/a.yaml", repotest.Object("v1", "Namespace", "quay", ""))
	sound := fixturetest.Embedded(t, "test", repotest.New(t, files)).WantCode(0)
	if after := sound.Unit(kustomization + "after"); !after.Ready || after.FailedAttempts > 0 {
		t.Errorf("the dependent should come up at its first attempt: %+v", after)
	}
	broken := fixturetest.Embedded(t, "test", repotest.New(t, files+repotest.Object("harbour.example/v1", "Buoy", "quay/b", ""))).WantCode(1).
		WantErrors(fixturetest.Culprit{Rule: diagnose.MissingKind, Object: kustomization + "spaces"})
	if after := broken.Unit(kustomization + "after"); len(after.BlockedBy) == 0 {
		t.Errorf("the dependent should be blocked: %+v", after)
	}
}
