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
	Jobs        map[string]struct {
		Permissions any
		Steps       []step
	}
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
		for name, job := range d.Jobs {
			readsBranch := slices.ContainsFunc(job.Steps, func(s step) bool {
				return strings.HasPrefix(s.Uses, "actions/checkout@") && s.With["path"] != "bringup"
			})
			if d.Permissions == nil && job.Permissions == nil && (name != "comment" || readsBranch) {
				t.Errorf("%s does not limit the permissions of %s", file, name)
			}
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
	read := slices.Concat(append(slices.Collect(maps.Values(flagInputs)), []string{"command", "dir", "flags", "upload", "group", "result"})...)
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

func TestTheWorkflowRefusesPullRequestTarget(t *testing.T) {
	if passes(t, reusableFile, "command", "COMMAND=test", "BASE=abc", "GITHUB_EVENT_NAME=pull_request_target") {
		t.Error("it would test the base")
	}
}

func TestLoginsBecomePrivateFiles(t *testing.T) {
	temp := t.TempDir()
	passes(t, reusableFile, "logins", "RUNNER_TEMP="+temp, "GITHUB_ENV="+temp+"/env", "DOCKER_LOGINS={'$a'}", "NETRC_LOGINS=")
	set := readOutputs(temp + "/env")
	file := filepath.Join(set["DOCKER_CONFIG"], "config.json")
	text, _ := os.ReadFile(file)
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 || string(text) != "{'$a'}\n" || len(set) != 1 {
		t.Errorf("got %v, %q, %v", set, text, err)
	}
}

func TestAReleasesArchiveIsUsedOnlyForItsOwnCommitAndDigest(t *testing.T) {
	server := t.TempDir()
	const publish = `git init -q owner/bringup && cd owner/bringup && git config user.name test && git config user.email test@example.com
git commit -q --allow-empty -m one && git tag -a -m release v1.2.3 && git commit -q --allow-empty -m two && git tag v1.2.4 && git commit -q --allow-empty -m three
mkdir -p releases/download/v1.2.3 && cd releases/download/v1.2.3 && echo released >bringup && tar -czf bringup_linux_amd64.tar.gz bringup
shasum -a 256 *.gz >checksums.txt && cp -r . ../v1.2.4 && echo >>../v1.2.4/bringup_linux_amd64.tar.gz && git rev-parse HEAD~2 HEAD`
	cmd := exec.Command("sh", "-ec", publish)
	cmd.Dir = server
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	commits := strings.Fields(string(out))
	for ref, want := range map[string]bool{"v1.2.3": true, commits[0]: true, commits[1]: false, "main": false, "v1.2.4": false} {
		temp := t.TempDir()
		cmd := exec.Command("sh", "../../../scripts/action-install", "release")
		cmd.Env = append(os.Environ(), "RUNNER_OS=Linux", "RUNNER_ARCH=X64", "RUNNER_TEMP="+temp, "GITHUB_ACTION_PATH="+temp,
			"GITHUB_SERVER_URL=file://"+server, "ACTION_REPOSITORY=owner/bringup", "ACTION_REF="+ref)
		out, err := cmd.CombinedOutput()
		if got, _ := os.ReadFile(filepath.Join(temp, "bringup-bin", "bringup")); (err == nil) != want || (string(got) == "released\n") != want {
			t.Errorf("%s: got %q, %v\n%s", ref, got, err, out)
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
