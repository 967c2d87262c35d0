package fixturetest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Beside is the same person in another terminal: the ledger is shared, and the files and processes can be told apart.
func (u *User) Beside(t *testing.T) *User {
	t.Helper()
	other := NewUser(t)
	other.State, other.Env, other.OwnGroup = u.State, u.Env, true
	return other
}

// Signal sends SIGINT to the whole group, as Ctrl-C does, and any other signal to bringup alone.
func (r *Run) Signal(signal syscall.Signal) *Run {
	r.t.Helper()
	target := r.Process.Pid
	if signal == syscall.SIGINT && r.cmd.SysProcAttr.Setpgid {
		target = -target
	}
	select {
	case <-r.ended:
		r.t.Logf("the run ended before the signal (%s)", signal)
	default:
		_ = syscall.Kill(target, signal) // It may end this very moment.
	}
	return r
}

// Traces lists the files and, on Linux, the processes that are there of the user's run with that cluster.
func (u *User) Traces(cluster string) []string {
	entry := filepath.Join(u.State, cluster)
	traces, _ := filepath.Glob(filepath.Join(u.Temp, "*"))
	inMemory, _ := filepath.Glob("/dev/shm/" + cluster + "-*")
	traces = append(traces, inMemory...)
	if _, err := os.Lstat(entry); err == nil {
		traces = append(traces, entry)
	}
	// A program stands where the command was given, or in the cluster's folder.
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		dir, _ := os.Readlink(filepath.Join(process, "cwd"))
		if strings.HasPrefix(dir, entry) || dir == u.Dir {
			args, _ := os.ReadFile(filepath.Join(process, "cmdline"))
			traces = append(traces, fmt.Sprintf("process %s: %.300s", filepath.Base(process), strings.ReplaceAll(string(args), "\x00", " ")))
		}
	}
	return traces
}

// WantNoTraces fails if a run has left anything.
func (u *User) WantNoTraces(cluster string) {
	u.t.Helper()
	if traces := u.Traces(cluster); len(traces) > 0 {
		u.t.Errorf("left behind: %s", strings.Join(traces, ", "))
	}
}

// Alive reports whether a process runs. One that has ended, and that no parent has waited for, does not.
func Alive(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil || process.Signal(syscall.Signal(0)) != nil {
		return false
	}
	stat, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "stat"))
	return !strings.Contains(string(stat), ") Z ")
}
