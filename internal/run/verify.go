package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/order"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/rule"
	"github.com/bringup-dev/bringup/internal/scenario"
	"github.com/bringup-dev/bringup/internal/timeline"
)

// A lost race ends in one of these, and the order proof says why there was a race.
var lostRaces = []string{rule.MissingKind, rule.MissingNamespace, rule.WebhookUnavailable, rule.MissingVariables}

// Judge settles the cluster, proves its order, and records both.
func (s *Session) Judge(ctx context.Context, record *Record, stage string) (Outcome, error) {
	record.Stage(stage)
	outcome, err := s.Settle(ctx, record)
	if err == nil {
		err = s.Prove(ctx, record, &outcome)
	}
	// A later revision's pods may have crashed for an earlier one.
	if err == nil && outcome.Up && !s.revised {
		view, _ := s.look(ctx)
		if lucky := (resting{Assessment: diagnose.Lucky(view), view: view}); len(lucky.Causes) > 0 {
			var findings []report.Finding
			findings, outcome.Evidence, err = s.explain(ctx, record, &lucky)
			outcome.Findings = append(outcome.Findings, findings...)
		}
	}
	if err == nil && outcome.Up && len(s.Input.Only) == 0 && !s.Input.borrowedSettings {
		err = s.players.Unmatched(ctx)
	}
	return outcome, err
}

// Prove adds the findings of the order proof to an outcome.
func (s *Session) Prove(ctx context.Context, record *Record, outcome *Outcome) error {
	facts := &order.Facts{Repository: s.Input.Repository, Before: maps.Clone(s.before)}
	for _, o := range s.Input.Repository.Supplied {
		// A stand-in for what a unit makes appears early, but a real cluster has to wait for it.
		facts.Before[o.ID] = s.Input.Repository.Owner(o.ID) == nil
	}
	for _, unit := range s.timeline.State().Sorted() {
		if unit.Phase != timeline.Suspended {
			facts.Units = append(facts.Units, order.Unit{Unstructured: unit.Object, Inventory: unit.Inventory, Errors: unit.Errors})
		}
	}
	if err := facts.Gather(ctx, s.Client); err != nil {
		return stopped(ctx, err)
	}
	proof := order.Prove(facts)
	outcome.Findings = slices.DeleteFunc(outcome.Findings, func(cause report.Finding) bool {
		return slices.ContainsFunc(proof.Findings, func(gap report.Finding) bool {
			return gap.Object == cause.Object && gap.Severity == report.SeverityError && slices.Contains(lostRaces, cause.Rule)
		})
	})
	outcome.Findings = append(outcome.Findings, proof.Findings...)
	for _, inferred := range proof.Inferred {
		if !slices.Contains(record.InferredOrder, inferred) {
			record.InferredOrder = append(record.InferredOrder, inferred)
		}
	}
	return nil
}

// Add takes an outcome into the report.
func (r *Record) Add(outcome Outcome) {
	r.Units, r.Evidence = outcome.Units, append(r.Evidence, outcome.Evidence...)
	r.Findings = slices.Concat(outcome.Findings, r.Findings)
	r.hasCauses = r.hasCauses || !outcome.Up && report.HasErrors(outcome.Findings)
}

// Verify judges the revision that the cluster has been given, and runs its scenarios.
func (s *Session) Verify(ctx context.Context, record *Record) error {
	outcome, err := s.Judge(ctx, record, "reconciling")
	record.Add(outcome)
	if err != nil {
		return err
	}
	if err := s.Scenarios(ctx, record, s.Input, outcome.Units, nil); err != nil || !outcome.Up {
		return err
	}
	return s.Recheck(ctx, record)
}

// Recheck fails a cluster that came up and has not stayed up.
func (s *Session) Recheck(ctx context.Context, record *Record) error {
	outcome, err := s.Settle(ctx, record)
	if !outcome.Up {
		record.Add(outcome)
	}
	return err
}

// Scenarios runs those of a revision. With an upgrade, the cluster still has the revision before it.
func (s *Session) Scenarios(ctx context.Context, record *Record, in *Input, units []report.Unit, upgrade func(context.Context) ([]report.Unit, error)) error {
	record.Stage("running the scenarios")
	world := scenario.World{
		Client: s.Client, Env: in.Repository.Env, Units: units, Skip: maps.Clone(in.Settings.SkipTags), Upgrade: upgrade,
		Excluded: in.excludedComponents(), Variables: config.Overlaid(s.cluster.Variables, in.Settings.StandIns.Variables),
		Drill: &drill{Session: s, record: record},
		Done: func(outcome report.Scenario) {
			if outcome.Status == report.Failed && s.learnSecrets(ctx) != nil {
				return
			}
			record.progress.Scenario(outcome)
		},
	}
	if !s.capabilities.Workloads {
		for _, tag := range []string{scenario.Workloads, scenario.Dataplane} {
			world.Skip[tag] = "containers do not run on this provider"
		}
	}
	// Each step has its own limit, so the scenarios get a timeout of their own.
	s.Extend()
	err := s.within(ctx, func(ctx context.Context) error {
		record.Scenarios = in.Suite.Run(ctx, world)
		return context.Cause(ctx)
	})
	return errors.Join(err, s.excuseScenarios(ctx, record), s.learnSecrets(ctx))
}

// Extend gives the cluster a whole timeout from now.
func (s *Session) Extend() { s.deadline = time.Now().Add(s.Input.Settings.Timeout) }
