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
	progress Progress
	settings config.Settings
	stages   sync.Mutex
	// hasCauses is set once a revision has failed to come up, for reasons that are among the findings.
	hasCauses bool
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
	r.settings = in.Settings
	r.Env, r.Provider, r.Revision = repository.Env, in.Settings.Provider, repository.Revision
	r.Units, r.Findings, r.NotChecked = repository.Report(), slices.Clone(in.Findings), slices.Concat(in.NotChecked, in.Suite.NotRun())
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
	for _, standIn := range standIns {
		if !slices.Contains(r.StandIns, standIn) {
			r.StandIns = append(r.StandIns, standIn)
		}
	}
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
	r.waive(r.Report)
	r.Judge()
	if errors.As(err, &config.UsageError{}) {
		return r.Report, config.Usagef("%s", r.Error)
	}
	return r.Report, nil
}

// Passes reports whether the run would pass if it finished now.
func (r *Record) Passes() bool {
	trial := *r.Report
	trial.Scenarios, trial.NotChecked = slices.Clone(r.Scenarios), slices.Clone(r.NotChecked)
	r.waive(&trial)
	trial.Judge()
	return trial.Verdict == report.Pass
}

// waive applies the settings to the findings. Where that excuses every cause, what the causes held up was not checked.
func (r *Record) waive(result *report.Report) {
	result.Findings, result.Waived = check.Apply(r.settings, result.Findings)
	if !r.hasCauses || report.HasErrors(result.Findings) || result.Error != "" {
		return
	}
	const why = "it is not Ready, and the cause is waived or lowered"
	for _, unit := range result.Units {
		if !unit.Ready && !unit.Suspended {
			result.NotChecked = append(result.NotChecked, report.NotChecked{What: unit.ID, Why: why})
		}
	}
	for i, s := range result.Scenarios {
		if s.Blocked {
			result.Scenarios[i].Status, result.Scenarios[i].Reason = report.Skipped, s.Reason+"; the cause is waived or lowered"
		}
	}
}

// Acquit makes every finding a warning, whatever the settings say of its rule.
func (r *Record) Acquit() {
	r.settings.Rules = nil
	for i := range r.Findings {
		r.Findings[i].Severity = report.SeverityWarning
	}
}
