package cli

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

func TestDiffSaysTheSameChangeOnce(t *testing.T) {
	dir := rt.New(t, fleet)
	rt.Commit(t, dir)
	runReading(t, "diff --from main "+dir, exitPassed, "nothing that reaches the environment changed")
	runReading(t, "diff "+dir, exitUsage, "--from needs")
	rt.Write(t, dir, rt.File("shared/a.yaml", rt.ConfigMap("default/a", "k: '```'"))+rt.File("shop/a.yaml", rt.ConfigMap("default/b", "k: v")))
	if out := runReading(t, "diff --from main "+dir, exitPassed, "ConfigMap/default/b (in production)"); strings.Count(out, "ConfigMap/default/a") != 1 {
		t.Errorf("got:\n%s", out)
	}
	runReading(t, "diff -o markdown --from main "+dir, exitPassed, "````diff\n! ConfigMap/default/a\n")
	runReading(t, "diff -o json --from main "+dir, exitPassed, `"path": "data.k"`, `"command": "diff"`)
}

func TestSinceFailsOnlyOnWhatTheChangeBrings(t *testing.T) {
	dir := rt.New(t, fleet+rt.File("shop/a.yaml", rt.ConfigMap("default/b", "k: 1")))
	rt.Commit(t, dir)
	rt.Write(t, dir, rt.File("shop/a.yaml", "# It moves down a line.\n", rt.ConfigMap("default/b", "k: 1")))
	runReading(t, "check "+dir, exitFailed)
	runReading(t, "check --since main "+dir, exitPassed, "that main has too (1)")
	rt.Write(t, dir, rt.File("shop/b.yaml", rt.ConfigMap("default/c", "k: 1")))
	runReading(t, "check --since main "+dir, exitFailed, "shop/b.yaml:2", "1 error")
	runReading(t, "diff --from main "+dir, exitFailed, "shop/b.yaml:2", "1 error")
}

func claimNamed(name string) string {
	return rt.Object("v1", "PersistentVolumeClaim", "default/"+name, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
}

func TestEachSourceHasItsOwnOldRevision(t *testing.T) {
	for branch, code := range map[string]int{"main": exitFailed, "release": exitNoVerdict} {
		top := rt.New(t, rt.File("fleet/bringup.yaml", "sources: [{url: 'https://git.example/infra', path: ../infra}]\n")+
			rt.File("fleet/clusters/test/a.yaml", strings.Replace(rt.Kustomization("db", ""), "name: flux-system}", "name: infra}", 1),
				rt.Object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/infra", "spec: {interval: 1m, url: 'https://git.example/infra', ref: {branch: "+branch+"}}"))+
			rt.File("infra/db/a.yaml", claimNamed("data")))
		rt.Commit(t, filepath.Join(top, "fleet"))
		rt.Commit(t, filepath.Join(top, "infra"))
		rt.Write(t, top, rt.File("infra/db/a.yaml", claimNamed("books")))
		t.Chdir(filepath.Join(top, "infra"))
		runReading(t, "diff ../fleet --from HEAD", code, map[int]string{exitFailed: "PersistentVolumeClaim/default/data", exitNoVerdict: "--from-source"}[code])
		runReading(t, "diff ../fleet --from HEAD --from-source .=main", exitFailed, "[state-removed]")
	}
}

func TestTheOldRevisionHasItsSubmodules(t *testing.T) {
	shared := rt.New(t, rt.File("a.yaml", claimNamed("data")))
	rt.Commit(t, shared)
	dir := rt.New(t, rt.File("clusters/test/a.yaml", rt.Kustomization("shared", ""), strings.Replace(rt.Kustomization("flux-system", ""), "./flux-system", "./clusters/test", 1),
		rt.Object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/flux-system", "spec: {interval: 1m, url: 'https://git.example/fleet', recurseSubmodules: true}")))
	rt.Commit(t, dir)
	if out, err := exec.CommandContext(t.Context(), "git", "-C", dir, "-c", "protocol.file.allow=always", "submodule", "add", shared, "shared").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	rt.Commit(t, dir)
	runReading(t, "diff --from main "+dir, exitPassed, "nothing that reaches the environment changed")
	rt.Write(t, dir, rt.File("shared/a.yaml", claimNamed("books")))
	runReading(t, "diff --from main "+dir, exitFailed, "[state-removed]")
}
