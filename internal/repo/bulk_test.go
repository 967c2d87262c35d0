package repo_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/bringup-dev/bringup/internal/repo"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

func TestAFileThatFluxNeverReadsCostsNoMemory(t *testing.T) {
	const size = 99 << 20
	dir := rt.New(t, rt.File("clusters/test/a.yaml", rt.Kustomization("a", ""))+rt.File("a/a.yaml", rt.ConfigMap("default/a", "k: v"))+rt.File("a/disk.iso", ""))
	if err := os.Truncate(filepath.Join(dir, "a/disk.iso"), size); err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	rt.Load(t, dir, "test")
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > size {
		t.Errorf("reading took %d MiB", (after.TotalAlloc-before.TotalAlloc)>>20)
	}
}

// deafFetcher is work that takes no notice of Ctrl-C, as kustomize takes none.
type deafFetcher struct {
	repo.Fetcher
	interrupt func()
	release   <-chan struct{}
}

func (f deafFetcher) Files(context.Context, repo.Remote) (*snapshot.Snapshot, error) {
	f.interrupt()
	<-f.release
	return nil, repo.ErrNotFetched
}

func TestCtrlCDoesNotWaitForABuild(t *testing.T) {
	dir := rt.New(t, rt.File("clusters/test/a.yaml", rt.Kustomization("a", ""))+rt.File("a/kustomization.yaml", "resources: [https://example.com/a.yaml]"))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := repo.Load(ctx, repo.Options{Dir: dir, Env: "test", Fetcher: deafFetcher{interrupt: interrupt, release: t.Context().Done()}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
