package scenario

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/cucumber/godog"

	"github.com/bringup-dev/bringup/internal/report"
)

const parallelism = 8

// run is the state that the scenarios of one Run share.
type run struct {
	World
	suite *Suite
	// id tells this run's objects from those that an earlier, killed one left.
	id string
	// current are the units as they are now; an upgrade changes them.
	current []report.Unit
	// harmedBy names a drill that the cluster did not recover from.
	harmedBy string

	applying  sync.Mutex
	reporting sync.Mutex

	arrivals   sync.WaitGroup
	upgraded   chan struct{}
	upgradeErr error
}

// Run returns the outcomes in the order of the files, the built-in scenario first. A scenario that the
// context or a lost API server cut short is skipped and marked NoVerdict, which Report.Conclude honours.
func (s *Suite) Run(ctx context.Context, world World) []report.Scenario {
	r := &run{World: world, suite: s, id: strings.ToLower(rand.Text()[:6]), current: world.Units, upgraded: make(chan struct{})}
	var all, spanning, parallel, serial []*trial
	for i, p := range s.plans {
		t := &trial{run: r, plan: p, name: fmt.Sprintf("bringup-%s-%d", r.id, i)}
		all = append(all, t)
		switch {
		case p.gives(upgrade) && world.Upgrade != nil:
			spanning = append(spanning, t)
		case slices.Contains(p.tags, serialTag):
			serial = append(serial, t)
		default:
			parallel = append(parallel, t)
		}
	}
	if world.Upgrade != nil {
		r.spanUpgrade(ctx, spanning)
	}
	r.execute(ctx, parallel, parallelism)
	// One at a time, since a drill may leave the cluster unfit for the next.
	for _, t := range serial {
		r.execute(ctx, []*trial{t}, 1)
	}

	outcomes := make([]report.Scenario, len(all))
	for i, t := range all {
		outcomes[i] = t.outcome
	}
	return outcomes
}

// spanUpgrade runs the trials up to their upgrade step, upgrades, and lets them go on.
func (r *run) spanUpgrade(ctx context.Context, trials []*trial) {
	for _, t := range trials {
		r.arrivals.Add(1)
		t.arrive = sync.OnceFunc(r.arrivals.Done)
	}
	var running sync.WaitGroup
	// One more slot lets godog pass over other scenarios while all of these wait.
	running.Go(func() { r.execute(ctx, trials, len(trials)+1) })
	r.arrivals.Wait()
	units, err := r.current, context.Cause(ctx)
	if err == nil {
		units, err = r.Upgrade(ctx)
	}
	r.current, r.upgradeErr = units, err
	close(r.upgraded)
	running.Wait()
}

// execute gives each trial its outcome.
func (r *run) execute(ctx context.Context, trials []*trial, concurrency int) {
	due := map[string]*trial{}
	for _, t := range trials {
		if t.err = t.obstacle(ctx); t.err == nil {
			due[t.plan.id] = t
		} else {
			t.finish(ctx)
		}
	}
	if len(due) == 0 {
		return
	}
	// godog indexes features by name, and the built-in one has none.
	files := slices.Clone(r.suite.files)
	files[0].Name = BuiltIn
	godog.TestSuite{
		ScenarioInitializer: func(scenario *godog.ScenarioContext) { bind(scenario, due) },
		Options: &godog.Options{
			FeatureContents: files, Concurrency: concurrency, DefaultContext: ctx,
			Strict: true, Format: "progress", Output: io.Discard,
		},
	}.Run()
	for _, t := range due {
		t.finish(ctx)
	}
}

// bind makes godog run one scenario's steps on its trial, or pass over a scenario that is not due.
func bind(scenario *godog.ScenarioContext, due map[string]*trial) {
	var t *trial
	scenario.Before(func(ctx context.Context, pickle *godog.Scenario) (context.Context, error) {
		if t = due[pickle.Id]; t == nil {
			return ctx, godog.ErrSkip
		}
		return ctx, nil
	})
	for _, d := range definitions() {
		scenario.Step(d.pattern, func(ctx context.Context) error { return t.advance(ctx) })
	}
	scenario.After(func(ctx context.Context, _ *godog.Scenario, err error) (context.Context, error) {
		if t == nil {
			return ctx, nil
		}
		if t.err == nil && err != nil {
			t.err = noVerdict{errors.Join(errors.New("bringup failed in a step"), err)}
		}
		t.finish(ctx)
		return ctx, nil
	})
}
