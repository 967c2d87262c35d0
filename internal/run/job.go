package run

import (
	"context"
	"errors"

	"github.com/bringup-dev/bringup/internal/change"
)

// Step is one stage of a command.
type Step func(context.Context) error

// ErrDone ends the steps of a command early, with no trouble: the record has all that the verdict needs.
var ErrDone = errors.New("nothing is left to do")

// Steps runs steps in turn, up to the first that returns an error.
func Steps(ctx context.Context, steps ...Step) error {
	for _, step := range steps {
		err := step(ctx)
		if errors.Is(err, ErrDone) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Job is what the steps of one command share. Its methods are the steps that several commands have.
type Job struct {
	*Record
	Options Options
	// Input is the revision under test.
	Input *Input
	// Old is the one that a change starts from, if it has the environment. Delta lies between the two.
	Old   *Input
	Delta *change.Change
	// Cluster is nil while there is none.
	Cluster *Cluster
	// Outcome is where the revision came to rest.
	Outcome Outcome

	// cleanUp removes the files of the old revision.
	cleanUp func()
}

// NewJob starts the clock.
func NewJob(command string, options Options, progress Progress) *Job {
	return &Job{Record: NewRecord(command, options.Env, progress), Options: options, cleanUp: func() {}}
}

// Run runs steps, and deletes the cluster that they leave, however they end.
func (j *Job) Run(ctx context.Context, steps ...Step) (err error) {
	defer func() {
		err = errors.Join(err, j.Close(ctx))
		j.cleanUp()
	}()
	return Steps(ctx, steps...)
}

// Read reads and checks the revision.
func (j *Job) Read(ctx context.Context) (err error) {
	j.Stage("reading the repository")
	options := j.Options
	options.downloading = j.Meter
	j.Input, err = Read(ctx, options)
	if err == nil {
		j.Describe(j.Input)
	}
	return err
}

// StopIfBroken spares a cluster that could not change the verdict.
func (j *Job) StopIfBroken(context.Context) error {
	if j.Input.Broken() || j.Error != "" {
		return ErrDone
	}
	return nil
}

// Open makes a cluster for this revision alone.
func (j *Job) Open(ctx context.Context) (err error) {
	j.Cluster, err = Open(ctx, j.Record, j.Input, Lease{})
	return err
}

// BringUp waits for the cluster's current rollout, and records its outcome.
func (j *Job) BringUp(ctx context.Context) (err error) {
	j.Stage("reconciling")
	j.Outcome, err = j.Cluster.Current.BringUp(ctx, j.Record)
	j.Add(j.Outcome)
	return err
}

// RunScenarios runs those of the revision.
func (j *Job) RunScenarios(ctx context.Context) error {
	return j.Cluster.Scenarios(ctx, j.Record, j.Input, j.Outcome.Units, nil)
}

// ConfirmUp fails a revision that came up and has not stayed up.
func (j *Job) ConfirmUp(ctx context.Context) error {
	if !j.Outcome.Up {
		return ErrDone
	}
	outcome, err := j.Cluster.Current.Settle(ctx, j.Record)
	if !outcome.Up {
		j.Add(outcome)
	}
	return err
}

// Close deletes the cluster, if there is one.
func (j *Job) Close(ctx context.Context) error {
	cluster := j.Cluster
	if cluster == nil {
		return nil
	}
	j.Cluster = nil
	return cluster.Close(ctx, j.Record)
}
