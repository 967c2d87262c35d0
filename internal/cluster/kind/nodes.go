package kind

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/bringup-dev/bringup/internal/cluster"
)

// prepareNodes points each node at the proxy, and has it pull the images that are known to be needed.
func prepareNodes(ctx context.Context, name string, spec cluster.Spec) error {
	nodes, err := nodeNames(ctx, name)
	if err != nil {
		return err
	}
	if err := startRelay(ctx, name, spec.Proxy); err != nil {
		return err
	}
	first, later := spec.Images()
	if len(nodes) > 1 {
		later = nil // Nothing says which node will need them.
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, node := range nodes {
		group.Go(func() error {
			tuneNode(ctx, node, spec)
			if err := routePulls(ctx, node, spec.Proxy); err != nil {
				return err
			}
			// The later ones go one by one, so that they hold nothing up. A pull that fails is left to its pod, which says why.
			const pullAll = `set -f; crictl --timeout 1m version; for image in $1; do crictl pull -- "$image" & done; wait; for image in $2; do crictl pull -- "$image"; done`
			_, err := docker(ctx, nil, "exec", "--detach", node, "sh", "-c", pullAll, "sh", strings.Join(first, " "), strings.Join(later, " "))
			return err
		})
	}
	return group.Wait()
}

// dropEarlyDials is for a pod that dials the API server before kube-proxy has written its rules. If that packet got out, the
// kernel would remember the connection as untranslated, and the pod would wait out its 30 s. Dropped, it is sent again in a second.
func dropEarlyDials(ctx context.Context, node, apiService string) {
	_, _ = docker(ctx, nil, "exec", "--detach", node, "iptables", "--wait", "--append", "FORWARD", "--destination", apiService, "--jump", "DROP")
}

func makeFolder(ctx context.Context, name, path string) error {
	nodes, err := nodeNames(ctx, name)
	for i := 0; err == nil && i < len(nodes); i++ {
		_, err = docker(ctx, nil, "exec", nodes[i], "install", "--directory", "--mode=777", "--", path)
	}
	return err
}
