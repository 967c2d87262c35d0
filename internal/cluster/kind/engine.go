package kind

import (
	"context"
	"fmt"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

const (
	daemonFact = "dockerEngine"
	homeFact   = "dockerHome"
)

// remember notes which engine a cluster is on.
func (d daemon) remember(entry *ledger.Entry) error {
	if err := entry.Remember(homeFact, d.home); err != nil {
		return err
	}
	return entry.Remember(daemonFact, d.id)
}

// checkEngine fails unless Docker is the engine that a cluster was made on. On another, the cluster would look deleted.
func checkEngine(ctx context.Context, entry *ledger.Entry) error {
	now, err := locateDaemon(ctx)
	if err != nil || now.id == entry.Facts[daemonFact] {
		return err
	}
	if nodes, err := nodeNames(ctx, entry.Name); err != nil || len(nodes) > 0 {
		return err
	}
	// Podman makes up a new id for each answer, so it is known by its host and folder.
	again, err := locateDaemon(ctx)
	if err != nil || again.id != now.id && now.home == entry.Facts[homeFact] {
		return err
	}
	return fmt.Errorf("cluster %s is on another Docker engine: set DOCKER_HOST or the Docker context as when it was made", entry.Name)
}
