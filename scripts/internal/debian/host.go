// Package debian installs what the lab needs on this machine, and supplies the Debian files in its images.
package debian

import (
	"context"
	"log"
	"os"
	"os/exec"
	"slices"

	"github.com/bringup-dev/bringup/scripts/internal/cache"
	"github.com/bringup-dev/bringup/scripts/internal/command"
)

type tool struct{ program, pkg string }

// The order matters: on Debian 12, docker.io brings the client, and there is no docker-cli.
var hostTools = []tool{
	{"dockerd", "docker.io"},
	{"docker", "docker-cli"},
	{"ctr", "containerd"},
	{"iptables", "iptables"},
	{"ip", "iproute2"},
	{"nft", "nftables"},
	{"jq", "jq"},
	{"mmdebstrap", "mmdebstrap"},
}

func (t tool) missing() bool {
	_, err := exec.LookPath(t.program)
	return err != nil
}

// InstallHostTools installs the programs that this machine lacks.
func InstallHostTools(ctx context.Context) error {
	if !slices.ContainsFunc(hostTools, tool.missing) {
		return nil
	}
	unlock, err := cache.Lock(ctx, "apt")
	if err != nil {
		return err
	}
	defer unlock()
	// One unreachable source fails the update, and need not be the one that has these packages.
	if err := command.Run(ctx, "apt-get", "update"); err != nil {
		log.Print(err)
	}
	for _, t := range hostTools {
		if !t.missing() {
			continue
		}
		log.Printf("installing %s", t.pkg)
		install := exec.CommandContext(ctx, "apt-get", "install", "--yes", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300", t.pkg)
		install.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
		install.Cancel = nil // an interrupted dpkg leaves the machine needing repair
		if err := command.Wait(install); err != nil {
			return err
		}
	}
	return nil
}
