package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/cli/starter"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/source/cache"
)

func TestStagedJudgesWhatWillBeCommitted(t *testing.T) {
	dir := rt.New(t, fleet+rt.File("bringup.yaml", "version: 1\n"))
	rt.Commit(t, dir)
	add := func(args ...string) {
		if out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "add"}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	rt.Write(t, dir, rt.File("shop/kustomization.yaml", "resources: [new.yaml]\n")+rt.File("shop/new.yaml", rt.ConfigMap("default/new", "k: v")))
	add("shop/kustomization.yaml")
	runReading(t, "check "+dir, exitPassed)
	runReading(t, "check --staged "+dir, exitFailed, "shop/kustomization.yaml:1", "git add it")
	add("-N", "shop/new.yaml")
	runReading(t, "check --staged "+dir, exitFailed, "[missing-path]")
	add("shop/new.yaml")
	rt.Write(t, dir, rt.File("shop/new.yaml", "not: [yaml\n")+rt.File("bringup.yaml", "nonsense: 1\n"))
	runReading(t, "check --staged --since HEAD "+dir, exitPassed)
}

func TestQuietPrintsOnlyFindings(t *testing.T) {
	dir := rt.New(t, fleet)
	if out := runReading(t, "check --quiet "+dir, exitPassed); out != "" {
		t.Errorf("a pass printed %q", out)
	}
	rt.Write(t, dir, rt.File("shop/a.yaml", rt.ConfigMap("default/b", "k: 1")))
	if out := runReading(t, "check -q "+dir, exitFailed, "shop/a.yaml:2", "docs/rules.md#schema"); strings.Contains(out, "FAIL") {
		t.Errorf("got:\n%s", out)
	}
	runReading(t, "check --quiet --verbose "+dir, exitUsage)
}

func TestCodeQualityKeepsAFingerprintWhenALineMoves(t *testing.T) {
	var issues [2][]struct {
		Fingerprint, Severity string
		Location              struct{ Lines struct{ Begin int } }
	}
	for i, start := range []string{"", "# A comment.\n"} {
		dir := rt.New(t, fleet+rt.File("shop/a.yaml", start, rt.ConfigMap("default/b", "k: 1")))
		out := runReading(t, "check -o codequality "+dir, exitFailed, `"check_name":"schema"`, `"path":"shop/a.yaml"`)
		if err := json.Unmarshal([]byte(out), &issues[i]); err != nil {
			t.Fatal(err)
		}
	}
	if a, b := issues[0][0], issues[1][0]; a.Fingerprint != b.Fingerprint || a.Location == b.Location || a.Severity != "critical" {
		t.Errorf("got %+v and %+v", a, b)
	}
}

func TestCachePrunesOnlyItsOwn(t *testing.T) {
	dir := rt.New(t, rt.File("programs/mine/main.go", "package main\n"))
	t.Setenv(cache.DirVariable, dir)
	cache.New(dir, 1<<30).Put("key", make([]byte, 2<<20))
	runReading(t, "cache", exitPassed, "holds 2.0 MiB")
	runReading(t, "cache prune --older-than 1h", exitPassed, "2.0 MiB is left")
	runReading(t, "cache prune", exitPassed, "Removed 2.0 MiB")
	if _, err := os.Stat(filepath.Join(dir, "programs/mine/main.go")); err != nil {
		t.Error(err)
	}
}

func TestInitWritesAWorkspaceForDagger(t *testing.T) {
	dir := rt.New(t, fleet)
	runReading(t, "init --dagger --dry-run "+dir, exitPassed, starter.DaggerModule, "[env.production.modules.bringup.settings]")
	runReading(t, "init --dagger "+dir, exitPassed, "dagger.toml")
	runReading(t, "init --dagger "+dir, exitUsage, "already there")
	if own, _ := os.ReadFile("../../dagger.toml"); string(own) != string(starter.Dagger("dagger", []string{"production", "staging"})) {
		t.Errorf("the project's own dagger.toml is another:\n%s", own)
	}
}
