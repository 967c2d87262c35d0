package run

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/scenario"
)

// Scenarios runs those of a revision. With an upgrade, the cluster still has the revision before it.
func (c *Cluster) Scenarios(ctx context.Context, record *Record, in *Input, units []report.Unit, upgrade func(context.Context) ([]report.Unit, error)) error {
	record.Stage("running the scenarios")
	world := scenario.World{
		Client: c.Client, Env: in.Repository.Env, Units: units, Skip: maps.Clone(in.Settings.SkipTags), Upgrade: upgrade,
		LeftOut: in.leftOut, Variables: config.Overlaid(c.provided.Variables, in.Settings.StandIns.Variables),
		Drill: &drill{Cluster: c, record: record},
		Done: func(outcome report.Scenario) {
			if outcome.Status == report.Failed && c.learnSecrets(ctx) != nil {
				return
			}
			record.progress.Scenario(outcome)
		},
	}
	if !c.capabilities.Workloads {
		for _, tag := range []string{scenario.Workloads, scenario.Dataplane} {
			world.Skip[tag] = "containers do not run on this provider"
		}
	}
	// Each step has its own limit, so the scenarios get a timeout of their own.
	c.Current.extend()
	err := c.Current.within(ctx, func(ctx context.Context) error {
		record.Scenarios = in.Suite.Run(ctx, world)
		return context.Cause(ctx)
	})
	return errors.Join(err, c.excuseScenarios(ctx, record), c.learnSecrets(ctx))
}

// skipsDataplane reports whether the settings say that no Gateway's proxy can run.
func (in *Input) skipsDataplane() bool {
	return in.Settings.SkipTags[scenario.Dataplane]+in.Settings.SkipTags[strings.TrimPrefix(scenario.Dataplane, "@")] != ""
}
