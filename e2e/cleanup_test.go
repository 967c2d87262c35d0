//go:build e2e

package e2e

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"

	"github.com/bringup-dev/bringup/internal/fixturetest"
)

var signalNames = map[syscall.Signal]string{syscall.SIGINT: "SIGINT", syscall.SIGTERM: "SIGTERM", syscall.SIGKILL: "SIGKILL"}

// stageLines maps each stage to the line that begins it.
var stageLines = [][2]string{
	{"creating", "creating the cluster"},
	{"bootstrapping", "installing Flux"},
	{"reconciling", "] reconciling"},
	{"scenarios", "running the scenarios"},
	{"deleting", "deleting the cluster"},
}

func dockerLines(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.Command("docker", args...).Output()
	if err != nil {
		t.Fatalf("docker %s: %v", args[0], err)
	}
	return strings.Fields(string(out))
}

func containersOf(t *testing.T, cluster string) []string {
	t.Helper()
	return dockerLines(t, "ps", "--all", "--filter", "name="+cluster, "--format", "{{.Names}}")
}

func TestCtrlCLeavesNoContainer(t *testing.T) {
	user := fixturetest.NewPreviewer(t).Beside(t)
	run := user.Start("test", fixturetest.Held(t), "--env", "staging")
	cluster := run.Cluster()
	fixturetest.Until(t, "its node is there", func() bool { return len(containersOf(t, cluster)) > 0 })
	run.Signal(syscall.SIGINT).Wait().WantCode(3)
	if left := containersOf(t, cluster); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	user.WantNoTraces(cluster)
}

func TestASignalAtAnyStageLeavesNothingOnEmbedded(t *testing.T) {
	long(t)
	signalEveryStage(t, "embedded", func(string) {})
}

func TestASignalAtAnyStageLeavesNothingOnKind(t *testing.T) {
	long(t)
	volumes := dockerLines(t, "volume", "ls", "--quiet", "--filter", "dangling=true")
	var bystander, liveCluster string
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	kind := kindcluster.NewProvider(kindcluster.ProviderWithDocker())
	clusters := signalEveryStage(t, "kind", func(live string) {
		// The bystander has a name that bringup could have chosen.
		bystander, liveCluster = "bringup-"+strings.ToLower(rand.Text()[:10]), live
		t.Cleanup(func() { _ = kind.Delete(bystander, kubeconfig) })
		image := dockerLines(t, "inspect", "--format", "{{.Config.Image}}", containersOf(t, live)[0])[0]
		err := kind.Create(bystander, kindcluster.CreateWithNodeImage(image), kindcluster.CreateWithKubeconfigPath(kubeconfig),
			kindcluster.CreateWithRawConfig([]byte(`{"kind": "Cluster", "apiVersion": "kind.x-k8s.io/v1alpha4",
				"kubeadmConfigPatches": ["kind: KubeletConfiguration\nfailCgroupV1: false"]}`)))
		if err != nil {
			t.Fatal(err)
		}
	})

	// A container that was still on its way when its run was looked at has arrived by now.
	for _, cluster := range append(clusters, liveCluster) {
		if left := containersOf(t, cluster); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	}
	for _, volume := range dockerLines(t, "volume", "ls", "--quiet", "--filter", "dangling=true") {
		if !slices.Contains(volumes, volume) {
			t.Errorf("left behind: the volume %s", volume)
		}
	}
	if nodes, err := fixturetest.Connect(t, kubeconfig).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{}); err != nil || len(nodes.Items) != 1 {
		t.Errorf("the bystander's cluster was harmed: %v", err)
	}
}

// signalEveryStage ends fifteen runs beside one that lives and shares their ledger. It returns their clusters' names.
func signalEveryStage(t *testing.T, provider string, beforehand func(liveCluster string)) (clusters []string) {
	user := fixturetest.NewPreviewer(t)
	test := []string{"test", fixturetest.Held(t), "--env", "staging", "--provider", provider, "--timeout", "1h"}
	live := user.Start(test...).Await("installing Flux")
	liveCluster := live.Cluster()
	beforehand(liveCluster)
	live.Await("running the scenarios")

	// One run is killed at a time, so that it is its own single sweep that removes it.
	var sweeping, noting sync.Mutex
	// The runs go on side by side, as many as -parallel allows, and this call waits for them.
	t.Run("ended", func(t *testing.T) {
		for _, stage := range stageLines {
			for signal, name := range signalNames {
				t.Run(stage[0]+"/"+name, func(t *testing.T) {
					t.Parallel()
					terminal, args := user.Beside(t), slices.Clone(test)
					if stage[0] == "deleting" {
						args = append(args, "--tags", "@brief")
					}
					victim := terminal.Start(args...)
					cluster := victim.Cluster()
					noting.Lock()
					clusters = append(clusters, cluster)
					noting.Unlock()
					victim.Await(stage[1])
					if stage[0] == "creating" {
						awaitFirstProgram(t, terminal, cluster)
					}
					if signal == syscall.SIGKILL {
						// The signal cannot wait for its turn, but the run can.
						victim.Signal(syscall.SIGSTOP)
						sweeping.Lock()
						defer sweeping.Unlock()
						victim.Signal(signal).Wait()
						terminal.Run("sweep").WantCode(0).WantOutput("kept " + liveCluster)
					} else if victim.Signal(signal).Wait(); stage[0] == "deleting" {
						victim.WantCode(0) // The verdict was there already.
					} else {
						victim.WantCode(3)
					}
					terminal.WantNoTraces(cluster)
					if provider == "kind" && len(containersOf(t, cluster)) > 0 {
						t.Errorf("left behind: %v", containersOf(t, cluster))
					}
				})
			}
		}
	})

	if len(user.Traces(liveCluster)) == 0 {
		t.Error("the live run has no traces, so finding none of the others proves nothing")
	}
	fixturetest.Release(t, user.Connect(liveCluster))
	live.Wait().WantCode(0)
	user.WantNoTraces(liveCluster)
	user.WantNothingLeft()
	return clusters
}

// awaitFirstProgram finds the worst moment: docker run, or the control plane, has just started.
func awaitFirstProgram(t *testing.T, terminal *fixturetest.User, cluster string) {
	t.Helper()
	if _, err := os.Stat("/proc"); err != nil {
		return
	}
	fixturetest.Until(t, "the cluster is being made", func() bool {
		return slices.ContainsFunc(terminal.Traces(cluster), func(trace string) bool {
			return strings.Contains(trace, "docker run ") || strings.Contains(trace, "/etcd ")
		})
	})
}
