package kind

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/config"
)

// Each node is a container with a kubelet of its own, so a typing error could exhaust the machine.
const maxWorkers = 10

func checkTopology(settings config.Settings) error {
	if settings.NoKubeProxy() && !settings.OwnCNI() {
		return settings.Refuse("kubeProxy", "the default CNI needs kube-proxy: also set cni: none")
	}
	if workers := settings.WorkerCount(); workers < 0 || workers > maxWorkers {
		return settings.Refuse("workers", fmt.Sprintf("write a number from 0 to %d", maxWorkers))
	}
	return nil
}

// withTopology gives a cluster of one node the workers and the network that the settings ask for.
func withTopology(cluster *v1alpha4.Cluster, settings config.Settings) *v1alpha4.Cluster {
	for range settings.WorkerCount() {
		cluster.Nodes = append(cluster.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole, Image: cluster.Nodes[0].Image})
	}
	cluster.Networking.DisableDefaultCNI = settings.OwnCNI()
	if settings.NoKubeProxy() {
		cluster.Networking.KubeProxyMode = "none"
	}
	return cluster
}

// StopNode kills the node's container.
func (Provider) StopNode(ctx context.Context, entry *ledger.Entry, node string) error {
	return onNode(ctx, entry, "kill", node)
}

// StartNode starts the node's container again.
func (Provider) StartNode(ctx context.Context, entry *ledger.Entry, node string) error {
	return onNode(ctx, entry, "start", node)
}

// onNode checks the name first: it comes from the cluster, where a repository can make any Node.
func onNode(ctx context.Context, entry *ledger.Entry, verb, node string) error {
	nodes, err := nodeNames(ctx, entry.Name)
	if err != nil {
		return err
	}
	if !slices.Contains(nodes, node) {
		return fmt.Errorf("%s is no container of cluster %s", node, entry.Name)
	}
	_, err = docker(ctx, nil, verb, node)
	return err
}
