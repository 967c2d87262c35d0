package action

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const (
	actionFile   = "../../../action.yml"
	reusableFile = "../../../.github/workflows/bringup.yml"
)

type definition struct {
	Inputs      map[string]any
	Permissions any
	Runs        struct{ Steps []step }
	Jobs        map[string]struct{ Steps []step }
}

type step struct {
	ID, Run, Uses string
	With          map[string]any
}

func load(t *testing.T, file string) (definition, []step) {
	t.Helper()
	var d definition
	text, err := os.ReadFile(file)
	if err == nil {
		err = yaml.Unmarshal(text, &d)
	}
	if err != nil {
		t.Fatal(err)
	}
	steps := d.Runs.Steps
	for _, job := range d.Jobs {
		steps = append(steps, job.Steps...)
	}
	return d, steps
}

// passes runs a step's script as the runner does.
func passes(t *testing.T, file, id string, env ...string) bool {
	t.Helper()
	_, steps := load(t, file)
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", steps[slices.IndexFunc(steps, func(s step) bool { return s.ID == id })].Run)
	cmd.Env = append(os.Environ(), env...)
	return cmd.Run() == nil
}

func TestEveryStepIsSafeForAnUntrustedPullRequest(t *testing.T) {
	action, _ := load(t, actionFile)
	workflows, _ := filepath.Glob("../../../.github/workflows/*.yml")
	pinned := regexp.MustCompile(`^$|^\./|@[0-9a-f]{40}$`)
	for _, file := range append(workflows, actionFile) {
		d, steps := load(t, file)
		if d.Jobs != nil && d.Permissions == nil {
			t.Errorf("%s does not limit its permissions", file)
		}
		for _, s := range steps {
			if strings.Contains(s.Run, "${{") {
				t.Errorf("%s has an expression in a script: %s", file, s.Run)
			}
			if !pinned.MatchString(s.Uses) {
				t.Errorf("%s: %s is not pinned to a commit", file, s.Uses)
			}
			if strings.HasPrefix(s.Uses, "actions/checkout@") && s.With["persist-credentials"] != false {
				t.Errorf("%s leaves the token in a checkout", file)
			}
			for name := range s.With {
				if strings.HasPrefix(s.Uses, "./") && action.Inputs[name] == nil {
					t.Errorf("%s gives the action the unknown input %s", file, name)
				}
			}
		}
	}
}

func TestEveryInputIsRead(t *testing.T) {
	action, _ := load(t, actionFile)
	read := slices.Concat(append(slices.Collect(maps.Values(flagInputs)), []string{"command", "dir", "flags", "upload"})...)
	slices.Sort(read)
	if declared := slices.Sorted(maps.Keys(action.Inputs)); !slices.Equal(declared, slices.Compact(read)) {
		t.Errorf("action.yml declares %v, and the code reads %v", declared, read)
	}
}

func TestTheRequiredCheckPassesOnlyWhenEverythingPlannedDid(t *testing.T) {
	results := []string{"success", "failure", "cancelled", "skipped"}
	var passed []string
	for _, plan := range results {
		for _, count := range []string{"", "0", "10"} {
			for _, run := range results {
				if passes(t, reusableFile, "verdict", "PLAN="+plan, "COUNT="+count, "RUN="+run) {
					passed = append(passed, plan+" "+count+" "+run)
				}
			}
		}
	}
	if want := []string{"success 0 skipped", "success 10 success"}; !slices.Equal(passed, want) {
		t.Errorf("it passes on %q", passed)
	}
}

func TestTheWorkflowRefusesAGateWithNoBase(t *testing.T) {
	for env, want := range map[[2]string]bool{
		{"test", ""}: true, {"test", "abc"}: true, {"gate", "abc"}: true,
		{"gate", ""}: false, {"install", "abc"}: false, {"test:", ""}: false,
	} {
		if got := passes(t, reusableFile, "command", "COMMAND="+env[0], "BASE="+env[1]); got != want {
			t.Errorf("%q: passes is %v", env, got)
		}
	}
}

func TestTheCachedProgramFollowsItsSource(t *testing.T) {
	source, temp := t.TempDir(), t.TempDir()
	keyAfterWriting := func(name, content string) string {
		path, output := filepath.Join(source, name), filepath.Join(temp, "output")
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		passes(t, actionFile, "source", "GITHUB_ACTION_PATH="+source, "GITHUB_OUTPUT="+output, "GITHUB_PATH="+filepath.Join(temp, "path"))
		return readOutputs(output)["key"]
	}
	var first string
	for _, name := range []string{"go.mod", "go.sum", "cmd/main.go", "kustomize/a.yaml", "internal/a.go"} {
		first = keyAfterWriting(name, "one")
	}
	if afterDocs := keyAfterWriting("README.md", "one"); first == "" || afterDocs != first {
		t.Errorf("the key went from %q to %q with the same code", first, afterDocs)
	}
	if keyAfterWriting("internal/a.go", "two") == first {
		t.Error("other code has the same key")
	}
}
