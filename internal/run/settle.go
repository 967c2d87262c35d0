package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/scenario"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

const (
	assessEvery = 250 * time.Millisecond
	restPerUnit = 5 * time.Millisecond
	// outageLimit is how long the API server may be silent. One that restarts is back well within it.
	outageLimit = time.Minute
)

// Outcome is where a revision came to rest.
type Outcome struct {
	Units    []report.Unit
	Findings []finding.Finding
	Evidence []report.Evidence
	// Up is set when every unit is Ready and every workload healthy.
	Up bool
}

// Settle waits until everything is up or nothing can make progress. Its error means that there is no
// verdict; the outcome then holds what was certain all the same.
func (r *Rollout) Settle(ctx context.Context, record *Record) (Outcome, error) {
	return r.settle(ctx, record, resting{})
}

// SettleUnless is Settle, which stops waiting once the run is lost. It then names only the causes that nothing could have cured.
func (r *Rollout) SettleUnless(ctx context.Context, record *Record, lost func() bool) (Outcome, error) {
	return r.settle(ctx, record, resting{lost: lost})
}

func (r *Rollout) settle(ctx context.Context, record *Record, rest resting) (Outcome, error) {
	err := r.within(ctx, func(ctx context.Context) error { return r.watch(ctx, record, &rest) })
	record.KubernetesVersion = r.version
	record.AddStandIns(r.differences()...)
	record.AddStandIns(substitutes(r.timeline.State())...)
	record.addRefusals(r.seal.Refusals())
	if rest.view == nil {
		return Outcome{Units: r.Input.Repository.Report()}, err
	}
	if errors.Is(err, errTimeUp) && rest.reachable && (!rest.Up() || len(rest.again) == 0) {
		err = nil
		rest.overdue()
	}
	outcome := Outcome{Up: err == nil && rest.Up() && !rest.cutShort}
	r.state = down
	if outcome.Up {
		r.state = up
	}
	outcome.Units = r.units(rest.view, rest.Assessment)
	if err == nil {
		err = r.learnSecrets(ctx)
	}
	if err != nil {
		// What Flux said last may quote a Secret that could not be read any more.
		for i := range outcome.Units {
			outcome.Units[i].Message = ""
			outcome.Units[i].Retries = nil
		}
	} else if !outcome.Up {
		outcome.Findings, outcome.Evidence, err = r.explain(ctx, &rest)
	} else {
		record.addNotChecked(rest.crowd...)
		if rest.view.NoDataplane && r.capabilities.Workloads && r.Input.Repository.Definition(reference.Gateway) != nil {
			record.addNotChecked(report.NotChecked{What: "that Gateways are Programmed", Why: scenario.Dataplane + " is skipped"})
		}
	}
	return outcome, err
}

// resting is the latest look at the cluster.
type resting struct {
	diagnose.Assessment
	view      *diagnose.View
	reachable bool
	// crowd is set once a look has found that further workers may have hidden a wait.
	crowd []report.NotChecked
	// again lists the units that have yet to be asked to reconcile again.
	again []object.ID
	// lost, if set, tells when further waiting is of no use. cutShort is set if that ended it.
	lost     func() bool
	cutShort bool
}

func (r *resting) noteCrowd() {
	if program, units := r.view.Crowded(r.Assessment); program != "" {
		r.crowd = []report.NotChecked{{
			What: "that " + program + " has enough workers",
			Why:  report.Some(units, 6) + " would have held them all while their pods lacked something; --untuned shows whether the unit that supplies it gets its turn",
		}}
	}
}

// overdue blames the units that were still at work.
func (r *resting) overdue() {
	for _, id := range slices.SortedFunc(maps.Keys(r.Working), object.Compare) {
		r.Causes = append(r.Causes, r.view.Overdue(id, r.Working[id]))
	}
}

// look assesses the cluster as it is now.
func (r *Rollout) look(ctx context.Context) (*diagnose.View, diagnose.Assessment) {
	view := &diagnose.View{
		State: r.timeline.State(), Repository: r.Input.Repository, Containers: r.capabilities.Workloads, OwnCNI: r.Input.Settings.OwnCNI(),
		NoAddresses:  !r.capabilities.LoadBalancers && r.Input.Settings.StandIns.LoadBalancer.Address == "none",
		Refused:      r.seal.ByPod(),
		ExplainFetch: r.proxy.Explain, Idle: r.lacks.Idle, Assumed: r.lacks.Assumed, NoDataplane: r.Input.skipsDataplane(),
	}
	r.observer.Fill(ctx, view)
	return view, diagnose.Assess(view)
}

// watch looks at the cluster until two looks in a row find it up, or stuck.
func (r *Rollout) watch(ctx context.Context, record *Record, rest *resting) error {
	waker := r.newWaker()
	watchdog := waker.newWatchdog()
	defer func() { record.AddStandIns(waker.standIns()...) }()
	probe := r.probeAPIServer(ctx)
	live := liveUnits{rollout: r, record: record}
	// A second reconciliation is only news if it fails.
	quiet := len(rest.again) > 0
	refresh := r.upgrading()
	for confirming := false; ; {
		began := time.Now()
		view, assessment := r.look(ctx)
		outage, err := probe()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		rest.Assessment = assessment
		rest.view = view
		rest.reachable = outage == 0
		switch {
		case view.Err != nil:
			return view.Err
		case outage > outageLimit:
			return fmt.Errorf("the API server has not answered for %s: %w", outageLimit, err)
		case outage > 0:
			watchdog = waker.newWatchdog()
			r.interrupted = r.interrupted || isGone(err)
		}
		if !quiet || len(assessment.Causes) > 0 {
			live.show(ctx, view, assessment)
		}
		rest.noteCrowd()
		if rest.cutShort = rest.lost != nil && rest.lost(); rest.cutShort {
			return nil
		}
		done := assessment.Up() && len(rest.again) == 0 || watchdog.Stuck(assessment, view.Now)
		if done && refresh {
			refresh = false
			done = false
			watchdog = waker.newWatchdog()
			r.refreshIndirectReaders(ctx)
		}
		if done && confirming {
			return nil
		}
		confirming = done
		if done {
			if err := errors.Join(r.timeline.CatchUp(ctx, r.Client), r.observer.CatchUp(ctx), r.seal.CatchUp(ctx)); err != nil {
				return err
			}
			continue
		}
		rest.again = r.requestAgain(ctx, view.State, rest.again)
		waker.wake(ctx, assessment.Nudges, view.Now)
		// With many units, looking must not take the processor from Flux.
		time.Sleep(min(10*time.Since(began), time.Duration(len(view.Units))*restPerUnit, time.Second))
		select {
		case <-ctx.Done():
		case <-r.timeline.Changed():
		case <-time.After(assessEvery):
		}
	}
}

// explain turns the causes into findings, and gathers the evidence.
func (r *Rollout) explain(ctx context.Context, rest *resting) ([]finding.Finding, []report.Evidence, error) {
	if rest.cutShort {
		rest.Causes = slices.DeleteFunc(rest.Causes, func(c diagnose.Cause) bool { return !c.Final })
	} else if len(rest.Causes) == 0 {
		return nil, nil, errors.New("some units are not Ready, and bringup found no cause")
	}
	evidence := r.observer.Explain(ctx, rest.view, &rest.Assessment, redact.Text)
	r.excuseOtherFlux(rest.Causes)
	if r.interrupted {
		diagnose.ExcuseInterrupted(rest.Causes)
	}
	rest.view.ExcuseUnproved(rest.Causes)
	findings, err := blame(rest.Causes)
	return findings, evidence, err
}
