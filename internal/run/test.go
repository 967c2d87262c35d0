package run

import (
	"context"

	"github.com/bringup-dev/bringup/internal/report"
)

// Test brings a revision up in a cluster of its own.
func Test(ctx context.Context, options Options, progress Progress) (*report.Report, error) {
	job := NewJob("test", options, progress)
	return job.Finish(job.Run(ctx,
		job.Read,
		job.StopIfBroken,
		job.Open,
		job.BringUp,
		job.RunScenarios,
		job.ConfirmUp,
	))
}
