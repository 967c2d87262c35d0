//go:build e2e

package tofu

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/embedded"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
)

// roles are what this binary can be, other than the tests. Each takes a folder.
var roles = map[string]func(dir string) error{"start-cluster": startCluster, "be-cluster": beCluster, "be-run": beRun}

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && roles[os.Args[1]] != nil {
		if err := roles[os.Args[1]](os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func exists(name ...string) bool {
	_, err := os.Stat(filepath.Join(name...))
	return !errors.Is(err, fs.ErrNotExist)
}

// startCluster leaves a cluster running, as a cloud would.
func startCluster(dir string) error {
	if err := os.WriteFile(filepath.Join(dir, "wanted"), nil, 0o600); err != nil {
		return err
	}
	holder := exec.Command(os.Args[0], "be-cluster", dir)
	holder.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	ready, err := holder.StdoutPipe()
	if err == nil {
		err = holder.Start()
	}
	if err == nil {
		_, err = ready.Read(make([]byte, 1))
	}
	return err
}

// beCluster runs one for as long as the file "wanted" exists.
func beCluster(dir string) error {
	provider, entry := &embedded.Provider{}, &ledger.Entry{Record: ledger.Record{Name: "local"}, Dir: dir}
	way, err := proxy.New(context.Background(), fetch.New(dir, config.Mirrors{}))
	if err != nil {
		return err
	}
	spec := cluster.Spec{Proxy: way, Progress: &clustertest.Notes{}}
	if _, err := provider.Preflight(context.Background(), spec); err != nil {
		return err
	}
	if _, err := provider.Create(context.Background(), entry, spec); err != nil {
		return err
	}
	fmt.Println("ready")
	for exists(dir, "wanted") {
		time.Sleep(50 * time.Millisecond)
	}
	return errors.Join(provider.Delete(context.Background(), entry), os.WriteFile(filepath.Join(dir, "stopped"), nil, 0o600))
}

// beRun applies a repository's module, with the ledger in BRINGUP_STATE_DIR.
func beRun(dir string) error {
	book, bookErr := ledger.Default()
	spec, specErr := specOf(dir, &clustertest.Notes{})
	spec.Settings.Cloud.TofuState = os.Getenv("BRINGUP_TOFU_STATE")
	entry, err := book.Begin("tofu", "staging", time.Hour)
	if err = errors.Join(bookErr, specErr, err); err == nil {
		_, err = quick.Create(context.Background(), entry, spec)
	}
	return err
}
