package tofu

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/config"
)

var (
	must = clustertest.Must
	says = clustertest.Says

	quick = Provider{patience: 20 * time.Second}
)

// trial is one run on a repository.
type trial struct {
	entry *ledger.Entry
	spec  cluster.Spec
	notes *clustertest.Notes
}

func specOf(dir string, progress cluster.Progress) (cluster.Spec, error) {
	file, err := config.Load(dir)
	if err != nil {
		return cluster.Spec{}, err
	}
	return cluster.Spec{Dir: dir, Settings: file.For("staging"), Progress: progress}, nil
}

func newTrial(t *testing.T, dir string) *trial {
	t.Helper()
	notes := &clustertest.Notes{}
	spec, err := specOf(dir, notes)
	must(t, err)
	return &trial{clustertest.Entry(t, "tofu"), spec, notes}
}

// withProgram puts one that does nothing on PATH.
func withProgram(t *testing.T, name string) {
	t.Helper()
	dir := clustertest.Files(t, map[string]string{name: "#!/bin/sh\n"})
	must(t, os.Chmod(filepath.Join(dir, name), 0o700))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func (tr *trial) workspace() *workspace {
	return newWorkspace(tr.entry, tr.spec.Settings.Tofu.Module, tr.notes)
}

func (tr *trial) delete() error {
	return quick.Delete(cluster.WithProgress(context.Background(), tr.notes), tr.entry)
}
