package kind

import (
	"context"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

// arrivingFact holds the node image until kind has made the nodes.
const arrivingFact = "arriving"

// awaitArrival waits for a node that the engine goes on making after Ctrl-C has ended its docker run. At first no
// listing shows such a container, but its name is taken. So this asks for that name, and leaves what it gets to removeNodes.
func awaitArrival(ctx context.Context, name, image string) error {
	return kube.Eventually(ctx, time.Minute, "waiting for the node of "+name, func(ctx context.Context) error {
		if nodes, err := nodeNames(ctx, name); err != nil || len(nodes) > 0 {
			return err
		}
		_, err := docker(ctx, nil, "create", "--pull=never", "--name", name+"-control-plane", "--label", clusterLabel+"="+name, image)
		if err != nil && strings.Contains(err.Error(), "already in use") {
			return err
		}
		return nil // An engine that cannot make this container is not making the other.
	})
}
