package kind

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/bringup-dev/bringup/internal/cluster"
)

// prepareNodes points each node at the mirrors, and has it pull the images that are known to be needed.
func prepareNodes(ctx context.Context, name string, spec cluster.Spec) error {
	nodes, err := nodeNames(ctx, name)
	if err != nil {
		return err
	}
	first, later := spec.Images()
	if len(nodes) > 1 {
		later = nil // Nothing says which node will need them.
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, node := range nodes {
		group.Go(func() error {
			tuneNode(ctx, node, tuningFor(spec.Settings))
			for registry, mirror := range spec.Settings.Mirrors.Registries {
				if err := writeHosts(ctx, node, registry, mirror); err != nil {
					return err
				}
			}
			// The later ones go one by one, so that they hold nothing up. A pull that fails is left to its pod, which says why.
			const pullAll = `set -f; crictl --timeout 1m version; for image in $1; do crictl pull -- "$image" & done; wait; for image in $2; do crictl pull -- "$image"; done`
			_, err := docker(ctx, nil, "exec", "--detach", node, "sh", "-c", pullAll, "sh", strings.Join(first, " "), strings.Join(later, " "))
			return err
		})
	}
	return group.Wait()
}

// slackenTimers reaches what the node starts later too, since that inherits the slack. Without it, the node is only slower.
func slackenTimers(ctx context.Context, node string) {
	const everyThread = `for thread in /proc/[0-9]*/task/*; do echo "$1" >"/proc/${thread##*/}/timerslack_ns"; done`
	_, _ = docker(ctx, nil, "exec", "--detach", node, "sh", "-c", everyThread, "sh", fmt.Sprint(cluster.TimerSlack.Nanoseconds()))
}

// dropEarlyDials is for a pod that dials the API server before kube-proxy has written its rules. If that packet got out, the
// kernel would remember the connection as untranslated, and the pod would wait out its 30 s. Dropped, it is sent again in a second.
func dropEarlyDials(ctx context.Context, node string) {
	const apiService = "10.96.0.1" // The first address of kind's default range.
	_, _ = docker(ctx, nil, "exec", "--detach", node, "iptables", "--wait", "--append", "FORWARD", "--destination", apiService, "--jump", "DROP")
}

func writeHosts(ctx context.Context, node, registry, mirror string) error {
	if registry == "*" {
		registry = "_default"
	}
	hosts, err := hostsFile(mirror)
	if err != nil {
		return err
	}
	_, err = docker(ctx, strings.NewReader(hosts), "exec", "--interactive", node,
		"sh", "-c", `mkdir -p "$1" && cat >"$1/hosts.toml"`, "sh", "/etc/containerd/certs.d/"+registry)
	return err
}

// hostsFile makes the mirror the registry's only server, so that a missing image is reported as
// missing and not as an outage of the public registry.
func hostsFile(mirror string) (string, error) {
	address, err := url.Parse(mirror)
	if err != nil {
		return "", err
	}
	address.Path = strings.TrimSuffix("/v2"+address.Path, "/")
	// containerd 1.7 ignores a file that has no host table.
	const settings = "capabilities = [\"pull\", \"resolve\"]\noverride_path = true\n"
	return fmt.Sprintf("server = %q\n%s[host.%[1]q]\n%[2]s", address, settings), nil
}
