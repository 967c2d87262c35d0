package sweep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

const orphanPatience = time.Minute

// delete has the last word after the programs of a killed run. Some of those only end with the cluster, as
// docker exec does, and others may yet add to it, as docker run does.
func (s Sweeper) delete(ctx context.Context, entry *ledger.Entry) error {
	provider, err := s.Provider(entry.Provider)
	if err != nil {
		return fmt.Errorf("this bringup has no provider %q: use the one that made it", entry.Provider)
	}
	orphans, err := entry.HasOrphans()
	if err == nil {
		err = provider.Delete(ctx, entry)
	}
	if err != nil || !orphans {
		return err
	}
	err = kube.Eventually(ctx, orphanPatience, "waiting for the programs of its run", func(context.Context) error {
		orphans, err := entry.HasOrphans()
		if orphans {
			return errors.New("one still runs; sweep again later")
		}
		return err
	})
	// One that outlasts the cluster's expiry is a daemon, such as a credential helper's.
	if err != nil && !entry.Expired() {
		return err
	}
	return provider.Delete(ctx, entry)
}
