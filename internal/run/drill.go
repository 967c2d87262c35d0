package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/scenario"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// drill lets scenarios harm a cluster. Its commits exist only in the served copy.
type drill struct {
	*Cluster
	record *Record
	// original is the revision under test, while the cluster has another.
	original *Input
}

func (d *drill) Repository() *repo.Repository { return d.Current.Input.Repository }

func (d *drill) NodesReadyAt() map[string]time.Time { return d.nodesReadyAt() }

func (d *drill) Commit(ctx context.Context, changed ...snapshot.File) error {
	if d.original == nil {
		d.original = d.Current.Input
	}
	next := *d.Current.Input
	files := *next.Repository.Files
	files.Files = snapshot.Of(slices.Concat(files.Files, changed)).Files
	next.drilled = &files
	if err := next.load(ctx, config.Overlaid(next.Settings.ExampleVariables(), d.provided.Variables)); err != nil {
		return err
	}
	return d.Switch(ctx, &next)
}

func (d *drill) Revert(ctx context.Context) error {
	if d.original == nil {
		return nil
	}
	restored := *d.original
	restored.drilled = restored.Repository.Files
	if err := d.Switch(ctx, &restored); err != nil {
		return err
	}
	d.Current.Input = d.original
	d.original = nil
	return nil
}

func (d *drill) StopNode(ctx context.Context, node string) error {
	stopper, able := d.provider.(cluster.NodeStopper)
	if !able {
		return errors.ErrUnsupported
	}
	d.record.Note("stopping node %s", node)
	return stopper.StopNode(ctx, d.Entry, node)
}

func (d *drill) StartNode(ctx context.Context, node string) error {
	stopper, able := d.provider.(cluster.NodeStopper)
	if !able {
		return errors.ErrUnsupported
	}
	d.record.Note("starting node %s", node)
	// A cluster that is kept gets its node back even when the run was stopped.
	return d.awaitKubelet(ctx, node, func() error { return stopper.StartNode(context.WithoutCancel(ctx), d.Entry, node) })
}

func (d *drill) Recover(ctx context.Context, limit time.Duration) (scenario.Recovery, error) {
	defer d.Current.extend()
	d.Current.deadline = time.Now().Add(limit)
	outcome, err := d.Current.Settle(ctx, d.record)
	recovery := scenario.Recovery{Up: outcome.Up}
	for _, f := range outcome.Findings {
		if f.Severity == finding.Error {
			recovery.Causes = append(recovery.Causes, fmt.Sprintf("%s: %s", f.Object, f.Message))
		}
	}
	return recovery, err
}
