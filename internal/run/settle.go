package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/pulled"
	"github.com/bringup-dev/bringup/internal/redact"
	"github.com/bringup-dev/bringup/internal/report"
)

const (
	assessEvery = 250 * time.Millisecond
	restPerUnit = 5 * time.Millisecond
	// An API server that restarts is back well within this.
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
func (s *Session) Settle(ctx context.Context, record *Record) (Outcome, error) {
	rest := resting{images: pulled.Images{}}
	err := s.within(ctx, func(ctx context.Context) error { return s.watch(ctx, record, &rest) })
	record.KubernetesVersion = s.version
	record.AddStandIns(s.standIns()...)
	record.AddStandIns(substitutes(s.timeline.State())...)
	record.addRefusals(s.seal.Refusals())
	if rest.view == nil {
		return Outcome{Units: s.Input.Repository.Report()}, err
	}
	if errors.Is(err, errTimeUp) && rest.reachable {
		err = nil
		rest.overdue()
	}
	outcome := Outcome{Up: err == nil && rest.Settled()}
	s.wasDown = !outcome.Up
	outcome.Units = s.units(rest.view, rest.Assessment)
	if err == nil {
		err = s.learnSecrets(ctx)
	}
	if err != nil {
		// What Flux said last may quote a Secret that could not be read any more.
		for i := range outcome.Units {
			outcome.Units[i].Message, outcome.Units[i].Retries = "", nil
		}
	} else if !outcome.Up {
		outcome.Findings, outcome.Evidence, err = s.explain(ctx, record, &rest)
	} else {
		record.NotChecked = append(record.NotChecked, rest.crowd...)
		rest.images.Remember(s.Input.Repository, redact.Text)
	}
	s.settled = true
	return outcome, err
}

// resting is the latest look at the cluster.
type resting struct {
	diagnose.Assessment
	view      *diagnose.View
	reachable bool
	// images are gathered from every look, since a hook's pod does not stay.
	images pulled.Images
	// crowd is set once a look has found that further workers may have hidden a wait.
	crowd []report.NotChecked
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
		r.Causes = append(r.Causes, r.view.Overdue(diagnose.Timeout, id, r.Working[id]))
	}
}

func (s *Session) look(ctx context.Context) (*diagnose.View, diagnose.Assessment) {
	view := &diagnose.View{
		State: s.timeline.State(), Repository: s.Input.Repository, Containers: s.capabilities.Workloads, OwnCNI: s.Input.Settings.OwnCNI(),
		NoAddresses:  !s.capabilities.LoadBalancers && s.Input.Settings.StandIns.LoadBalancer.Address == "none",
		Refused:      s.seal.ByPod(),
		ExplainFetch: s.proxy.Explain,
	}
	s.observer.Fill(ctx, view)
	return view, diagnose.Assess(view)
}

func (s *Session) watch(ctx context.Context, record *Record, rest *resting) error {
	waker := s.newWaker()
	judge := waker.newJudge()
	defer func() { record.AddStandIns(waker.standIns()...) }()
	pulse := s.takePulse(ctx)
	live := liveUnits{session: s, record: record}
	for confirming := false; ; {
		began := time.Now()
		view, assessment := s.look(ctx)
		down, err := pulse()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		rest.Assessment, rest.view, rest.reachable = assessment, view, down == 0
		if s.capabilities.Workloads && !s.settled {
			for release, pod := range view.ReleasePods {
				rest.images.Add(release, pod)
			}
		}
		switch {
		case view.Err != nil:
			return view.Err
		case down > outageLimit:
			return fmt.Errorf("the API server has not answered for %s: %w", outageLimit, err)
		case down > 0:
			judge = waker.newJudge()
		}
		live.show(ctx, view, assessment)
		rest.noteCrowd()
		done := assessment.Settled() || judge.Hopeless(assessment, view.Now)
		if done && s.switched {
			s.switched, done, judge = false, false, waker.newJudge()
			s.doubtIndirectReaders()
		}
		if done && confirming {
			return nil
		}
		if confirming = done; done {
			if err := errors.Join(s.timeline.CatchUp(ctx, s.Client), s.observer.CatchUp(ctx), s.seal.CatchUp(ctx)); err != nil {
				return err
			}
			continue
		}
		waker.wake(ctx, assessment.Nudges, view.Now)
		// With many units, looking must not take the processor from Flux.
		time.Sleep(min(10*time.Since(began), time.Duration(len(view.Units))*restPerUnit, time.Second))
		select {
		case <-ctx.Done():
		case <-s.timeline.Changed():
		case <-time.After(assessEvery):
		}
	}
}

// explain turns causes into findings. One that is not the repository's fault may be why others were never
// cured, so beside it only those count that nothing could have cured.
func (s *Session) explain(ctx context.Context, record *Record, rest *resting) ([]finding.Finding, []report.Evidence, error) {
	causeless := len(rest.Causes) == 0
	evidence := s.observer.Explain(ctx, rest.view, &rest.Assessment, redact.Text)
	s.excuseOtherFlux(rest.Causes)
	var outages []error
	for _, cause := range rest.Causes {
		if cause.Outside {
			outages = append(outages, fmt.Errorf("%s: %s\n%s", cause.Object, cause.Message, cause.Fix))
		}
	}
	var findings []finding.Finding
	for _, cause := range rest.Causes {
		if len(outages) > 0 && !cause.Final {
			cause.Severity = finding.Warning
		}
		if !cause.Outside {
			findings = append(findings, cause.Finding)
		}
	}
	if causeless {
		outages = append(outages, errors.New("some units are not Ready, and bringup found no cause"))
	}
	return findings, evidence, errors.Join(outages...)
}
