//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/source/cache"
)

// withoutGo is a user with an empty cache, and only git and a shell.
func withoutGo(t *testing.T) *fixturetest.User {
	t.Helper()
	user, bin := fixturetest.NewUser(t), t.TempDir()
	for _, name := range []string{"git", "sh"} {
		path, _ := exec.LookPath(name)
		if err := os.Symlink(path, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	user.Env, user.Brief = []string{cache.DirVariable + "=" + t.TempDir(), "PATH=" + bin}, true
	return user
}

func TestEmbeddedNeedsNoCompiler(t *testing.T) {
	user, dir := withoutGo(t), fixturetest.Copy(t, "dagger/e2e/testdata/fleet")
	test := []string{"test", dir, "--env", "blue", "--provider", "embedded"}
	if run := user.Run(test...).WantCode(0).WantOutput("pulling the programs"); strings.Contains(run.Output(), "Stand-ins") || strings.Contains(run.Output(), "is Ready") {
		t.Errorf("a pass says more than it needs to:\n%s", run.Output())
	}
	fixturetest.Edit(t, dir, "apps/blue/settings.yaml", "colour:", "not a key:")
	if run := user.Run(append(test, "--skip-check")...).WantCode(1); strings.Contains(run.Output(), "pulling the programs") {
		t.Errorf("it pulled them again:\n%s", run.Output())
	}
	user.Run(append(test, "--kubernetes-version", "1.35.99")...).WantCode(3).WantOutput("cannot be had")
}

// The branch must not choose the programs that run on the machine.
func TestProgramsNeverComeFromAMirrorOfTheRepository(t *testing.T) {
	user, dir := withoutGo(t), fixturetest.Copy(t, "dagger/e2e/testdata/fleet")
	fixturetest.Write(t, dir, "bringup.yaml", "mirrors: {registries: {'*': '"+os.Getenv("BRINGUP_MIRROR")+"'}}\n")
	user.Env = append(user.Env, "BRINGUP_MIRROR=", "HTTPS_PROXY=http://127.0.0.1:1")
	user.Run("test", dir, "--env", "blue", "--provider", "embedded").WantCode(3).WantOutput("needs Go on PATH")
}

func TestEmbeddedRunsAnotherKubernetes(t *testing.T) {
	if !strings.Contains(os.Getenv("LAB_ALSO"), "node-1.34") {
		t.Skip("it needs LAB_ALSO=node-1.34")
	}
	run := withoutGo(t).Run("test", copyBundled(t), "--env", "staging", "--provider", "embedded", "--kubernetes-version", "1.34.3").WantCode(0)
	if !strings.HasPrefix(run.Report.KubernetesVersion, "v1.34") {
		t.Errorf("it ran %s", run.Report.KubernetesVersion)
	}
}
