package scenario

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// recoveryLimit bounds the wait for a cluster that a drill has left. One that cannot recover is told sooner.
const recoveryLimit = 10 * time.Minute

// Drill is what a scenario needs to harm a cluster, and to undo that. It is used by one scenario at a time.
type Drill interface {
	// Repository is the revision that is being served.
	Repository() *repo.Repository
	// NodesReadyAt tells when each node was first seen Ready.
	NodesReadyAt() map[string]time.Time
	// Commit serves a new revision in which these files have changed. It does not wait for Flux.
	Commit(ctx context.Context, changed ...snapshot.File) error
	// Revert serves the revision from before the commits again.
	Revert(ctx context.Context) error
	// StopNode returns errors.ErrUnsupported if the provider cannot.
	StopNode(ctx context.Context, node string) error
	StartNode(ctx context.Context, node string) error
	// Recover waits until the cluster is up, or cannot make progress. An error means that there is no verdict.
	Recover(ctx context.Context, limit time.Duration) (Recovery, error)
}

// Recovery is where a cluster came to rest.
type Recovery struct {
	Up     bool
	Causes []string
}

// harm is what a trial has done to the cluster.
type harm struct {
	stopped []string
	// committed holds until the commits are reverted, and unsettled until the cluster has been seen to recover.
	committed, unsettled bool
}

func (t *trial) commit(ctx context.Context, changed ...snapshot.File) error {
	t.harm.committed, t.harm.unsettled = true, true
	if err := t.Drill.Commit(ctx, changed...); err != nil {
		return noVerdict{fmt.Errorf("the commit could not be served: %w", err)}
	}
	return nil
}

func (t *trial) revert(ctx context.Context, _ arguments) error {
	if !t.harm.committed {
		return nil
	}
	t.harm.committed, t.harm.unsettled = false, true
	if err := t.Drill.Revert(ctx); err != nil {
		return noVerdict{fmt.Errorf("the commit could not be served: %w", err)}
	}
	return nil
}

func (t *trial) startNodes(ctx context.Context, _ arguments) error {
	var errs []error
	for _, node := range t.harm.stopped {
		t.harm.unsettled = true
		errs = append(errs, t.Drill.StartNode(ctx, node))
	}
	t.harm.stopped = nil
	if err := errors.Join(errs...); err != nil {
		return noVerdict{err}
	}
	return nil
}

func (t *trial) awaitRecovery(ctx context.Context, limit time.Duration) error {
	recovery, err := t.Drill.Recover(ctx, limit)
	if err != nil {
		return noVerdict{err}
	}
	if !recovery.Up {
		return errors.New("the cluster did not recover: " + strings.Join(recovery.Causes, "\n"))
	}
	t.harm.unsettled = false
	return nil
}

// heal undoes a drill. A cluster that does not come back fails it, and is of no use to later scenarios.
func (t *trial) heal(ctx context.Context) {
	err := errors.Join(t.startNodes(ctx, nil), t.revert(ctx, nil))
	if err == nil && t.harm.unsettled {
		err = t.awaitRecovery(ctx, recoveryLimit)
	}
	if err != nil {
		t.harmedBy = t.plan.name
		if t.err == nil || errors.As(t.err, new(skipped)) {
			t.err = fmt.Errorf("after the drill was undone, %w", err)
		}
	}
}
