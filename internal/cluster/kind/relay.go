package kind

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	dockerconfig "github.com/docker/cli/cli/config"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
	"github.com/bringup-dev/bringup/internal/testenv/relay"
)

// startRelay leads a port of the control-plane node to the proxy. It needs no API server, so the first pulls can use it.
func startRelay(ctx context.Context, name string, way *proxy.Proxy) error {
	node := name + "-control-plane"
	addresses, err := docker(ctx, nil, "inspect", "--format", "{{range .NetworkSettings.Networks}}{{.IPAddress}} {{end}}", node)
	if err != nil {
		return err
	}
	ip, _, _ := strings.Cut(addresses, " ")
	way.SetAddress(net.JoinHostPort(ip, relay.Port))
	return relay.Relay{
		Exec: func(ctx context.Context, stdin io.Reader, stdout io.Writer, command ...string) error {
			return stream(ctx, stdin, stdout, append([]string{"exec", "--interactive", node}, command...)...)
		},
		Listener: []string{"systemd-socket-activate", "--accept", "--inetd", "--listen", way.Address()},
	}.Start(ctx, way.Lifetime(), way.Accept)
}

// stream runs docker until it ends, whether or not its input has.
func stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "docker", args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, &stderr, time.Minute
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(input, stdin) // Either side may hang up.
		_ = input.Close()
	}()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("docker %s: %w: %s", args[0], err, lastLines(stderr.String(), 3))
	}
	return nil
}

// hideProxy keeps the user's proxy and its password out of the nodes, until restore is called. kind copies it there from this
// process's environment, or else Docker does from its settings, and kubeadm then writes it into pods that others can read.
// Neither takes an empty value for an answer, so they get a proxy that applies to no host.
func hideProxy(spec cluster.Spec) (restore func()) {
	const unused = "http://unused.invalid"
	decoy := map[string]string{"HTTP_PROXY": unused, "HTTPS_PROXY": unused, "NO_PROXY": "*"}
	isSet := func(name string) bool { return os.Getenv(name) != "" }
	if !slices.ContainsFunc([]string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"}, isSet) &&
		len(dockerconfig.LoadDefaultConfigFile(io.Discard).Proxies) == 0 {
		return func() {}
	}
	// This waits for what is fetched beside the cluster's start, since a credential helper would get the decoy too.
	spec.Images()
	before := map[string]string{}
	for name, value := range decoy {
		before[name] = os.Getenv(name)
		_ = os.Setenv(name, value) // Only a bad name fails.
	}
	return sync.OnceFunc(func() {
		for name, value := range before {
			if value == "" {
				_ = os.Unsetenv(name)
			} else {
				_ = os.Setenv(name, value)
			}
		}
	})
}
