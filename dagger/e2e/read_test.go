package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestCheckGraphAndMatrixReadTheWorkingTree(t *testing.T) {
	repository := newFleet(t)
	repository.setData(t, "blue", "colour: navy")
	s := connect(t, string(repository))

	text, err := s.call("check", args{"format": "json"})
	wantText(t, text, err, `"verdict": "pass"`)
	text, err = s.call("graph", args{"env": "blue", "format": "json"})
	wantText(t, text, err, "Kustomization/flux-system/apps")
	text, err = s.call("matrix", nil)
	wantText(t, text, err, "blue", "green")
	if text, err = s.call("matrix", args{"since": "main"}); err != nil || !strings.Contains(text, "blue") || strings.Contains(text, "green") {
		t.Errorf("with a change to blue alone: got %s, %v", text, err)
	}
}

func TestCheckFailsOnAFault(t *testing.T) {
	repository := string(newFleet(t))
	must(t, os.RemoveAll(filepath.Join(repository, "apps", "green")))
	_, err := connect(t, repository).call("check", nil)
	wantError(t, err, "clusters/green/apps.yaml")
}

func TestACallFromAnotherRepositoryReadsThatOne(t *testing.T) {
	repository := string(newFleet(t))
	for _, source := range [][]string{{"--source", "."}, nil} {
		text, log, err := commandLine(t, repository, append([]string{"-m", modulePath(t), "call", "matrix"}, source...)...)
		if err != nil || !strings.Contains(text, "blue") || strings.Contains(text, "production") {
			t.Errorf("%q: got %s, %v\n%s", source, text, err, tail(log))
		}
	}
}

func TestABadArgumentFailsWithTheChoices(t *testing.T) {
	s := connect(t, string(newFleet(t)))
	for name, c := range map[string]struct {
		function string
		with     args
		choices  []string
	}{
		"no environment":      {"test", nil, []string{"blue", "green"}},
		"empty environment":   {"test", args{"env": ""}, []string{"blue", "green"}},
		"unknown environment": {"test", args{"env": "red"}, []string{"blue", "green"}},
		"unknown provider":    {"test", args{"env": "blue", "provider": "k3d"}, []string{"kind", "embedded"}},
		"unknown version":     {"test", args{"env": "blue", "kubernetesVersion": "latest"}, []string{"1.36"}},
		"unknown ref":         {"gate", args{"env": "blue", "from": "mian"}, []string{"mian", "main"}},
		"no ref":              {"gate", args{"env": "blue"}, []string{"--from"}},
		"unknown since":       {"matrix", args{"since": "mian"}, []string{"mian", "main"}},
	} {
		t.Run(name, func(t *testing.T) {
			start := time.Now()
			_, err := s.call(c.function, c.with)
			wantError(t, err, c.choices...)
			t.Logf("refused in %s", time.Since(start).Round(100*time.Millisecond))
			if strings.Contains(err.Error(), "the repository failed") || strings.Contains(err.Error(), "no verdict") {
				t.Errorf("it is not reported as bad usage: %v", err)
			}
		})
	}
}

func TestDiffAndTheCheckOfDagger(t *testing.T) {
	repository := newFleet(t)
	repository.setData(t, "blue", "colour: navy")
	dir := string(repository)
	text, err := connect(t, dir).call("diff", args{"from": "main"})
	wantText(t, text, err, "navy")
	if _, log, err := commandLine(t, dir, "-m", modulePath(t), "check"); err != nil {
		t.Errorf("%v\n%s", err, tail(log))
	}
	must(t, os.RemoveAll(filepath.Join(dir, "apps", "green")))
	if _, log, err := commandLine(t, dir, "-m", modulePath(t), "check"); err == nil || !strings.Contains(log, "clusters/green/apps.yaml") {
		t.Errorf("with a fault: %v\n%s", err, tail(log))
	}
}

func TestTheModuleAsDaggerOneLoadsIt(t *testing.T) {
	dir, module := string(newFleet(t)), filepath.Join(modulePath(t), "dagger")
	for _, words := range [][]string{{"graph", "--environment", "blue"}, {"--default-environment", "blue", "graph"}} {
		if text, log, err := commandLine(t, dir, append([]string{"-m", module, "call"}, words...)...); err != nil || !strings.Contains(text, "apps") {
			t.Errorf("%q: got %s, %v\n%s", words, text, err, tail(log))
		}
	}
	if _, log, err := commandLine(t, dir, "-m", module, "call", "graph", "--env", "blue"); err == nil || !strings.Contains(log, "unknown flag: --env") {
		t.Errorf("a function has the argument env: %v\n%s", err, tail(log))
	}
}

func TestWhatGitIgnoresStaysOutUnlessItIsTracked(t *testing.T) {
	dir := string(newFleet(t))
	must(t, os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("settings.yaml\nlocal.feature\n"), 0o644))
	must(t, os.MkdirAll(filepath.Join(dir, "features"), 0o755))
	// bringup reads a feature file whether or not Git ignores it, and would refuse this one.
	must(t, os.WriteFile(filepath.Join(dir, "features", "local.feature"), []byte("Feature: F\n  @env:blue\n  Scenario: S\n    Then no such step\n"), 0o644))
	text, err := connect(t, dir).call("check", nil)
	wantText(t, text, err, "PASS")
}
