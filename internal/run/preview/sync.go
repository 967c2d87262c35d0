package preview

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/bringup-dev/bringup/internal/change"

	"github.com/bringup-dev/bringup/internal/config/grant"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
)

var notFromNothing = report.StandIn{
	What: "the cluster was already up", Caveat: true,
	Why: "a preview takes each revision over the last, and its times and order are those of each unit's first start; 'bringup test' starts from nothing",
}

// sync is a run in the cluster that is there. A revision that check refuses is not sent.
func (h *host) sync(ctx context.Context, request Request, progress run.Progress) reply {
	request, err := request.following(h.first)
	if err != nil {
		return replyOf(nil, err)
	}
	ctx = grant.WithSources(ctx, request.AllowedSources)
	if request.TTL != 0 {
		h.first.TTL = request.TTL
	}
	job := request.job(progress)
	job.Cluster = h.cluster
	job.Note("%s, to the preview %s", request.Options.Dir, h.first.Name)
	err = run.Steps(ctx,
		h.admit(job),
		h.send(job),
		job.BringUp,
		h.scenarios(job, request),
		job.ConfirmUp,
	)
	return h.stay(ctx, job.Record, err)
}

// admit reads a revision, and ends the run if check refuses it, Flux would not apply it, or it needs another cluster.
func (h *host) admit(job *run.Job) run.Step {
	return func(ctx context.Context) error {
		err := job.Read(ctx)
		if err == nil {
			err = h.first.fits(h.cluster.Current.Input.Settings, job.Input.Settings)
		}
		if err == nil {
			job.Findings = append(change.Between(h.cluster.Current.Input.Repository, job.Input.Repository).UnappliedCharts(), job.Findings...)
		}
		if err == nil && job.Policy.Rejects(job.Findings) {
			err = run.ErrDone
		}
		if err != nil {
			job.Note("nothing was sent: the preview keeps its last revision")
		}
		return err
	}
}

// send gives the cluster the revision. It outlasts an interrupted command, which must not leave half a revision.
func (h *host) send(job *run.Job) run.Step {
	return func(context.Context) error {
		job.AddStandIns(notFromNothing)
		job.Stage("sending the working tree")
		return h.cluster.Resend(h.lifetime, job.Input)
	}
}

// scenarios runs them if the request is for a test. Otherwise it ends the run.
func (h *host) scenarios(job *run.Job, request Request) run.Step {
	if request.Test {
		return job.RunScenarios
	}
	return func(context.Context) error {
		job.NotChecked = append(job.NotChecked, report.NotChecked{
			What: "the scenarios", Why: "'bringup test --preview " + h.first.Name + "' runs them",
		})
		return run.ErrDone
	}
}

// revision is the short commit and, where the files are not the commit's, a digest that tells one edit from the next.
func revision(in *run.Input) string {
	commit, dirty := strings.CutSuffix(in.Repository.Revision, "-dirty")
	commit = commit[:min(len(commit), 7)]
	if commit != "" && !dirty {
		return commit
	}
	var digests []byte
	for _, tree := range in.Repository.Trees {
		digests = append(digests, tree.Snapshot.Digest()...)
	}
	return fmt.Sprintf("%s+%.3x", commit, sha256.Sum256(digests))
}
