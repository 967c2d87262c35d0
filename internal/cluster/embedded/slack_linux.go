package embedded

import (
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/bringup-dev/bringup/internal/cluster"
)

// startWithSlack starts a process that inherits cluster.TimerSlack from this thread. Without it, the process is only slower.
func startWithSlack(cmd *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(cluster.TimerSlack), 0, 0, 0)
	defer func() { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, 0, 0, 0, 0) }() // Zero brings the default back.
	return cmd.Start()
}
