//go:build e2e && linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bringup-dev/bringup/internal/cluster/eks/ekstest"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/seal/sealtest"
)

const (
	backupHost = "203-0-113-8.lab.test"
	calledHost = "203-0-113-9.lab.test"
	podCaller  = "DaemonSet/default/pod"
)

// outside makes the world beyond the lab's Docker: a namespace with the addresses that fixtures/seal calls.
func outside(t *testing.T) *sealtest.Namespace {
	t.Helper()
	if os.Getenv("BRINGUP_LAB") == "" {
		t.Skip("it adds an interface, and needs the lab's resolver: run it with scripts/in-lab")
	}
	world := sealtest.New(t)
	link := exec.Command("sh", "-ec", `ip link add outside type veth peer name wire netns "$1"
		ip address add 203.0.113.1/24 dev outside
		ip link set outside up`, "sh", world.Path)
	if output, err := link.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Cleanup(func() { _ = exec.Command("ip", "link", "delete", "outside").Run() })
	world.Shell(`for last in 7 8 9; do ip address add "203.0.113.$last/24" dev wire; done`, "ip link set wire up", "ip route add default via 203.0.113.1")
	for _, port := range []int{80, 7844, 9000} {
		world.ServeHTTP(port)
	}
	return world
}

func sealed(t *testing.T, flags ...string) *fixturetest.Run {
	t.Helper()
	return fixturetest.Bringup(t, append([]string{"test", fixturetest.Path(t, "fixtures/seal"), "--env", "staging", "--timeout", "6m"}, flags...)...)
}

func wantHeard(t *testing.T, world *sealtest.Namespace, want ...string) {
	t.Helper()
	if heard := world.Heard(); !slices.Equal(heard, want) {
		t.Errorf("the outside heard %q, want %q", heard, want)
	}
}

func wantRefused(t *testing.T, run *fixturetest.Run, from string, destinations ...string) {
	t.Helper()
	var got []string
	for _, refusal := range run.Report.Refused {
		if matched, _ := filepath.Match(from, refusal.From); matched {
			got = append(got, refusal.To)
		}
	}
	if !slices.Equal(got, destinations) {
		t.Errorf("%s was refused %q, want %q:\n%s", from, got, destinations, run.Output())
	}
}

const hostCaller = "the host network of Node/*"

func TestSealKeepsPodsFromTheOutsideAndBlamesNobody(t *testing.T) {
	world := outside(t)
	run := sealed(t).WantCode(3).WantErrors().WantOutput("Refused by the seal", "--allow-egress")
	wantHeard(t, world)
	wantRefused(t, run, podCaller, calledHost, "203.0.113.7:7844", "203.0.113.7:80")
	wantRefused(t, run, hostCaller, calledHost, "203.0.113.7:7844", "203.0.113.7:80")
	wantRefused(t, run, "Job/default/backup", backupHost)
}

func TestSealOpensWhatIsAllowedAndNoMore(t *testing.T) {
	world := outside(t)
	run := sealed(t, "--allow-egress", "203.0.113.7:80", "--allow-egress", backupHost).WantCode(0)
	wantHeard(t, world, "/backup", "/host", "/pod")
	wantRefused(t, run, podCaller, calledHost, "203.0.113.7:7844")
	wantRefused(t, run, hostCaller, calledHost, "203.0.113.7:7844")
	wantRefused(t, run, "Job/default/backup")
}

func TestSealExcusesNoFaultOfTheRepository(t *testing.T) {
	long(t)
	world := outside(t)
	run := sealed(t, "--env", "dying").WantCode(1).WantErrors(fixturetest.Culprit{
		Rule: diagnose.JobFailed, Object: fluxKustomization + "dying", Says: []string{"the licence file is invalid"},
	})
	wantHeard(t, world)
	wantRefused(t, run, "Job/default/dying", "203.0.113.7:80")
}

func TestSealHoldsWithAnOwnCNIOnNodesThatRestart(t *testing.T) {
	long(t)
	world, dir := outside(t), fixturetest.Copy(t, "fixtures/own-cni")
	if err := os.CopyFS(filepath.Join(dir, "apps"), os.DirFS(fixturetest.Path(t, "fixtures/seal/callers"))); err != nil {
		t.Fatal(err)
	}
	fixturetest.Write(t, dir, "features/network.feature", `Feature: A node restarts
  Scenario: Its pods run again
    When the node of the leading "source-controller" is stopped
    And the stopped node is started
    Then every unit is Ready again
`)
	run := fixturetest.Bringup(t, "test", dir, "--env", "production", "--timeout", "10m", "--allow-egress", "203.0.113.7:80").WantCode(0)
	wantScenario(t, run, "Its pods run again", report.Passed, "")
	wantHeard(t, world, "/host", "/pod")
	if !slices.Contains(run.Report.Refused, report.Refusal{From: podCaller, To: "203.0.113.7:7844"}) {
		t.Errorf("the refusals are %v", run.Report.Refused)
	}
}

func TestSealOnACloud(t *testing.T) {
	long(t)
	world, aws := outside(t), ekstest.Start(t)
	aws.Serve(t, plainKind(t).Config)
	run := sealed(t, reachTheLab(t), "--provider", "eks", "--allow-egress", "203.0.113.7:80").WantCode(3).WantErrors()
	run.WantOutput("not sealed:", "Deployment/kube-system/coredns", "--allow-egress")
	wantHeard(t, world, "/host", "/host-resolved", "/pod", "/pod-resolved")
	wantRefused(t, run, podCaller, calledHost, "203.0.113.7:7844", "203.0.113.9:80")
	wantRefused(t, run, "Job/default/backup", backupHost, "203.0.113.8:9000")
}
