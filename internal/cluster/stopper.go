package cluster

import (
	"context"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

// NodeStopper is a Provider that can cut a node's power, and give it back.
type NodeStopper interface {
	// StopNode gives nothing on the node time to say goodbye.
	StopNode(ctx context.Context, entry *ledger.Entry, node string) error
	// StartNode does not wait for the kubelet.
	StartNode(ctx context.Context, entry *ledger.Entry, node string) error
}
