package embedded

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestOnlyTheClustersProcessesGetTimerSlack(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	slackOf := func(start func(*exec.Cmd) error) string {
		var out strings.Builder
		cmd := exec.Command("cat", "/proc/self/timerslack_ns")
		cmd.Stdout = &out
		if err := start(cmd); err != nil {
			t.Fatal(err)
		}
		if err := cmd.Wait(); err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(out.String())
	}
	usual := slackOf((*exec.Cmd).Start)
	if got := slackOf(startWithSlack); got != "1000000" {
		t.Errorf("a process of the cluster has a slack of %s ns", got)
	}
	if got := slackOf((*exec.Cmd).Start); got != usual {
		t.Errorf("the next process has a slack of %s ns, not %s", got, usual)
	}
}
