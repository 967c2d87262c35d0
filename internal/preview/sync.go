package preview

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/bringup-dev/bringup/internal/grant"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
)

var notFromNothing = report.StandIn{
	What: "the cluster was already up", Caveat: true,
	Why: "a preview takes each revision over the last, and its times and order are those of each unit's first start; 'bringup test' starts from nothing",
}

// sync is a run in the cluster that is there. A revision that check refuses is not sent.
func (h *host) sync(ctx context.Context, order Order, progress run.Progress) reply {
	order, err := order.following(h.first)
	if err != nil {
		return replyOf(nil, err)
	}
	ctx = grant.WithSources(ctx, order.AllowedSources)
	if order.TTL != 0 {
		h.first.TTL = order.TTL
	}
	record := run.NewRecord(order.command(), order.Options.Env, progress)
	record.Note("%s, to the preview %s", order.Options.Dir, h.first.Name)
	in, err := read(ctx, record, order)
	if err == nil {
		err = h.first.fits(h.session.Input.Settings, in.Settings)
	}
	if err != nil || in.Broken() {
		record.Note("nothing was sent: the preview keeps its last revision")
		return h.stay(ctx, record, err)
	}
	record.AddStandIns(notFromNothing)
	record.Stage("sending the working tree")
	// A command that is interrupted must not leave half a revision.
	if err = h.session.Resend(h.lifetime, in); err == nil {
		err = h.judge(ctx, record, order.Test)
	}
	return h.stay(ctx, record, err)
}

func read(ctx context.Context, record *run.Record, order Order) (*run.Input, error) {
	record.Stage("reading the repository")
	order.Options.NoScenarios = !order.Test
	in, err := run.Read(ctx, order.Options)
	if err == nil {
		record.Describe(in)
	}
	return in, err
}

func (h *host) judge(ctx context.Context, record *run.Record, scenarios bool) error {
	if scenarios {
		return h.session.Verify(ctx, record)
	}
	record.NotChecked = append(record.NotChecked, report.NotChecked{
		What: "the scenarios", Why: "'bringup test --preview " + h.first.Name + "' runs them",
	})
	outcome, err := h.session.Judge(ctx, record, "reconciling")
	record.Add(outcome)
	return err
}

// revision is the short commit and, where the files are not the commit's, a digest that tells one edit from the next.
func revision(in *run.Input) string {
	commit, dirty := strings.CutSuffix(in.Repository.Revision, "-dirty")
	if commit = commit[:min(len(commit), 7)]; commit != "" && !dirty {
		return commit
	}
	var digests []byte
	for _, tree := range in.Repository.Trees {
		digests = append(digests, tree.Snapshot.Digest()...)
	}
	return fmt.Sprintf("%s+%.3x", commit, sha256.Sum256(digests))
}
