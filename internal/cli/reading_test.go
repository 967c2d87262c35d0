package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

// runReading runs a command line, and checks its exit code and that its output holds each text.
func runReading(t *testing.T, line string, code int, texts ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	got := Run(t.Context(), strings.Fields(line), &stdout, &stderr)
	if got != code {
		t.Errorf("%s: exit %d, want %d\n%s%s", line, got, code, &stdout, &stderr)
	}
	for _, text := range texts {
		if !strings.Contains(stdout.String()+stderr.String(), text) {
			t.Errorf("%s: no %q in\n%s%s", line, text, &stdout, &stderr)
		}
	}
	return stdout.String()
}

func TestEveryLayoutPassesCheckAndGraph(t *testing.T) {
	for dir, env := range map[string]string{"infra-only": "production", "two-repositories/fleet": "production", "classic": "production", "flat": "home", "layered": "staging", "../..": "production"} {
		dir = filepath.Join("../../fixtures/layouts", dir)
		// Some name a login that only a real cluster has.
		if out := runReading(t, "check -o json "+dir, exitPassed); strings.Count(out, `"rule"`) > strings.Count(out, `"rule": "missing-reference"`) {
			t.Errorf("%s has findings:\n%s", dir, out)
		}
		runReading(t, "graph --env "+env+" "+dir, exitPassed, "Kustomization/flux-system/")
	}
}

func TestReadingCommands(t *testing.T) {
	const paths = " ../../fixtures/check/missing-path"
	runReading(t, "check"+paths, exitFailed, "misspelt/kustomization.yaml:4", "(in broken)", `Did you mean "settings.yml"`)
	runReading(t, "check --path clusters/sound"+paths, exitPassed)
	runReading(t, "check --env sond"+paths, exitUsage, "broken, sound")
	runReading(t, "check -o xml"+paths, exitUsage, "text, json, sarif")
	runReading(t, "check no-such-folder", exitUsage, "no-such-folder")
	runReading(t, "check "+t.TempDir(), exitUsage, "--path")
	runReading(t, "graph"+paths, exitUsage, "broken, sound")
	runReading(t, "graph --env broken"+paths, exitFailed, "the graph lacks what Kustomization/flux-system/web applies")
	runReading(t, "graph ../../fixtures/layouts/infra-only", exitPassed, "Inferred order")
	runReading(t, "matrix"+paths, exitPassed, `{"include":[{"env":"broken"`)

	dir := rt.Copy(t, "../../fixtures/layouts/flat")
	rt.Write(t, dir, rt.File("features/a.feature", "Feature: A\nScenario: B\nThen the unit \"a\" flies\n"))
	runReading(t, "check "+dir, exitUsage, "features/a.feature:3")
}

func TestSARIF(t *testing.T) {
	dir := rt.New(t, rt.File("my fleet/clusters/test/a.yaml", rt.Kustomization("absent", ""), rt.Kustomization("gone", ""))+
		rt.File("my fleet/bringup.yaml", "waivers: [{rule: missing-path, object: '*/*/gone', reason: soon}]"))
	rt.Commit(t, dir)
	t.Chdir(filepath.Join(dir, "my fleet"))
	var log struct {
		Runs []struct {
			Results []struct {
				RuleID, Level string
				Locations     []struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine int }
					}
				}
				Suppressions []struct{ Justification string }
			}
		}
	}
	err := json.Unmarshal([]byte(runReading(t, "check -o sarif", exitFailed)), &log)
	want := "{[{[{missing-path error [{{{my%20fleet/clusters/test/a.yaml} {2}}}] []} {missing-path error [{{{my%20fleet/clusters/test/a.yaml} {4}}}] [{soon}]}]}]}"
	if got := fmt.Sprint(log); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestInitWritesWhatCheckAsksFor(t *testing.T) {
	outside := rt.New(t, rt.File("clusters/test/a.yaml", rt.Kustomization("a", "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"))+
		rt.File("a/a.yaml", rt.ConfigMap("default/a", `k: "${TOKEN}"`)))
	for dir, want := range map[string]string{
		outside: "A run supplies a Secret with placeholders",
		rt.Copy(t, "../../fixtures/layouts/infra-only"): "production: {}",
		rt.Copy(t, "../../fixtures/layouts/layered"):    "ROLE_ARN: bringup-placeholder",
	} {
		_ = os.Remove(filepath.Join(dir, "bringup.yaml"))
		if before := runReading(t, "init --dry-run "+dir, exitPassed, want); strings.Count(before, "$schema=") != 1 {
			t.Errorf("the file names no schema:\n%s", before)
		}
		runReading(t, "init "+dir, exitPassed)
		// Only a warning is left, about what a real cluster has to be given.
		if out := runReading(t, "check -o json "+dir, exitPassed); dir != outside && !strings.Contains(out, `"findings": []`) {
			t.Errorf("got:\n%s", out)
		}
		runReading(t, "init "+dir, exitUsage, "already there")
	}
}
