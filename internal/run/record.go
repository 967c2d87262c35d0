package run

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report"
)

// Progress shows a run as it goes.
type Progress interface {
	cluster.Progress
	Stage(name string)
	Units(units []report.Unit)
	Scenario(outcome report.Scenario)
}

// Record collects the report of one command, and shows its progress.
type Record struct {
	*report.Report
	// Policy says which findings count.
	Policy   finding.Policy
	progress Progress
	stages   sync.Mutex
}

// NewRecord starts the clock.
func NewRecord(command, env string, progress Progress) *Record {
	return &Record{progress: progress, Report: &report.Report{
		SchemaVersion: report.SchemaVersion, Command: command, Env: env, StartedAt: time.Now().UTC(),
	}}
}

// Describe fills in what is known of a revision before any cluster.
func (r *Record) Describe(in *Input) {
	repository := in.Repository
	r.Policy = in.Settings.Policy()
	r.Env = repository.Env
	r.Provider = in.Settings.Provider
	r.Revision = repository.Revision
	r.Units = repository.Report()
	r.Findings = slices.Clone(in.Findings)
	r.NotChecked = slices.Concat(in.NotChecked, in.Suite.NotRun())
	r.InferredOrder = slices.Clone(repository.InferredOrder)
	r.AddStandIns(repository.StandIns...)
	findings, obstacle := check.ForCluster(repository, in.Settings)
	r.Findings = append(r.Findings, findings...)
	if obstacle != "" && !in.Broken() {
		r.Fail(errors.New(obstacle))
	}
}

// AddStandIns lists each stand-in once.
func (r *Record) AddStandIns(standIns ...report.StandIn) {
	r.StandIns = appendNew(r.StandIns, standIns...)
}

func (r *Record) addNotChecked(list ...report.NotChecked) {
	r.NotChecked = appendNew(r.NotChecked, list...)
}

// Add takes an outcome into the report.
func (r *Record) Add(outcome Outcome) {
	r.Units = outcome.Units
	r.Evidence = append(r.Evidence, outcome.Evidence...)
	r.Findings = slices.Concat(outcome.marked(), r.Findings)
}

// appendNew appends the items that a list lacks.
func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Stage ends the current stage and begins the next.
func (r *Record) Stage(name string) {
	r.endStage()
	r.stages.Lock()
	defer r.stages.Unlock()
	r.Stages = append(r.Stages, report.Stage{Name: name, StartedAt: time.Now().UTC()})
	r.progress.Stage(name)
}

func (r *Record) endStage() {
	r.stages.Lock()
	defer r.stages.Unlock()
	if last := len(r.Stages) - 1; last >= 0 && r.Stages[last].Seconds == 0 {
		r.Stages[last].Seconds = time.Since(r.Stages[last].StartedAt).Round(time.Millisecond).Seconds()
	}
}

// Note prints a line that stays.
func (r *Record) Note(format string, args ...any) {
	r.progress.Note(format, args...)
}

// Meter shows how far a long step has come.
func (r *Record) Meter(label string, fraction float64) { r.progress.Meter(label, fraction) }

// Fail notes why there may be no verdict.
func (r *Record) Fail(err error) {
	if err != nil && !strings.Contains(r.Error, err.Error()) {
		r.Error = strings.TrimSpace(r.Error + "\n" + err.Error())
	}
}

// Finish gives the verdict. It passes a usage error on, and records any other.
func (r *Record) Finish(err error) (*report.Report, error) {
	r.Fail(err)
	r.endStage()
	r.Seconds = time.Since(r.StartedAt).Round(time.Millisecond).Seconds()
	r.Conclude(r.Policy)
	if errors.As(err, &config.UsageError{}) {
		return r.Report, config.Usagef("%s", r.Error)
	}
	return r.Report, nil
}

// Decision gives the verdict that the run would have if it finished now.
func (r *Record) Decision() finding.Decision {
	return finding.Decide(r.Findings, r.Policy, r.Outcomes())
}
