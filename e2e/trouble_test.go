//go:build e2e && linux

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/bringup-dev/bringup/internal/fixturetest"
)

func startSound(t *testing.T, user *fixturetest.User, provider string) *fixturetest.Run {
	t.Helper()
	return user.Start("test", fixturetest.Path(t, "fixtures/failures"), "--env", "03-sound", "--provider", provider, "--timeout", "10m")
}

// program finds one that a run has started.
func program(t *testing.T, run *fixturetest.Run, name string) int {
	t.Helper()
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		status, _ := os.ReadFile(process + "/status")
		command, _ := os.ReadFile(process + "/cmdline")
		if bytes.Contains(status, fmt.Appendf(nil, "PPid:\t%d\n", run.Process.Pid)) && bytes.Contains(command, []byte(name+"\x00")) {
			pid, _ := strconv.Atoi(filepath.Base(process))
			return pid
		}
	}
	t.Fatalf("the run has no %s:\n%s", name, run.Output())
	return 0
}

func TestFourRunsAtOncePass(t *testing.T) {
	long(t)
	user := fixturetest.NewUser(t)
	var runs []*fixturetest.Run
	for range 4 {
		runs = append(runs, startSound(t, user, "embedded"))
	}
	for _, run := range runs {
		run.Wait().WantCode(0)
	}
	user.WantNothingLeft()
}

func TestADeadControllerGivesNoVerdict(t *testing.T) {
	t.Parallel()
	user := fixturetest.NewUser(t)
	run := startSound(t, user, "embedded").Await("flux-system started")
	if err := syscall.Kill(program(t, run, "kustomize-controller"), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	run.Wait().WantCode(3).WantErrors().WantOutput("kustomize-controller ended")
	user.WantNothingLeft()
}

func TestAFullDiskGivesNoVerdict(t *testing.T) {
	t.Parallel()
	user := fixturetest.NewUser(t)
	if err := os.MkdirAll(user.State, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mount("tmpfs", user.State, "tmpfs", 0, "size=400m"); err != nil {
		t.Skip("a small disk needs the right to mount:", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(user.State, syscall.MNT_DETACH) })
	run := startSound(t, user, "embedded").Await("installing Flux")
	filler, err := os.Create(filepath.Join(user.State, "filler"))
	for err == nil {
		_, err = filler.Write(make([]byte, 1<<20))
	}
	defer filler.Close()
	run.Wait().WantCode(3).WantErrors().WantOutput("no space left on device")
}

// The restart also drops every watch.
func TestARestartedAPIServerGivesAPassOrNoVerdict(t *testing.T) {
	long(t)
	for _, unit := range []string{fluxKustomization + "flux-system", "HelmRelease/flux-system/racing"} {
		t.Run(unit, func(t *testing.T) { restartAPIServerUnder(t, unit) })
	}
}

func restartAPIServerUnder(t *testing.T, unit string) {
	user := fixturetest.NewUser(t)
	run := startSound(t, user, "kind").Await(unit + " started")
	node := run.Cluster() + "-control-plane"
	out, err := exec.Command("docker", "exec", node, "sh", "-c", "crictl stop --timeout 0 $(crictl ps --quiet --name kube-apiserver)").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if run.Wait().WantErrors(); run.Code != 0 && run.Code != 3 || strings.Contains(run.Report.Error, "raise --timeout") {
		t.Errorf("exit code %d:\n%s", run.Code, run.Output())
	}
	t.Logf("exit code %d: %s", run.Code, run.Report.Error)
	user.WantNothingLeft()
}

// Now and then the operator starts before kube-proxy has written its rules. Here it always does.
func TestALateKubeProxyDoesNotStallTheOperator(t *testing.T) {
	long(t)
	user := fixturetest.NewUser(t)
	run := user.Start("test", fixturetest.Path(t, "."), "--env", "production", "--provider", "kind")
	node := run.Cluster() + "-control-plane"
	fixturetest.Until(t, "the control plane starts", func() bool {
		out, _ := exec.Command("docker", "top", node).Output()
		return bytes.Contains(out, []byte("kube-apiserver"))
	})
	const holdProxy = `until proxy=$(pgrep -x kube-proxy); do sleep 0.02; done; kill -STOP "$proxy"
until pgrep -x flux-operator; do sleep 0.1; done; sleep 2; iptables-save --counters; kill -CONT "$proxy"`
	rules, err := exec.Command("docker", "exec", node, "timeout", "120", "sh", "-c", holdProxy).CombinedOutput()
	if err != nil || bytes.Contains(rules, []byte("KUBE-SVC")) {
		t.Fatalf("kube-proxy was not held back in time: %v: %s", err, rules)
	}
	// A dial that gets out hangs for 30 s.
	if !regexp.MustCompile(`\[[1-9]\d*:\d+\] -A FORWARD -d [\d.]+\.1/32 -j DROP`).Match(rules) {
		t.Errorf("no early dial was dropped:\n%s", rules)
	}
	run.Wait().WantCode(0)
}
