package supervisor

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"testing"
)

const workVariable = "SUPERVISED_WORK"

func TestMain(m *testing.M) {
	if work := os.Getenv(workVariable); work != "" {
		os.Exit(Run(func() int { return play(work) }))
	}
	os.Exit(m.Run())
}

func play(work string) int {
	if code, err := strconv.Atoi(work); err == nil {
		return code
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	switch work {
	case "panic":
		go panic("a bug")
	case "killed":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	_, _ = os.Stdout.WriteString("waiting\n")
	<-stop
	return 7
}

func command(t *testing.T, work string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), workVariable+"="+work)
	return cmd
}

func TestACrashIsNoVerdictAndOtherCodesStay(t *testing.T) {
	for work, want := range map[string]int{"0": 0, "1": 1, "2": 2, "3": 3, "panic": 3, "killed": 3} {
		cmd := command(t, work)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("%s: %s, want %d\n%s", work, cmd.ProcessState, want, out)
		}
	}
}

func TestTheChildGetsSignalsAndDiesWithItsSupervisor(t *testing.T) {
	for sent, want := range map[syscall.Signal]int{syscall.SIGTERM: 7, syscall.SIGKILL: -1} {
		cmd := command(t, "wait")
		out, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		_, _ = bufio.NewReader(out).ReadString('\n')
		_ = cmd.Process.Signal(sent)
		// The pipe stays open for as long as the child lives.
		_, _ = io.ReadAll(out)
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("%s: %s, want %d", sent, cmd.ProcessState, want)
		}
	}
}
