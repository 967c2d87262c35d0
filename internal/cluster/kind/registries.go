package kind

import (
	"context"
	"fmt"
	"strings"

	"github.com/bringup-dev/bringup/internal/testenv/proxy"
)

// routePulls has a node pull through the proxy, which has the cache and keeps the user's logins off the node.
func routePulls(ctx context.Context, node string, way *proxy.Proxy) error {
	_, err := docker(ctx, strings.NewReader(hostsFile(way)), "exec", "--interactive", node,
		"sh", "-c", `mkdir -p "$1" && cat >"$1/hosts.toml"`, "sh", "/etc/containerd/certs.d/_default")
	return err
}

// hostsFile names one server only, so that a missing image is reported as missing and not as an outage of the public registry.
func hostsFile(way *proxy.Proxy) string {
	settings := fmt.Sprintf("capabilities = [\"pull\", \"resolve\"]\noverride_path = true\nheader = {%q = %q}\n", proxy.PullHeader, way.PullToken())
	// containerd 1.7 ignores a file that has no host table.
	return fmt.Sprintf("server = %q\n%s[host.%[1]q]\n%[2]s", "http://"+way.Address()+"/v2", settings)
}
