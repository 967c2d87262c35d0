// Package bench times bringup beside what a team would do without it.
package bench

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/embedded/programs"
	"github.com/bringup-dev/bringup/scripts/internal/edit"
	"github.com/bringup-dev/bringup/scripts/internal/sandbox"
)

//go:embed stock.sh
var stockRecipe string

// The ways that bring the bundled repository up. Stock does without bringup. The last three use the slow mirror.
const (
	Stock        = "stock"
	Kind         = "kind"
	Embedded     = "embedded"
	StockSlow    = "stock-slow"
	KindWarm     = "kind-warm"
	EmbeddedCold = "embedded-cold"
)

const slowMirror = sandbox.Address + ":" + sandbox.SlowMirrorPort

// Stage is a part of a run. bringup's stages may overlap.
type Stage struct {
	Name    string
	Seconds float64
}

// Run is one whole command, from nothing to the verdict and the clean-up.
type Run struct {
	Seconds float64
	Stages  []Stage
}

// Subject is the bundled repository, sound or broken.
type Subject struct {
	Checkout string
	Failing  bool
}

// Time runs one way once, and keeps its files in dir. A run that ends with the wrong verdict is an error.
func (s Subject) Time(ctx context.Context, way, dir string) (Run, error) {
	slow, empty := "BRINGUP_MIRROR=http://"+slowMirror, "BRINGUP_CACHE_DIR="+filepath.Join(dir, "cache")
	switch way {
	case Stock:
		return s.timeStock(ctx, dir, sandbox.Mirror)
	case StockSlow:
		return s.timeStock(ctx, dir, slowMirror)
	case Kind, Embedded:
		return s.timeTest(ctx, dir, way)
	case EmbeddedCold:
		return s.timeTest(ctx, dir, Embedded, slow, empty)
	case KindWarm:
		// All its runs share a cache, which one more run fills.
		warm := filepath.Join(dir, "..", KindWarm)
		shared := "BRINGUP_CACHE_DIR=" + filepath.Join(warm, "cache")
		if _, err := os.Stat(warm); err != nil {
			first, err := s.timeTest(ctx, warm, Kind, slow, shared)
			if err != nil {
				return Run{}, err
			}
			log.Printf("%s, filling the cache: %.1f s", way, first.Seconds)
		}
		return s.timeTest(ctx, dir, Kind, slow, shared)
	case Script, CheckCold, CheckWarm, Diff, Gate, GateAlone:
		return s.timeReleases(ctx, way, dir)
	}
	return s.timeGrowth(ctx, way, dir)
}

func (s Subject) timeTest(ctx context.Context, dir, provider string, env ...string) (Run, error) {
	if err := s.copy(ctx, dir); err != nil {
		return Run{}, err
	}
	cmd := exec.CommandContext(ctx, "bringup", "test", "--env", "production", "--provider", provider, "--report-dir", dir)
	cmd.Env = append(os.Environ(), env...)
	seconds, err := s.run(cmd, dir)
	if err != nil {
		return Run{}, err
	}
	text, err := os.ReadFile(filepath.Join(dir, "report.json"))
	if err != nil {
		return Run{}, err
	}
	var report Run
	err = json.Unmarshal(text, &report)
	return Run{seconds, report.Stages}, err
}

func (s Subject) timeStock(ctx context.Context, dir, mirror string) (Run, error) {
	embedded, err := programs.Locate()
	if err != nil {
		return Run{}, err
	}
	listener, err := net.Listen("tcp", sandbox.Address+":0")
	if err != nil {
		return Run{}, err
	}
	defer func() { _ = listener.Close() }()
	if err := errors.Join(s.copy(ctx, dir, testBranch(gitURL(listener), mirror)...), serveGit(listener, repository(dir))); err != nil {
		return Run{}, err
	}
	cmd := exec.CommandContext(ctx, "sh", "-c", stockRecipe)
	cmd.Env = append(os.Environ(), "WORK="+dir, "BRINGUP_MIRROR=http://"+mirror, "OPERATOR_MANIFEST="+filepath.Join(embedded.Manifests(), "flux-operator/install.yaml"))
	seconds, err := s.run(cmd, dir)
	if err != nil {
		return Run{}, err
	}
	marks, err := os.ReadFile(filepath.Join(dir, "stages"))
	if err != nil {
		return Run{}, err
	}
	stages, err := parseStages(string(marks), time.Now())
	return Run{seconds, stages}, err
}

func repository(dir string) string { return filepath.Join(dir, "repository") }

func (s Subject) copy(ctx context.Context, dir string, edits ...edit.Edit) error {
	if s.Failing {
		edits = append(edits, missingChart)
	}
	return copyRepository(ctx, s.Checkout, repository(dir), edits...)
}

func (s Subject) run(cmd *exec.Cmd, dir string) (seconds float64, err error) {
	output, err := os.Create(filepath.Join(dir, "output.log"))
	if err != nil {
		return 0, err
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = repository(dir), output, output
	// In a group of its own it gets one interrupt, and so cleans up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	start := time.Now()
	runErr := cmd.Run()
	seconds = time.Since(start).Seconds()
	want := 0
	if s.Failing {
		want = 1
	}
	if got := cmd.ProcessState.ExitCode(); got != want {
		err = errors.Join(fmt.Errorf("the exit code is %d, not %d: see %s", got, want, output.Name()), runErr)
	}
	return seconds, errors.Join(err, output.Close())
}

// parseStages reads lines of a Unix time and the name of the stage that began then.
func parseStages(marks string, end time.Time) ([]Stage, error) {
	var stages []Stage
	var starts []float64
	for line := range strings.Lines(marks) {
		stamp, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		start, err := strconv.ParseFloat(stamp, 64)
		if err != nil {
			return nil, err
		}
		stages, starts = append(stages, Stage{Name: name}), append(starts, start)
	}
	starts = append(starts, float64(end.UnixMilli())/1000)
	for i := range stages {
		stages[i].Seconds = starts[i+1] - starts[i]
	}
	return stages, nil
}
