package tests

import (
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bringup-dev/bringup/internal/fixturetest"
)

// e2e/cleanup_test.go has every signal at every stage. Here the victims end early, so that they cost little.
func TestEndedRunsLeaveNothingAndALiveOneIsUnharmed(t *testing.T) {
	t.Parallel()
	user := fixturetest.NewPreviewer(t)
	flags := []string{fixturetest.Held(t), "--env", "staging", "--provider", "embedded"}
	test, up := append([]string{"test"}, flags...), append([]string{"preview", "up"}, flags...)
	live := user.Start(append(test, "--keep")...)
	liveCluster := live.Cluster()

	start := func(args ...string) (*fixturetest.User, *fixturetest.Run, string) {
		terminal := user.Beside(t)
		victim := terminal.Start(args...)
		cluster := victim.Cluster()
		if runtime.GOOS == "linux" {
			fixturetest.Until(t, "its control plane runs", func() bool {
				return slices.ContainsFunc(terminal.Traces(cluster), func(trace string) bool { return strings.Contains(trace, "/etcd ") })
			})
		}
		return terminal, victim, cluster
	}

	terminal, victim, cluster := start(test...)
	victim.Signal(syscall.SIGINT).Wait().WantCode(3)
	terminal.WantNoTraces(cluster)

	terminal, victim, cluster = start(test...)
	victim.Signal(syscall.SIGKILL).Wait()
	terminal.Run("sweep", "--dry-run").WantCode(0).WantOutput("would remove "+cluster, "kept "+liveCluster)
	terminal.Run("sweep").WantCode(0).WantOutput("removed "+cluster, "kept "+liveCluster)
	terminal.WantNoTraces(cluster)

	// A preview that is not up yet ends with its command, however that ends.
	terminal, victim, cluster = start(append(up, "--name", "abandoned")...)
	victim.Signal(syscall.SIGKILL).Wait()
	fixturetest.Until(t, "the abandoned preview is gone", func() bool { return len(terminal.Traces(cluster)) == 0 })

	terminal, victim, cluster = start(append(up, "--name", "killed")...)
	if pid := user.Previews()["killed"].PID; pid <= 0 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Fatalf("cannot kill the preview's process, %d", pid)
	}
	victim.Wait().WantCode(3).WantOutput("bringup sweep")
	terminal.Run("preview", "list").WantCode(0).WantOutput("lost: its process has ended")
	terminal.Run("preview", "sync", "--name", "killed").WantCode(3).WantOutput("the preview killed is lost")
	terminal.Run("preview", "down", "killed").WantCode(0)
	terminal.WantNoTraces(cluster)

	live.Await("running the scenarios")
	fixturetest.Release(t, user.Connect(liveCluster))
	// It passes, so --keep keeps nothing.
	live.Wait().WantCode(0)
	user.WantNoTraces(liveCluster)
	user.WantNothingLeft()
}
