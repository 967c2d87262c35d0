package kind

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
)

// routePulls has a node pull through the proxy, which keeps the user's logins off it.
func routePulls(ctx context.Context, node string, mirrors config.Mirrors, way *proxy.Proxy) error {
	for _, registry := range slices.Compact(append([]string{"*"}, slices.Sorted(maps.Keys(mirrors.Registries))...)) {
		folder := registry
		if registry == "*" {
			folder = "_default"
		}
		_, err := docker(ctx, strings.NewReader(hostsFile(registry, way)), "exec", "--interactive", node,
			"sh", "-c", `mkdir -p "$1" && cat >"$1/hosts.toml"`, "sh", "/etc/containerd/certs.d/"+folder)
		if err != nil {
			return err
		}
	}
	return nil
}

// hostsFile names one server only, so that a missing image is reported as missing and not as an outage of the public registry.
// That is the mirror itself if it needs nothing of bringup, and is not on the user's loopback.
func hostsFile(registry string, way *proxy.Proxy) string {
	server := "http://" + way.Address() + "/v2"
	settings := "capabilities = [\"pull\", \"resolve\"]\noverride_path = true\n"
	mirror := way.Fetcher.RegistryMirror(registry)
	if mirror != nil && way.Fetcher.Open(mirror) && mirror.Hostname() != "localhost" && !net.ParseIP(mirror.Hostname()).IsLoopback() {
		mirror.Path = strings.TrimSuffix("/v2"+mirror.Path, "/")
		server = mirror.String()
	} else {
		settings += fmt.Sprintf("header = {%q = %q}\n", proxy.PullHeader, way.PullToken())
	}
	// containerd 1.7 ignores a file that has no host table.
	return fmt.Sprintf("server = %q\n%s[host.%[1]q]\n%[2]s", server, settings)
}
