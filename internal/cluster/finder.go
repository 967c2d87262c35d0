package cluster

import (
	"context"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

// Finder is a Provider whose clusters can be found without the ledger of the machine that made them.
type Finder interface {
	// Find lists the clusters that carry bringup's marks, expired or not, with the Facts that Delete needs.
	// It cannot tell whether a run on another machine lives, so remove only those that have expired.
	Find(ctx context.Context, spec Spec) ([]ledger.Record, error)
}
