//go:build e2e

package e2e

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/pins"
)

// plainKind makes a cluster that has nothing of bringup's, as a cloud's has not. One from the kind provider has a relay on the run's port.
func plainKind(t *testing.T) *kube.Client {
	t.Helper()
	name, kubeconfig := "cloud-"+strings.ToLower(rand.Text()[:8]), filepath.Join(t.TempDir(), "kubeconfig")
	image := cmp.Or(os.Getenv("BRINGUP_NODE_IMAGE"), "kindest/node:v"+cmp.Or(os.Getenv("BRINGUP_KUBERNETES_VERSION"), pins.KindKubernetes))
	provider := kindcluster.NewProvider(kindcluster.ProviderWithDocker())
	t.Cleanup(func() { clustertest.Must(t, provider.Delete(name, kubeconfig)) })
	onAnyCgroups := &v1alpha4.Cluster{KubeadmConfigPatches: []string{"kind: KubeletConfiguration\nfailCgroupV1: false\n"}}
	clustertest.Must(t, provider.Create(name, kindcluster.CreateWithV1Alpha4Config(onAnyCgroups),
		kindcluster.CreateWithNodeImage(image), kindcluster.CreateWithKubeconfigPath(kubeconfig)))
	if mirror := os.Getenv("BRINGUP_MIRROR"); mirror != "" {
		nodes, err := provider.ListNodes(name)
		clustertest.Must(t, err)
		clustertest.Must(t, nodeutils.WriteFile(nodes[0], "/etc/containerd/certs.d/_default/hosts.toml", fmt.Sprintf("server = %q\n[host.%[1]q]\n", mirror)))
	}
	connection, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	clustertest.Must(t, err)
	client, err := kube.New(connection)
	clustertest.Must(t, err)
	return client
}
