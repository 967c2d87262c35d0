// Command in-lab runs a command beside Docker and a mirror of real images and charts, with no route out.
// scripts/in-lab starts it with the checkout's folder as the first argument. See docs/contributing/lab.md.
package main

import (
	"context"
	"errors"
	"log"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/bringup-dev/bringup/scripts/internal/command"
	"github.com/bringup-dev/bringup/scripts/internal/compile"
	"github.com/bringup-dev/bringup/scripts/internal/debian"
	"github.com/bringup-dev/bringup/scripts/internal/mirror"
	"github.com/bringup-dev/bringup/scripts/internal/node"
	"github.com/bringup-dev/bringup/scripts/internal/sandbox"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("in-lab: ")
	code, err := run(os.Args[1:])
	if err != nil {
		log.Print(err)
	}
	os.Exit(code)
}

func run(args []string) (int, error) {
	switch {
	case len(args) < 2:
		return command.SetupFailed, errors.New("usage: scripts/in-lab COMMAND [ARGUMENT...]")
	case os.Getenv("BRINGUP_LAB") != "":
		return command.Foreground(args[1:]) // already inside
	case os.Geteuid() != 0:
		return command.SetupFailed, errors.New("the lab starts Docker in a network namespace, so run it as root; scripts/with-charts needs no root")
	}
	ctx, cancel := signal.NotifyContext(context.Background(), command.Stops...)
	defer cancel()
	built, err := prepare(ctx, args[0])
	if err != nil {
		return command.SetupFailed, errors.Join(context.Cause(ctx), err)
	}
	return runInside(ctx, built, args[1:])
}

// prepare does everything that needs the network.
func prepare(ctx context.Context, checkout string) (*stock, error) {
	chosen, err := chooseParts(os.Getenv("LAB_ONLY"), os.Getenv("LAB_ALSO"))
	if err != nil {
		return nil, err
	}
	// Root's PATH lacks these after a plain su.
	if err := os.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin"); err != nil {
		return nil, err
	}
	if err := debian.InstallHostTools(ctx); err != nil {
		return nil, err
	}
	built, err := buildStock(ctx, compile.Upstream(filepath.Join(checkout, "scripts", "upstream")), chosen)
	if err != nil {
		return nil, err
	}
	// The command may be go test, which cannot download from inside.
	if err := command.Run(ctx, "go", "-C", checkout, "mod", "download"); err != nil {
		return nil, err
	}
	bin := filepath.Join(checkout, "scripts", "bin")
	built.path = append([]string{bin}, built.path...)
	return built, command.Run(ctx, "go", "-C", checkout, "build", "-o", filepath.Join(bin, "bringup"), "./cmd/bringup")
}

func runInside(ctx context.Context, built *stock, args []string) (code int, err error) {
	namespace, err := sandbox.Enter(ctx)
	if err != nil {
		return command.SetupFailed, err
	}
	listener, err := net.Listen("tcp4", ":"+sandbox.MirrorPort)
	if err != nil {
		return command.SetupFailed, err
	}
	stopMirror, err := mirror.Serve(listener, built.layouts)
	if err != nil {
		return command.SetupFailed, err
	}
	defer func() { err = errors.Join(err, stopMirror()) }()
	if built.slow != nil {
		if listener, err = net.Listen("tcp4", ":"+sandbox.SlowMirrorPort); err != nil {
			return command.SetupFailed, err
		}
		// It ends with the process.
		if _, err := mirror.Serve(mirror.Slow(listener), built.slow); err != nil {
			return command.SetupFailed, err
		}
	}
	docker, err := sandbox.StartDocker(ctx)
	if err != nil {
		return command.SetupFailed, err
	}
	defer func() { err = errors.Join(err, docker.Stop()) }()
	if err := docker.Pull(ctx, built.nodeImages...); err != nil {
		return command.SetupFailed, err
	}
	if err := setEnvironment(built, docker.Host(), namespace); err != nil {
		return command.SetupFailed, err
	}
	return command.Foreground(args)
}

func setEnvironment(built *stock, dockerHost, namespace string) (err error) {
	for name, value := range map[string]string{
		"PATH":                       strings.Join(append(built.path, os.Getenv("PATH")), ":"),
		"AWS_EC2_METADATA_DISABLED":  "true",
		"DOCKER_HOST":                dockerHost,
		"BRINGUP_MIRROR":             "http://" + sandbox.Mirror,
		"BRINGUP_KUBERNETES_VERSION": node.Version,
		"BRINGUP_SKIP_TAGS":          "@dataplane=the Envoy proxy image is not in the lab's mirror",
		"BRINGUP_LAB":                "1",
		"BRINGUP_LAB_NETNS":          namespace,
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return errors.Join(err, os.Unsetenv("DOCKER_CONTEXT")) // it would win over DOCKER_HOST
}
