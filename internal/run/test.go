package run

import (
	"context"

	"github.com/bringup-dev/bringup/internal/report"
)

// Test brings a revision up in a cluster of its own.
func Test(ctx context.Context, options Options, progress Progress) (*report.Report, error) {
	job := NewJob("test", options, progress)
	steps := []Step{job.StopIfNoEngine, job.Read}
	if options.Since.From != "" {
		// A change may need no cluster, and only its charts can tell.
		steps = []Step{job.Read, job.ReadOld, job.StopIfUnreached, job.Narrow}
	}
	return job.Finish(job.Run(ctx, append(steps,
		job.StopIfBroken,
		job.Open,
		job.BringUp,
		job.RunScenarios,
		job.ConfirmUp,
	)...))
}
