package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/report"

	"github.com/bringup-dev/bringup/internal/change"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/fixturetest"
)

// revision joins one revision of several upgrade fixtures, which share no name, into a repository.
func revision(t *testing.T, name string, rows ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, row := range rows {
		found, _ := filepath.Glob(fixturetest.Path(t, "fixtures/upgrades/"+row+"-*/"+name))
		if len(found) != 1 {
			t.Fatalf("fixture %s has %d revisions named %s", row, len(found), name)
		}
		if err := os.CopyFS(dir, os.DirFS(found[0])); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := exec.Command("git", slices.Concat([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return string(out)
}

func commit(t *testing.T, dir string) {
	t.Helper()
	git(t, dir, "init", "--quiet", "--initial-branch=main")
	git(t, dir, "add", "--all")
	git(t, dir, "commit", "--quiet", "--message=Deploy")
}

// wantForeseen holds diff against a real gate: both must have the same errors, but for those of one rule.
func wantForeseen(t *testing.T, gate *fixturetest.Run, except string, args ...string) {
	t.Helper()
	diff, err := report.Read(strings.NewReader(fixturetest.Bringup(t, append([]string{"diff", "--output", "json"}, args...)...).Output()))
	if err != nil {
		t.Fatal(err)
	}
	errorsOf := func(r *report.Report) (list []string) {
		for _, f := range r.Findings {
			if f.Severity == finding.Error && f.Rule != except {
				list = append(list, f.Rule+" "+f.Object.String())
			}
		}
		return slices.Sorted(slices.Values(list))
	}
	if foreseen, seen := errorsOf(diff), errorsOf(&gate.Report); !slices.Equal(foreseen, seen) || !reflect.DeepEqual(diff.Change.Differences, gate.Report.Change.Differences) {
		t.Errorf("diff finds %q, and gate %q:\n%s", foreseen, seen, gate.Output())
	}
}

func TestGateFailsUpgradesThatAFreshInstallPasses(t *testing.T) {
	t.Parallel()
	rows := []string{"16", "17", "19", "20", "21"}
	args := []string{revision(t, "broken", rows...), "--env", "production", "--from", revision(t, "old", rows...)}
	run := fixturetest.Embedded(t, append([]string{"gate", skipCheck}, args...)...).WantCode(1)
	// Only a cluster evaluates an admission policy.
	wantForeseen(t, run, diagnose.Denied, args...)
	run.WantErrors([]fixturetest.Culprit{
		{Rule: change.StaleCRD, Object: release + "stale", Says: []string{"widgets.stale.example", "crds: CreateReplace"}},
		{Rule: diagnose.Denied, Object: release + "downgrade", Says: []string{"an older bundle must not replace a newer one"}},
		{Rule: diagnose.StoredVersion, Object: kustomization + "stored", Says: []string{"v1beta1", "stored/crd.yaml"}},
		{Rule: diagnose.ImmutableField, Object: release + "selector", Says: []string{"spec.selector"}},
		{Rule: change.StateDestroyed, Object: kustomization + "databases", Says: []string{"PersistentVolumeClaim/database/data", "prune: false"}},
	}...)
	run.WantOutput("chart stale (HelmRelease/flux-system/stale): 1.0.0 → 1.1.0", "CRD widgets.stored.example: v1beta1 → v1")
}

func TestGateFailsAVersionThatIsUsedAndNoLongerServed(t *testing.T) {
	t.Parallel()
	args := []string{revision(t, "broken", "18"), "--env", "production", "--from", revision(t, "old", "18")}
	fixturetest.Bringup(t, append([]string{"diff"}, args...)...).WantCode(1).WantOutput("[removed-api]")
	run := fixturetest.Embedded(t, append([]string{"gate", skipCheck}, args...)...).WantCode(1)
	run.WantErrors(fixturetest.Culprit{Rule: diagnose.MissingKind, Object: kustomization + "unserved-widgets", Says: []string{"serves Widget only as v1"}})
}

func TestGatePassesHarmlessTwinsAndTheirRollback(t *testing.T) {
	t.Parallel()
	rows := []string{"16", "17", "18", "19", "20", "21"}
	dir := revision(t, "old", rows...)
	fixturetest.Write(t, dir, "renamed/retired.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: retired}}")
	// In one commit with the bump of a chart from Git, this setting would race with it.
	fixturetest.Edit(t, dir, "clusters/production/stale.yaml", "  install:", "  upgrade: {crds: CreateReplace}\n  install:")
	commit(t, dir)
	git(t, dir, "rm", "--quiet", "-r", ".")
	if err := os.CopyFS(dir, os.DirFS(revision(t, "sound", rows...))); err != nil {
		t.Fatal(err)
	}
	status := git(t, dir, "status", "--porcelain")

	run := fixturetest.Embedded(t, "gate", dir, "--env", "production", "--from", "main", "--rollback").WantCode(0).WantOutput("rolling back")
	wantForeseen(t, run, "", dir, "--env", "production", "--from", "main")
	if !slices.ContainsFunc(run.Report.Findings, func(f finding.Finding) bool {
		return f.Rule == change.StateRemoved && f.Object.String() == "Namespace/retired"
	}) {
		t.Errorf("the deliberate removal is not listed:\n%s", run.Output())
	}
	if now := git(t, dir, "status", "--porcelain"); now != status {
		t.Errorf("the checkout changed from\n%s\nto\n%s", status, now)
	}
}

func TestGateNeedsNoClusterWhenNothingReachesTheEnvironment(t *testing.T) {
	t.Parallel()
	dir := revision(t, "old", "21")
	commit(t, dir)
	fixturetest.Write(t, dir, "README.md", "Only words.")
	user := fixturetest.NewUser(t)
	user.Env = []string{"DOCKER_HOST=unix:///nonexistent"}
	user.Run("gate", dir, "--env", "production", "--from", "main").WantCode(0).WantOutput("nothing that reaches the environment changed")
	user.WantNothingLeft()

	fixturetest.Edit(t, dir, "renamed/database.yaml", "1Gi", "2Gi")
	user.Run("gate", dir, "--env", "production", "--from", "main").WantCode(3).WantOutput("needs Docker")
}

func TestGateDoesNotBlameAChangeForABrokenOldRevision(t *testing.T) {
	t.Parallel()
	old, now := revision(t, "old", "21"), revision(t, "sound", "21")
	for _, dir := range []string{old, now} {
		fixturetest.Edit(t, dir, "clusters/production/renamed.yaml", "path: ./renamed", "path: ./gone")
	}
	run := fixturetest.Embedded(t, "gate", now, "--env", "production", "--from", old).WantCode(3)
	run.WantErrors().WantOutput("is itself broken", "In the old revision")
}

func TestGateTellsAShallowCloneHowToGetTheRef(t *testing.T) {
	t.Parallel()
	origin, clone := revision(t, "old", "21"), t.TempDir()
	commit(t, origin)
	git(t, origin, "tag", "deployed")
	git(t, origin, "commit", "--quiet", "--allow-empty", "--message=Later")
	git(t, clone, "clone", "--quiet", "--depth=1", "--no-tags", "file://"+origin, ".")
	fixturetest.Embedded(t, "gate", clone, "--env", "production", "--from", "deployed").WantCode(2).WantOutput("git fetch --unshallow")
}
