//go:build e2e

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/pins"
)

func TestAProgramBuiltFromACloneWorksWithoutIt(t *testing.T) {
	long(t)
	clone, bin := cloneProject(t), t.TempDir()
	t.Setenv("GOBIN", bin)
	runTool(t, clone, "go", "install", "./cmd/bringup")
	wantWorkingProgram(t, filepath.Join(bin, "bringup"), clone)
}

func TestAProgramFromTheArchiveWorks(t *testing.T) {
	long(t)
	if _, err := exec.LookPath("goreleaser"); err != nil {
		t.Skip("goreleaser is not on PATH")
	}
	clone, unpacked := cloneProject(t), t.TempDir()
	// One platform and no -trimpath, so that what Go has already compiled is used.
	fixturetest.Edit(t, clone, ".goreleaser.yaml", "[linux, darwin]", "["+runtime.GOOS+"]")
	fixturetest.Edit(t, clone, ".goreleaser.yaml", "[amd64, arm64]", "["+runtime.GOARCH+"]")
	fixturetest.Edit(t, clone, ".goreleaser.yaml", "[-trimpath]", "[]")
	runTool(t, clone, "goreleaser", "release", "--snapshot", "--clean")
	runTool(t, unpacked, "tar", "-xzf", filepath.Join(clone, "dist", "bringup_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz"))

	for _, name := range []string{"LICENSE", "completions/bringup.bash", "completions/bringup.zsh", "completions/bringup.fish"} {
		if info, err := os.Stat(filepath.Join(unpacked, name)); err != nil || info.Size() == 0 {
			t.Errorf("the archive lacks %s: %v", name, err)
		}
	}
	program := filepath.Join(unpacked, "bringup")
	if version := runTool(t, unpacked, program, "version"); !regexp.MustCompile(`^bringup +v\S+-SNAPSHOT-`).MatchString(version) {
		t.Errorf("it does not know its release:\n%s", version)
	}
	wantWorkingProgram(t, program, clone)
}

func cloneProject(t *testing.T) string {
	t.Helper()
	clone := t.TempDir()
	runTool(t, clone, "git", "clone", "--quiet", "file://"+fixturetest.Path(t, "."), ".")
	return clone
}

// wantWorkingProgram removes the source, then has the program pass a sound repository and fail its twin.
func wantWorkingProgram(t *testing.T, program, source string) {
	t.Helper()
	if err := os.RemoveAll(source); err != nil {
		t.Fatal(err)
	}
	t.Setenv("BRINGUP_STATE_DIR", fixturetest.NewUser(t).State)
	repository := fixturetest.Copy(t, "dagger/e2e/testdata/fleet")
	if version := runTool(t, repository, program, "version"); !strings.Contains(version, pins.Flux) {
		t.Errorf("it does not name the Flux that it pins:\n%s", version)
	}
	runTool(t, repository, program, "check")
	runTool(t, repository, program, "diff", "--from", fixturetest.Path(t, "dagger/e2e/testdata/fleet"))
	runTool(t, repository, program, "test", "--env", "blue", "--provider", "embedded")

	fixturetest.Edit(t, repository, "apps/blue/settings.yaml", "colour:", "not a key:")
	printed, err := exec.Command(program, "test", repository, "--env", "blue", "--provider", "embedded", "--report-dir", t.TempDir()).CombinedOutput()
	if exit := (*exec.ExitError)(nil); !errors.As(err, &exit) || exit.ExitCode() != 1 {
		t.Errorf("on the broken twin: %v\n%s", err, printed)
	}
}

func runTool(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, printed)
	}
	return string(printed)
}
