package tests

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/finding"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/report"
)

func TestLayoutsComeUp(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		dir, env, only string
		// last is the unit at the end of the layout's chain, and says is a part of the output.
		last, says string
		scenarios  int
	}{
		{"infra-only", "production", "", kustomization + "audit-configs", "needs the CRD", 1},
		{"two-repositories/fleet", "production", "", "Kustomization/shop/app", "served from the folder ../infra/components/broker", 1},
		{"classic", "production", "", kustomization + "apps", "Secret/web/password holds placeholders", 3},
		{"flat", "home", "", kustomization + "everything", "is supplied, and syncs setup/flux", 1},
		{"layered", "staging", "", kustomization + "automation", "marked Ready without being applied", 3},
		{"layered", "production", "security", kustomization + "security", "--only leaves them out", 2},
	} {
		t.Run(filepath.Join(tc.dir, tc.env), func(t *testing.T) {
			t.Parallel()
			run := fixturetest.Embedded(t, "test", fixturetest.Path(t, "fixtures/layouts/"+tc.dir), "--env", tc.env, "--only="+tc.only).WantCode(0).WantOutput(tc.says)
			passed := slices.DeleteFunc(run.Report.Scenarios, func(s report.Scenario) bool { return s.Status != report.Passed })
			// Some name a login that only a real cluster has.
			findings := slices.DeleteFunc(run.Report.Findings, func(f finding.Finding) bool { return f.Rule == check.MissingReference })
			if !run.Unit(tc.last).Ready || len(findings) > 0 || len(passed) != tc.scenarios {
				t.Errorf("want %s Ready, no finding and %d scenarios passed:\n%s", tc.last, tc.scenarios, run.Output())
			}
			if tc.only != "" && slices.ContainsFunc(run.Report.Units, func(u report.Unit) bool { return u.ID == kustomization+"apps" }) {
				t.Errorf("--only kept the apps:\n%s", run.Output())
			}
		})
	}
}

// The edit is in the second repository, so this also shows that the folder is served.
func TestATenantHasOnlyItsOwnRights(t *testing.T) {
	t.Parallel()
	dir := fixturetest.Copy(t, "fixtures/layouts/two-repositories")
	fixturetest.Write(t, dir, "infra/apps/shop/role.yaml", "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: more}}")
	fixturetest.Embedded(t, "test", filepath.Join(dir, "fleet"), "--env", "production", "--allow-source", filepath.Join(dir, "infra")).
		WantCode(1).WantOutput("system:serviceaccount:shop:flux")
}

func TestAFlatRepositoryFailsWithoutItsEarlyCRDs(t *testing.T) {
	t.Parallel()
	dir := fixturetest.Copy(t, "fixtures/layouts/flat")
	fixturetest.Edit(t, dir, "bringup.yaml", "beforeFlux:\n  - setup/crds\n", "")
	fixturetest.Embedded(t, "test", dir, "--env", "home").WantCode(1).
		WantErrors(fixturetest.Culprit{Rule: diagnose.MissingKind, Object: kustomization + "everything", Says: []string{"Queue"}})
}
