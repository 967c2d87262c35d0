// Package gate rehearses a change: it upgrades a cluster from an old revision to the working tree, and judges the change.
package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
)

// Options are those of a test, whose Since is the revision to start from.
type Options struct {
	run.Options
	Rollback bool
}

// gate is a job whose revision under test is the new one.
type gate struct {
	*run.Job
	// certain holds what the files alone tell about the upgrade.
	certain []finding.Finding
	// wanted is what a new cluster of the new revision holds, and original what one of the old revision holds.
	wanted, original state
}

// Run gives a verdict on the change.
func Run(ctx context.Context, options Options, progress run.Progress) (*report.Report, error) {
	g := &gate{Job: run.NewJob("gate", options.Options, progress)}
	steps := []run.Step{
		g.Read,
		g.ReadOld,
		g.StopIfUnreached,
		g.ExcuseInherited,
		g.foresee,
		g.Narrow,
		g.stopIfNoVerdict,
		g.installNew,
		g.Close,
		g.installOld,
		g.stopIfNewIsDown,
		g.upgrade,
		g.ConfirmUp,
	}
	if options.Rollback {
		steps = append(steps, g.rollBack)
	}
	return g.Finish(g.Run(ctx, steps...))
}

// foresee looks at the whole of both revisions, before any unit is left out.
func (g *gate) foresee(context.Context) error {
	if g.certain = g.Delta.Certain(); g.Policy.Rejects(g.certain) && !g.Options.SkipCheck {
		g.Findings = append(g.Delta.Foreseen(), g.Findings...)
		g.Note("the upgrade is certain to fail, so no cluster is made; --skip-check rehearses it all the same")
		return run.ErrDone
	}
	return nil
}

// stopIfNoVerdict records what was foreseen, and ends a run that has no verdict already.
func (g *gate) stopIfNoVerdict(context.Context) error {
	if g.Findings = append(g.Findings, g.certain...); g.Error != "" {
		return run.ErrDone
	}
	return nil
}

// installNew brings the new revision up from nothing, and learns what it wants, charts included.
func (g *gate) installNew(ctx context.Context) (err error) {
	if g.Input.Broken() {
		return nil
	}
	if err := g.Open(ctx); err != nil {
		return err
	}
	g.Stage("bringing the new revision up from nothing")
	g.Outcome, err = g.Cluster.Current.BringUp(ctx, g.Record)
	g.Add(g.Outcome)
	if err == nil && g.Outcome.Up {
		g.wanted, err = readState(ctx, g.Cluster.Client)
	}
	if err == nil && g.Old == nil {
		err = g.RunScenarios(ctx)
	}
	return err
}

// installOld brings the old revision up, in the cluster that is then upgraded.
func (g *gate) installOld(ctx context.Context) (err error) {
	switch {
	case g.Old != nil && g.Old.Broken():
		return g.oldIsBroken(g.Old.Findings)
	case g.Old == nil || g.Input.Broken():
		return run.ErrDone
	}
	lease := run.Lease{Stays: true, Drills: g.Input.Suite.Commits(), For: 6 * g.Input.Settings.Timeout}
	g.Cluster, err = run.Open(ctx, g.Record, g.Old, lease)
	if err != nil {
		return err
	}
	g.Stage("bringing the old revision up")
	was, err := g.Cluster.Current.Settle(ctx, g.Record)
	if err == nil {
		err = g.Cluster.Current.Prove(ctx, g.Record, &was)
	}
	if err != nil {
		return err
	}
	if !was.Up {
		g.Evidence = append(g.Evidence, was.Evidence...)
		return g.oldIsBroken(was.Findings)
	}
	if g.Outcome.Up {
		g.Findings = g.Excused(g.Findings, was.Findings)
	}
	return nil
}

// stopIfNewIsDown ends the run if the new revision did not come up from nothing. Such a run never passes.
func (g *gate) stopIfNewIsDown(ctx context.Context) error {
	if g.Outcome.Up {
		return nil
	}
	if err := g.RunScenarios(ctx); err != nil {
		return err
	}
	if g.Decision().Verdict != finding.Pass {
		return run.ErrDone
	}
	return errors.New("the new revision does not come up from nothing, so the upgrade was not rehearsed; a waiver cannot stand in for that")
}

// upgrade moves the cluster to the new revision, in the middle of that revision's scenarios.
func (g *gate) upgrade(ctx context.Context) (err error) {
	g.original, err = readState(ctx, g.Cluster.Client)
	if err != nil {
		return err
	}
	units := g.Outcome.Units
	g.Outcome = run.Outcome{}
	var moveErr error
	err = g.Cluster.Scenarios(ctx, g.Record, g.Input, units, func(context.Context) ([]report.Unit, error) {
		g.Stage("upgrading")
		g.Outcome, moveErr = g.move(ctx, move{from: g.Old, to: g.Input, before: g.original, wanted: g.wanted, when: "In the upgrade, "})
		g.Add(g.Outcome)
		g.Stage("running the scenarios")
		return g.Outcome.Units, moveErr
	})
	return errors.Join(moveErr, err)
}

// rollBack moves the cluster back to the old revision.
func (g *gate) rollBack(ctx context.Context) error {
	g.Stage("rolling back")
	now, err := readState(ctx, g.Cluster.Client)
	if err != nil {
		return err
	}
	back, err := g.move(ctx, move{from: g.Input, to: g.Old, before: now, wanted: g.original, when: "In the rollback, ", back: true})
	if back.Up {
		back.Units = g.Units
	}
	g.Add(back)
	return err
}

// move is a switch of revision.
type move struct {
	from, to *run.Input
	// before is what the cluster holds, and wanted what a new cluster of the target revision holds.
	before, wanted state
	when           string
	back           bool
}

func (g *gate) move(ctx context.Context, m move) (run.Outcome, error) {
	if err := g.Cluster.Switch(ctx, m.to); err != nil {
		return run.Outcome{Units: g.Units}, err
	}
	outcome, err := g.settleUnlessLost(ctx, m)
	if err != nil {
		return outcome, err
	}
	after, err := readState(ctx, g.Cluster.Client)
	if err != nil {
		return outcome, err
	}
	outcome.Findings = slices.Concat(m.staleCRDs(after, outcome), outcome.Findings, m.losses(after), m.unservedVersions(after))
	for i := range outcome.Findings {
		outcome.Findings[i].Message = m.when + outcome.Findings[i].Message
	}
	return outcome, nil
}

// oldIsBroken records the faults of the old revision, and leaves no verdict: with nothing to upgrade from, no fault can be laid on the change.
func (g *gate) oldIsBroken(findings []finding.Finding) error {
	newIs := "The new revision does come up from nothing: 'bringup test' is enough for a change that repairs it."
	if finding.HasErrors(g.Findings) {
		newIs = "The new revision does not come up from nothing either."
	}
	for _, f := range findings {
		if f.Severity == finding.Error {
			f.Message = "In the old revision, " + f.Message
			g.Findings = append(g.Findings, f)
		}
	}
	g.Policy.WarnOnly = true
	return fmt.Errorf("the old revision, %s, is itself broken, so the upgrade was not rehearsed and the change is not blamed.\n%s", g.Options.Since.From, newIs)
}
