package repo_test

import (
	"strings"
	"testing"

	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

func TestBuildRoomCountsTheWholeSourceForEachKustomization(t *testing.T) {
	const mebibyte = 1 << 20
	local := rt.File("clusters/prod/units.yaml", rt.Kustomization("a", ""), rt.Kustomization("b", "")) +
		rt.File("a/a.yaml", rt.ConfigMap("a", "")) + rt.File("b/b.yaml", rt.ConfigMap("b", ""))
	large := strings.Repeat("text\n", mebibyte/5)
	remote := rt.File("clusters/prod/remote.yaml",
		rt.Object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/other", "spec: {interval: 1m, url: https://git.example.com/other}"),
		strings.Replace(rt.Kustomization("c", ""), "name: flux-system}", "name: other}", 1))
	for name, tc := range map[string]struct {
		archive   string
		mebibytes uint64
	}{
		"small files":                    {local, 0},
		"a large file, thrice with root": {local + rt.File("notes.txt", large), 3},
		"a file that Flux leaves out":    {local + rt.File("photo.png", large), 0},
		"a source that is not local":     {local + remote, 256},
	} {
		r, _ := rt.Load(t, rt.New(t, tc.archive), "prod")
		if got := r.BuildRoom(); got == 0 || got/mebibyte != tc.mebibytes {
			t.Errorf("%s: got %d bytes, want just over %d MiB", name, got, tc.mebibytes)
		}
	}
}
