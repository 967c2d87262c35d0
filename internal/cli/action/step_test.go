package action

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report"
)

// ran is what the runner sees of a step.
type ran struct {
	args         []string
	code         int
	err          error
	log, summary string
	outputs      map[string]string
}

type fakeCLI func(reportDir string, stdout io.Writer) int

func runStep(t *testing.T, in inputs, cli fakeCLI) ran {
	t.Helper()
	temp := t.TempDir()
	text, _ := json.Marshal(in)
	env := map[string]string{
		InputsVariable: string(text), "RUNNER_TEMP": temp,
		"GITHUB_OUTPUT": filepath.Join(temp, "output"), "GITHUB_STEP_SUMMARY": filepath.Join(temp, "summary"),
	}
	var r ran
	var log strings.Builder
	r.code, r.err = Step{
		Getenv: func(name string) string { return env[name] },
		Log:    &log,
		CLI: func(_ context.Context, args []string, stdout, _ io.Writer) int {
			r.args = args
			reportDir := ""
			for _, arg := range args {
				if dir, ok := strings.CutPrefix(arg, "--report-dir="); ok {
					reportDir = dir
				}
			}
			return cli(reportDir, stdout)
		},
	}.Run(t.Context())
	summary, _ := os.ReadFile(env["GITHUB_STEP_SUMMARY"])
	r.log, r.summary, r.outputs = log.String(), string(summary), readOutputs(env["GITHUB_OUTPUT"])
	return r
}

func readOutputs(file string) map[string]string {
	text, _ := os.ReadFile(file)
	outputs := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		outputs[name] = value
	}
	return outputs
}

// commands are the lines of the log that the runner would act on.
func (r ran) commands() string {
	return regexp.MustCompile(`(?s)::stop-commands::(\w+)\n.*?\n::\w+::\n`).ReplaceAllString(r.log, "")
}

func sample(findings ...finding.Finding) *report.Report {
	r := &report.Report{Command: "test", Env: "production", Units: []report.Unit{{ID: "Kustomization/a/b", Ready: true}}, Findings: findings}
	r.Conclude(finding.Policy{})
	return r
}

var fault = finding.Finding{Rule: "unit-failed", Severity: finding.Error, File: "apps/release.yaml", Line: 7, Message: "no such chart"}

func reporting(t *testing.T, r *report.Report, code int) fakeCLI {
	return func(dir string, _ io.Writer) int {
		if err := report.WriteFiles(dir, r); err != nil {
			t.Error(err)
		}
		return code
	}
}

func printing(text string, code int) fakeCLI {
	return func(_ string, stdout io.Writer) int {
		fmt.Fprint(stdout, text)
		return code
	}
}

func TestAFailureIsAnnotatedAtItsPathInTheCheckout(t *testing.T) {
	checkout := t.TempDir()
	dir := filepath.Join(checkout, "fleet")
	if err := errors.Join(exec.Command("git", "init", "--quiet", checkout).Run(), os.Mkdir(dir, 0o755)); err != nil {
		t.Fatal(err)
	}
	r := runStep(t, inputs{"command": "test", "env": "production", "dir": dir}, reporting(t, sample(fault), 1))
	if r.code != 1 || r.err != nil || r.outputs["verdict"] != "fail" {
		t.Fatalf("got %+v", r)
	}
	if !regexp.MustCompile(`(?m)^::error .*file=fleet/apps/release.yaml,line=7\b.*no such chart`).MatchString(r.commands()) {
		t.Errorf("no annotation in:\n%s", r.log)
	}
	if !strings.Contains(r.summary, "no such chart") {
		t.Errorf("the summary lacks the cause:\n%s", r.summary)
	}
	if _, err := os.Stat(filepath.Join(r.outputs["report-dir"], "report.json")); err != nil {
		t.Error(err)
	}
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		cli     fakeCLI
		verdict string
		passes  bool
	}{
		"a pass":                       {reporting(t, sample(), 0), "pass", true},
		"a pass that left its cluster": {reporting(t, sample(), 3), "error", false},
		"bad usage":                    {printing("", 2), "error", false},
		"exit code 0 with no report":   {printing("Usage:", 0), "", false},
	} {
		r := runStep(t, inputs{"command": "test"}, c.cli)
		if r.outputs["verdict"] != c.verdict || (r.code == 0 && r.err == nil) != c.passes {
			t.Errorf("%s: got %+v", name, r)
		}
	}
}

func TestCheckGetsTheSameReports(t *testing.T) {
	var printed strings.Builder
	if err := report.WriteJSON(&printed, sample(fault)); err != nil {
		t.Fatal(err)
	}
	r := runStep(t, inputs{"command": "check", "dir": t.TempDir()}, printing(printed.String(), 1))
	if r.code != 1 || r.err != nil || !strings.Contains(r.commands(), "file=apps/release.yaml") || !strings.Contains(r.summary, "no such chart") {
		t.Errorf("got %+v", r)
	}
}

func TestPrintedTextIsNotAWorkflowCommand(t *testing.T) {
	const line = "::error::from a Pod's log"
	r := runStep(t, inputs{"command": "sweep"}, printing(line, 0))
	if !strings.Contains(r.log, line) || r.commands() != "" {
		t.Errorf("got:\n%s", r.log)
	}
}

func TestInputsBecomeOneArgumentEach(t *testing.T) {
	in := inputs{"command": "gate", "env": "a b; $(c)", "from": "--help", "dir": "-x", "flags": " --rollback\r\n\n--only=a b\n"}
	want := []string{"gate", "--env=a b; $(c)", "--from=--help", "--rollback", "--only=a b", "--report-dir=r", "--", "-x"}
	if got := in.args("--report-dir=r"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestBadInputsRunNothing(t *testing.T) {
	for want, in := range map[string]inputs{
		"check, comment, diff, gate, matrix, sweep, test, install": {"command": "tset"},
		`takes no input "from"`: {"command": "test", "from": "main"},
	} {
		r := runStep(t, in, printing("", 0))
		if r.args != nil || !errors.As(r.err, &config.UsageError{}) || !strings.Contains(r.err.Error(), want) {
			t.Errorf("%v: got %+v", in, r)
		}
	}
}

func TestMatrix(t *testing.T) {
	for printed, want := range map[string][2]string{
		"{\n \"include\": [{\"env\": \"a\"}]\n}\n": {`{"include":[{"env":"a"}]}`, "1"},
		`{"include":[]}`: {`{"include":[]}`, "0"},
		`{}`:             {},
		"Usage:":         {},
	} {
		r := runStep(t, inputs{"command": "matrix"}, printing(printed, 0))
		if got := [2]string{r.outputs["matrix"], r.outputs["count"]}; got != want || (r.err != nil) != (want[1] == "") {
			t.Errorf("%s: got %+v", printed, r)
		}
	}
}

func TestArtifactNamesAreValidAndDistinct(t *testing.T) {
	a := inputs{"command": "test", "env": "eu/prod", "dir": "a"}.artifactName("")
	b := inputs{"command": "test", "env": "eu/prod", "dir": "b"}.artifactName("")
	if a == b || !strings.HasPrefix(a, "bringup-test-eu-prod-") {
		t.Errorf("got %s and %s", a, b)
	}
}
