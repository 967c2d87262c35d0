package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bringup-dev/bringup/internal/testenv/standin"

	"github.com/bringup-dev/bringup/internal/testenv/admission"
	"github.com/bringup-dev/bringup/internal/testenv/bootstrap"
	"github.com/bringup-dev/bringup/internal/testenv/serve"
)

// Rollout is one revision's way into a cluster.
type Rollout struct {
	*Cluster
	Input *Input

	plan   *bootstrap.Plan
	charts []bootstrap.EarlyChart
	packed *serve.Packed
	lacks  *standin.Plan
	// deadline is when its time is up.
	deadline time.Time
	// from is where the cluster had come to rest when it began, and state where it has come to since.
	from, state state
	// interrupted is set once the API server has been gone under it.
	interrupted bool
}

// state is where a rollout has come to.
type state int

const (
	// empty is where a cluster's first rollout starts from.
	empty state = iota
	rolling
	up
	down
)

// first reports whether the rollout began in an empty cluster.
func (r *Rollout) first() bool { return r.from == empty }

// upgrading reports whether the rollout replaces another, and has not come to rest yet.
func (r *Rollout) upgrading() bool { return !r.first() && r.state == rolling }

// lastRest is where the cluster last came to rest, with this revision or an earlier one. It is rolling if it never has.
func (r *Rollout) lastRest() state {
	if r.upgrading() {
		return r.from
	}
	return r.state
}

// extend gives the rollout a whole timeout from now.
func (r *Rollout) extend() { r.deadline = time.Now().Add(r.Input.Settings.Timeout) }

// errTimeUp is the cause of a context that the run's timeout ended.
var errTimeUp = errors.New("the run's time is up")

func (r *Rollout) timeUp() error {
	return fmt.Errorf("%w after %s; raise --timeout if it needs longer", errTimeUp, r.Input.Settings.Timeout)
}

// within runs a step until the revision's time is up or the cluster breaks.
func (r *Rollout) within(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(r.lifetime, func() { cancel(context.Cause(r.lifetime)) })()
	ctx, stop := context.WithDeadlineCause(ctx, r.deadline, r.timeUp())
	defer stop()
	return stopped(ctx, step(admission.WithWebhook(ctx, &r.webhook)))
}

// stopped prefers the reason for which a step was stopped to whatever error that caused.
func stopped(ctx context.Context, err error) error {
	cause := context.Cause(ctx)
	if err == nil || cause == nil || errors.Is(err, cause) {
		return err
	}
	return fmt.Errorf("%w (%s)", cause, err) //nolint:errorlint // The effect must not pass for a usage error.
}
