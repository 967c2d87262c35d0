package fixturetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/embedded/programs"

	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/source/cache"
)

// User is someone with their own state, temporary files and current folder.
type User struct {
	t *testing.T
	// State holds the ledger; Cache what was fetched; Temp is TMPDIR; Dir is where commands run.
	State, Cache, Temp, Dir string
	// Env is added to the environment of each command.
	Env []string
	// OwnGroup starts each command in a process group of its own, as a shell does.
	OwnGroup bool
	// Brief leaves out --verbose.
	Brief bool
}

// NewUser starts with nothing.
func NewUser(t *testing.T) *User {
	t.Helper()
	// The path of a socket must be short, and t.TempDir has the test's name in it.
	home, err := os.MkdirTemp("", "bu") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	built, err := programs.Locate()
	if err := errors.Join(err, built.Lend(filepath.Join(home, "cache"))); err != nil {
		t.Fatal(err)
	}
	return &User{t: t, State: filepath.Join(home, "state"), Cache: filepath.Join(home, "cache"), Temp: t.TempDir(), Dir: t.TempDir()}
}

// Run is one command.
type Run struct {
	Process *os.Process
	// The others are set by Wait. Report is empty if the command wrote none.
	Code      int
	Took      time.Duration
	Report    report.Report
	ReportDir string

	t      *testing.T
	cmd    *exec.Cmd
	began  time.Time
	ended  chan struct{}
	mu     sync.Mutex
	output bytes.Buffer
}

// Start runs bringup in the background. If the test ends first, it is interrupted.
func (u *User) Start(args ...string) *Run {
	u.t.Helper()
	self, err := os.Executable()
	if err != nil {
		u.t.Fatal(err)
	}
	if !u.Brief {
		args = append([]string{"--verbose"}, args...)
	}
	disagreements := filepath.Join(u.t.TempDir(), "disagreements")
	r := &Run{t: u.t, cmd: exec.Command(self, args...), began: time.Now(), ended: make(chan struct{}), ReportDir: filepath.Join(u.Dir, "out", "bringup")}
	r.cmd.Dir, r.cmd.Stdout, r.cmd.Stderr, r.cmd.WaitDelay = u.Dir, r, r, time.Second
	r.cmd.Env = slices.Concat(os.Environ(), []string{
		actAsBringup + "=1", "BRINGUP_STATE_DIR=" + u.State, "TMPDIR=" + u.Temp, "AWS_EC2_METADATA_DISABLED=true",
		cache.DirVariable + "=" + u.Cache, disagreementsVariable + "=" + disagreements,
	}, u.Env)
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: u.OwnGroup}
	if err := r.cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	r.Process = r.cmd.Process
	go func() {
		_ = r.cmd.Wait() // Wait reads the exit code.
		r.Took = time.Since(r.began)
		close(r.ended)
	}()
	u.t.Cleanup(func() {
		_ = r.Process.Signal(syscall.SIGTERM)
		<-r.ended
		if lines, err := os.ReadFile(disagreements); err == nil {
			u.t.Errorf("check and the cluster disagree:\n%s", lines)
		}
	})
	return r
}

// Run runs bringup to its end.
func (u *User) Run(args ...string) *Run {
	u.t.Helper()
	return u.Start(args...).Wait()
}

// Bringup runs one command as a new user, and checks that it leaves nothing behind.
func Bringup(t *testing.T, args ...string) *Run {
	t.Helper()
	user := NewUser(t)
	r := user.Run(args...)
	user.WantNothingLeft()
	return r
}

// Embedded is Bringup on the embedded provider.
func Embedded(t *testing.T, args ...string) *Run {
	t.Helper()
	return Bringup(t, append(args, "--provider", "embedded", "--timeout", "4m")...)
}

// WantNothingLeft fails if a cluster is still recorded, or a temporary file still there.
func (u *User) WantNothingLeft() {
	u.t.Helper()
	for _, dir := range []string{u.State, u.Temp} {
		if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) > 0 {
			u.t.Errorf("left behind: %v", left)
		}
	}
}

func (r *Run) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.Write(data)
}

// Output is all that the command has printed, on both streams.
func (r *Run) Output() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.String()
}

// Await returns once the command has printed a text.
func (r *Run) Await(text string) *Run {
	r.t.Helper()
	for !strings.Contains(r.Output(), text) {
		select {
		case <-r.ended:
			if !strings.Contains(r.Output(), text) {
				r.t.Fatalf("bringup ended without printing %q:\n%s", text, r.Output())
			}
		case <-time.After(10 * time.Millisecond):
		}
	}
	return r
}

// Wait returns once the command has ended.
func (r *Run) Wait() *Run {
	r.t.Helper()
	<-r.ended
	r.Code = r.cmd.ProcessState.ExitCode()
	if data, err := os.ReadFile(filepath.Join(r.ReportDir, "report.json")); err == nil {
		if err := json.Unmarshal(data, &r.Report); err != nil {
			r.t.Fatal(err)
		}
	}
	return r
}
