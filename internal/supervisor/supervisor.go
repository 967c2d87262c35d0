// Package supervisor keeps a crash from looking like bad usage. Go's runtime exits with 2 when a goroutine panics or
// memory runs out, and no program can change that from within. So the work is done in a child process.
package supervisor

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
)

const (
	// lifelineVariable gives the child a pipe that closes when its supervisor dies. With any other value, there is no supervisor.
	lifelineVariable = "BRINGUP_LIFELINE"
	// Off is for the environment of a process whose exit code nobody reads.
	Off = lifelineVariable + "=none"

	exitUsage, exitNoVerdict = 2, 3
	// childUsage is how the child says exitUsage.
	childUsage = 102
)

// Run has a child run work, and returns the exit code.
func Run(work func() int) int {
	lifeline, isChild := os.LookupEnv(lifelineVariable)
	if !isChild {
		code, err := supervise()
		if err != nil {
			fmt.Fprintln(os.Stderr, "bringup:", err)
			return exitNoVerdict
		}
		return code
	}
	_ = os.Unsetenv(lifelineVariable) // Only a bad name fails.
	descriptor, err := strconv.Atoi(lifeline)
	if err != nil {
		return work()
	}
	syscall.CloseOnExec(descriptor)
	go func() {
		_, _ = os.NewFile(uintptr(descriptor), "lifeline").Read(make([]byte, 1))
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}()
	if code := work(); code != exitUsage {
		return code
	}
	return childUsage
}

func supervise() (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	// The child inherits the end that is read under its own number, so the files that the shell has passed keep theirs.
	var pipe [2]int
	if err := syscall.Pipe(pipe[:]); err != nil {
		return 0, err
	}
	syscall.CloseOnExec(pipe[1])
	child := &exec.Cmd{Path: self, Args: os.Args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		Env: append(os.Environ(), lifelineVariable+"="+strconv.Itoa(pipe[0]))}
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	if err := child.Start(); err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			_ = child.Process.Signal(received) // It may have ended.
		}
	}()
	_ = child.Wait() // Its state says how it ended.
	switch code := child.ProcessState.ExitCode(); code {
	case childUsage:
		return exitUsage, nil
	case exitUsage, -1:
		return 0, fmt.Errorf("the run crashed (%s), so there is no verdict; 'bringup sweep' removes a cluster that it left", child.ProcessState)
	default:
		return code, nil
	}
}
