package kind

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

const clusterLabel = "io.x-k8s.kind.cluster"

func docker(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "docker", args...)
	// In a group of its own, a second Ctrl-C cannot cut a clean-up short.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = stdin, &stderr, time.Second
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("docker %s: %w: %s", args[0], err, lastLines(stderr.String(), 3))
	}
	return strings.TrimSpace(string(out)), nil
}

func lastLines(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

func checkDocker(ctx context.Context) error {
	// An engine that is there answers at once, unless the machine is very busy.
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	if _, err := docker(ctx, nil, "version", "--format", "{{.Server.Version}}"); err != nil {
		return fmt.Errorf("the kind provider needs Docker, which does not answer (%w).\n"+
			"Install or start Docker, or point DOCKER_HOST at it; or test without it: --provider embedded", err)
	}
	return nil
}

// daemon is a Docker engine.
type daemon struct {
	id string
	// home is its host and its data folder.
	home string
	// remote is its host name, when the ports that it publishes are not on this machine.
	remote string
}

func locateDaemon(ctx context.Context) (daemon, error) {
	info, err := docker(ctx, nil, "info", "--format", "{{.ID}}|{{.Name}} {{.DockerRootDir}}")
	id, home, _ := strings.Cut(info, "|")
	if err == nil && id == "" {
		err = checkDocker(ctx)
	}
	return daemon{id: id, home: home, remote: remoteHost(os.Getenv("DOCKER_HOST"))}, err
}

func remoteHost(dockerHost string) string {
	address, err := url.Parse(dockerHost)
	if err != nil || address.Scheme != "tcp" || address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback() {
		return ""
	}
	return address.Hostname()
}

// connect reads the kubeconfig that kind wrote, and corrects it for a remote engine.
func (d daemon) connect(entry *ledger.Entry) (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", entry.Kubeconfig())
	if err != nil || d.remote == "" {
		return config, err
	}
	if err := d.correct(config); err != nil {
		return nil, err
	}
	return config, kube.WriteKubeconfig(entry.Kubeconfig(), entry.Name, config)
}

func (d daemon) correct(config *rest.Config) error {
	published, err := url.Parse(config.Host)
	if err == nil && d.remote != "" {
		config.Host, config.ServerName = "https://"+net.JoinHostPort(d.remote, published.Port()), "localhost"
	}
	return err
}

// kind would pull the image too, but could not be interrupted.
func pullNodeImage(ctx context.Context, image string, progress cluster.Progress) error {
	if _, err := docker(ctx, nil, "image", "inspect", "--format", "{{.Id}}", image); err == nil {
		return nil
	}
	progress.Note("pulling %s (first use only)", image)
	if _, err := docker(ctx, nil, "pull", "--quiet", image); err != nil {
		return fmt.Errorf("%w\nChoose a node image that this Docker can pull, with --kubernetes-version or --node-image", err)
	}
	return nil
}

func nodeNames(ctx context.Context, name string) ([]string, error) {
	out, err := docker(ctx, nil, "ps", "--all", "--filter", "label="+clusterLabel+"="+name, "--format", "{{.Names}}")
	return strings.Fields(out), err
}

func removeNodes(ctx context.Context, name string) error {
	return kube.Eventually(ctx, time.Minute, "removing the nodes of "+name, func(ctx context.Context) error {
		nodes, err := nodeNames(ctx, name)
		if err != nil || len(nodes) == 0 {
			return err
		}
		// A container that is still being made is listed, and rm succeeds without finding it. Only the next listing tells.
		_, err = docker(ctx, nil, append([]string{"rm", "--force", "--volumes"}, nodes...)...)
		return cmp.Or(err, errors.New("they are still there"))
	})
}
