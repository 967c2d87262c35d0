package embedded

import (
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack is how late Linux may wake a process of the cluster.
const timerSlack = time.Millisecond

// startWithSlack starts a process that inherits timerSlack from this thread. Without it, the process is only slower.
func startWithSlack(cmd *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(timerSlack), 0, 0, 0)
	defer func() { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, 0, 0, 0, 0) }() // Zero brings the default back.
	return cmd.Start()
}
