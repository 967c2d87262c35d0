// Package bench times ways of bringing the bundled repository up from nothing.
package bench

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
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

// Stock is the name of the way that does without bringup. The other ways are bringup's providers.
const Stock = "stock"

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
	if way == Stock {
		return s.timeStock(ctx, dir)
	}
	if err := s.copy(ctx, dir); err != nil {
		return Run{}, err
	}
	seconds, err := s.run(exec.CommandContext(ctx, "bringup", "test", "--env", "production", "--provider", way, "--report-dir", dir), dir)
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

func (s Subject) timeStock(ctx context.Context, dir string) (Run, error) {
	embedded, err := programs.Locate()
	if err != nil {
		return Run{}, err
	}
	listener, err := net.Listen("tcp", sandbox.Address+":0")
	if err != nil {
		return Run{}, err
	}
	defer func() { _ = listener.Close() }()
	if err := errors.Join(s.copy(ctx, dir, testBranch(gitURL(listener))...), serveGit(listener, repository(dir))); err != nil {
		return Run{}, err
	}
	cmd := exec.CommandContext(ctx, "sh", "-c", stockRecipe)
	cmd.Env = append(os.Environ(), "WORK="+dir, "OPERATOR_MANIFEST="+filepath.Join(embedded.Manifests(), "flux-operator/install.yaml"))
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
