package scenario

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
)

const scratchVariable = "SCRATCH"

// trial is one scenario while it runs.
type trial struct {
	*run
	plan *plan
	// name is unique to the trial. It names the scratch namespace and marks what the trial makes.
	name string
	// arrive tells the run that the upgrade need not wait for this trial any longer.
	arrive func()

	began    time.Time
	done     int
	deadline time.Time
	err      error
	outcome  report.Scenario

	made        []object.ID
	harm        harm
	certificate *certificate
	route       *route
}

// advance runs the next step.
func (t *trial) advance(ctx context.Context) error {
	if t.began.IsZero() {
		t.began = time.Now()
	}
	s := t.plan.steps[t.done]
	t.deadline = time.Now().Add(s.limit)
	if err := t.perform(ctx, s); err != nil {
		t.err = t.attribute(ctx, s, err)
		return t.err
	}
	t.done++
	return nil
}

func (t *trial) perform(ctx context.Context, s step) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	args, err := s.args.expand(func(name string) (string, bool) {
		if name == scratchVariable {
			return t.name, true
		}
		value, ok := t.Variables[name]
		return value, ok
	})
	if err != nil {
		return err
	}
	if err := s.validate(args); err != nil {
		return err
	}
	return s.run(t, ctx, args)
}

// attribute decides whether a step's error is the repository's.
func (t *trial) attribute(ctx context.Context, s step, err error) error {
	if errors.As(err, new(skipped)) || errors.As(err, new(noVerdict)) {
		return err
	}
	var lost error
	if !s.offline && ctx.Err() == nil {
		lost = t.serverLost(ctx, err)
	}
	switch {
	case ctx.Err() != nil:
		return stopped(ctx)
	case lost != nil:
		return noVerdict{fmt.Errorf("the API server was lost: %w", lost)}
	case t.plan.builtIn():
		return err
	}
	return fmt.Errorf("%w\nin the step at line %d: %s", err, s.line, s.text)
}

// finish removes what the trial made and reports its outcome, once.
func (t *trial) finish(ctx context.Context) {
	if t.outcome.Status != "" {
		return
	}
	if t.err == nil && t.done < len(t.plan.steps) {
		t.err = noVerdict{errors.New("bringup did not run all of the steps")}
	}
	t.heal(ctx)
	t.outcome = t.conclude()
	if err := t.cleanUp(ctx); err != nil && !t.outcome.NoVerdict {
		t.outcome.Reason = strings.TrimSpace(t.outcome.Reason + "\n" + err.Error())
	}
	if t.arrive != nil {
		t.arrive()
	}
	if t.Done != nil {
		t.reporting.Lock()
		defer t.reporting.Unlock()
		t.Done(t.outcome)
	}
}

func (t *trial) conclude() report.Scenario {
	p := t.plan
	outcome := report.Scenario{Name: p.name, Feature: p.feature, Status: report.Passed}
	if !p.builtIn() {
		outcome.File, outcome.Line = p.file, p.line
	}
	if !t.began.IsZero() {
		outcome.Seconds = time.Since(t.began).Round(time.Millisecond).Seconds()
	}
	if t.err != nil {
		outcome.Status, outcome.Reason = report.Failed, t.err.Error()
		outcome.NoVerdict, outcome.Blocked = errors.As(t.err, new(noVerdict)), errors.As(t.err, new(blocked))
		if outcome.NoVerdict || errors.As(t.err, new(skipped)) {
			outcome.Status = report.Skipped
		}
	}
	return outcome
}
