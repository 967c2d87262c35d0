// Package procgroup starts processes that cannot outlive bringup, even when it is killed.
package procgroup

import (
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// Group is a process group whose leader kills it when bringup's end of a pipe closes.
// The kernel closes that pipe however bringup ends, on Linux and macOS alike.
type Group struct {
	leader   *exec.Cmd
	lifeline io.Closer
	killed   sync.Once
}

// New starts an empty group.
func New() (*Group, error) {
	leader := exec.Command("/bin/sh", "-c", "trap '' INT TERM HUP; read -r _; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := leader.Start(); err != nil {
		return nil, err
	}
	return &Group{leader: leader, lifeline: lifeline}, nil
}

// Adopt makes a command that has not started join the group. It then gets no Ctrl-C from the terminal.
func (g *Group) Adopt(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	return cmd
}

// Kill ends every process of the group, and their children.
func (g *Group) Kill() {
	g.killed.Do(func() {
		_ = g.lifeline.Close()
		_ = g.leader.Wait() // It always dies by its own signal.
	})
}
