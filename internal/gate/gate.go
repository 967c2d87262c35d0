// Package gate rehearses a change: it upgrades a cluster from an old revision to the working tree, and judges the change.
package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
)

// Options are those of a test, and the revision to start from.
type Options struct {
	run.Options
	// From is a Git ref or a folder.
	From     string
	Rollback bool
}

type gate struct {
	Options
	record   *run.Record
	old, new *run.Input
	// fresh is how the new revision came up from nothing, and wanted what its cluster then held.
	fresh  run.Outcome
	wanted state
}

// Run gives a verdict on the change.
func Run(ctx context.Context, options Options, progress run.Progress) (*report.Report, error) {
	g := &gate{Options: options, record: run.NewRecord("gate", options.Env, progress)}
	return g.record.Finish(g.run(ctx))
}

func (g *gate) run(ctx context.Context) (err error) {
	g.record.Stage("reading both revisions")
	if g.new, err = run.Read(ctx, g.Options.Options); err != nil {
		return err
	}
	g.record.Describe(g.new)
	cleanUp, err := g.readOld(ctx)
	defer cleanUp()
	if err != nil {
		return err
	}
	if !g.describeChange() {
		g.record.Findings, g.record.StandIns = nil, nil
		return nil
	}
	if g.record.Error != "" {
		return nil
	}
	if !g.new.Broken() {
		err := run.With(ctx, g.record, g.new, run.Lease{}, func(session *run.Session) error { return g.installFresh(ctx, session) })
		if err != nil {
			return err
		}
	}
	switch {
	case g.old == nil:
		return nil
	case g.old.Broken():
		return g.oldIsBroken(g.old.Findings)
	case g.new.Broken():
		return nil
	}
	lease := run.Lease{Stays: true, Drills: g.new.Suite.Commits(), For: 6 * g.new.Settings.Timeout}
	return run.With(ctx, g.record, g.old, lease, func(session *run.Session) error { return g.rehearse(ctx, session) })
}

// describeChange reports whether anything reaches the environment.
func (g *gate) describeChange() bool {
	change := &report.Change{From: g.From, To: g.new.Repository.Revision}
	if change.To == "" {
		change.To = "the working tree"
	}
	g.record.Change = change
	before := &repo.Repository{}
	if g.old != nil {
		before = g.old.Repository
		reaches, why := repo.Reaches(before, g.new.Repository)
		if !reaches {
			return false
		}
		change.Differences = []report.Difference{{Kind: "input", Name: why, Action: changed}}
	}
	if found := differences(before, g.new.Repository); len(found) > 0 {
		change.Differences = found
	}
	for _, d := range change.Differences[:min(len(change.Differences), 20)] {
		g.record.Note("%s %s: %s", d.Kind, d.Name, d.Describe())
	}
	return true
}

// installFresh also learns what the new revision wants, charts included.
func (g *gate) installFresh(ctx context.Context, session *run.Session) (err error) {
	g.fresh, err = session.Judge(ctx, g.record, "bringing the new revision up from nothing")
	g.record.Add(g.fresh)
	if err == nil && g.fresh.Up {
		g.wanted, err = readState(ctx, session.Client)
	}
	if err == nil && g.old == nil {
		err = session.Scenarios(ctx, g.record, g.new, g.fresh.Units, nil)
	}
	return err
}

func (g *gate) rehearse(ctx context.Context, session *run.Session) error {
	was, err := session.Judge(ctx, g.record, "bringing the old revision up")
	if err != nil {
		return err
	}
	if !was.Up {
		g.record.Evidence = append(g.record.Evidence, was.Evidence...)
		return g.oldIsBroken(was.Findings)
	}
	g.excuse(was.Findings)
	if !g.fresh.Up {
		if err := session.Scenarios(ctx, g.record, g.new, g.fresh.Units, nil); err != nil || g.record.Decision().Verdict != finding.Pass {
			return err
		}
		return errors.New("the new revision does not come up from nothing, so the upgrade was not rehearsed; a waiver cannot stand in for that")
	}
	before, err := readState(ctx, session.Client)
	if err != nil {
		return err
	}
	var upgraded run.Outcome
	var upgradeErr error
	err = session.Scenarios(ctx, g.record, g.new, g.fresh.Units, func(context.Context) ([]report.Unit, error) {
		g.record.Stage("upgrading")
		upgraded, upgradeErr = g.move(ctx, session, move{from: g.old, to: g.new, before: before, wanted: g.wanted, when: "In the upgrade, "})
		g.record.Add(upgraded)
		g.record.Stage("running the scenarios")
		return upgraded.Units, upgradeErr
	})
	if err = errors.Join(upgradeErr, err); err != nil || !upgraded.Up {
		return err
	}
	if err := session.Recheck(ctx, g.record); err != nil || !g.Rollback {
		return err
	}
	return g.rollBack(ctx, session, before)
}

func (g *gate) rollBack(ctx context.Context, session *run.Session, original state) error {
	g.record.Stage("rolling back")
	now, err := readState(ctx, session.Client)
	if err != nil {
		return err
	}
	back, err := g.move(ctx, session, move{from: g.new, to: g.old, before: now, wanted: original, when: "In the rollback, ", back: true})
	if back.Up {
		back.Units = g.record.Units
	}
	g.record.Add(back)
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

func (g *gate) move(ctx context.Context, session *run.Session, m move) (run.Outcome, error) {
	if err := session.Switch(ctx, m.to); err != nil {
		return run.Outcome{Units: g.record.Units}, err
	}
	outcome, err := session.Settle(ctx, g.record)
	if err != nil {
		return outcome, err
	}
	after, err := readState(ctx, session.Client)
	if err != nil {
		return outcome, err
	}
	outcome.Findings = slices.Concat(m.staleCRDs(after, outcome), outcome.Findings, m.losses(after), m.unservedVersions(after))
	for i := range outcome.Findings {
		outcome.Findings[i].Message = m.when + outcome.Findings[i].Message
	}
	return outcome, nil
}

// excuse keeps a gap in the order that the old revision has too from failing the change.
func (g *gate) excuse(old []finding.Finding) {
	if !g.fresh.Up {
		return
	}
	for i, f := range g.record.Findings {
		same := func(o finding.Finding) bool {
			return o.Rule == f.Rule && o.Object == f.Object && o.Message == f.Message
		}
		if f.Severity == finding.Error && slices.ContainsFunc(old, same) {
			g.record.Findings[i].Severity = finding.Warning
			g.record.Findings[i].Message += ". The old revision has this fault too, so it does not count against the change."
		}
	}
}

// oldIsBroken leaves no verdict: with nothing to upgrade from, no fault can be laid on the change.
func (g *gate) oldIsBroken(findings []finding.Finding) error {
	newIs := "The new revision does come up from nothing: 'bringup test' is enough for a change that repairs it."
	if finding.HasErrors(g.record.Findings) {
		newIs = "The new revision does not come up from nothing either."
	}
	for _, f := range findings {
		if f.Severity == finding.Error {
			f.Message = "In the old revision, " + f.Message
			g.record.Findings = append(g.record.Findings, f)
		}
	}
	g.record.Policy.WarnOnly = true
	return fmt.Errorf("the old revision, %s, is itself broken, so the upgrade was not rehearsed and the change is not blamed.\n%s", g.From, newIs)
}
