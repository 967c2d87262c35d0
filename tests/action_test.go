package tests

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/cli/action"
	"github.com/bringup-dev/bringup/internal/fixturetest"
)

// runAction runs the action's step as the runner does, and returns its outputs and its job summary as one text.
func runAction(t *testing.T, inputs map[string]string) (*fixturetest.Run, string) {
	t.Helper()
	text, _ := json.Marshal(inputs)
	user, published := fixturetest.NewUser(t), filepath.Join(t.TempDir(), "published")
	user.Env = []string{
		action.InputsVariable + "=" + string(text), "RUNNER_TEMP=" + t.TempDir(),
		"GITHUB_OUTPUT=" + published, "GITHUB_STEP_SUMMARY=" + published,
	}
	run := user.Run("action")
	user.WantNothingLeft()
	text, _ = os.ReadFile(published)
	return run, string(text)
}

func TestTheActionPlansAndTestsAPullRequest(t *testing.T) {
	dir := fixturetest.Copy(t, "dagger/e2e/testdata/fleet")
	for _, words := range []string{"init", "add .", "-c user.name=test -c user.email=test@example.com commit --message=Start"} {
		if err := exec.Command("git", append([]string{"-C", dir}, strings.Fields(words)...)...).Run(); err != nil {
			t.Fatal(err)
		}
	}
	step := func(inputs map[string]string, code int, wants ...string) *fixturetest.Run {
		t.Helper()
		inputs["dir"] = dir
		run, published := runAction(t, inputs)
		run.WantCode(code)
		for _, want := range wants {
			if !strings.Contains(published, want) {
				t.Errorf("%v published no %q:\n%s", inputs, want, published)
			}
		}
		return run
	}
	step(map[string]string{"command": "matrix", "since": "HEAD"}, 0, "count=0\n")
	step(map[string]string{"command": "check"}, 0, "verdict=pass\n")

	fixturetest.Edit(t, dir, "apps/blue/settings.yaml", "colour:", "not a key:")
	step(map[string]string{"command": "matrix", "since": "HEAD"}, 0, "count=1\n", `matrix={"include":[{"env":"blue"`)
	step(map[string]string{"command": "gate", "env": "green", "from": "HEAD", "provider": "embedded"}, 0, "verdict=pass\n")
	step(map[string]string{"command": "test", "env": "blue", "provider": "embedded"}, 1, "verdict=fail\n", "not a key").
		WantOutput("\n::error ", ",file=apps/blue/settings.yaml,line=")
}
