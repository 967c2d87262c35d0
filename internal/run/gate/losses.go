package gate

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/change"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/run"
)

// losses compares the state before and after a move. It leaves out what the files have told already.
func (m move) losses(after state) (findings []finding.Finding) {
	between := change.Between(m.from.Repository, m.to.Repository)
	explained := between.HandedOver()
	for _, f := range between.Losses() {
		if explained[f.Object] = true; m.back && f.Rule == change.StateDestroyed {
			findings = append(findings, f)
		}
	}
	lost := func(id object.ID) bool {
		old, was := m.before.objects[id]
		return was && after.objects[id].UID != old.UID
	}
	for _, id := range slices.SortedFunc(maps.Keys(m.before.objects), object.Compare) {
		_, wanted := m.wanted.objects[id]
		_, remade := after.objects[id]
		owner, _ := object.AppliedBy(m.before.objects[id].Labels)
		switch {
		case !lost(id) || explained[id] || explained[owner] && !change.HoldsData(id):
		case !wanted && !m.back:
			findings = append(findings, change.Removed(place(m.from, "", id, owner, "metadata", "name"), "it is deleted with all that it holds, since the new revision no longer has it"))
		case wanted && !slices.ContainsFunc(m.before.containers(id), lost):
			f := place(m.to, change.StateDestroyed, id, owner, "metadata", "name")
			if f.Message, f.Fix = "it is deleted, though the revision still wants it", change.KeepFix; remade {
				f.Message = "it is deleted and made again, so whatever it held is lost"
			}
			findings = append(findings, f)
		}
	}
	return findings
}

const (
	lookForLossEvery = 2 * time.Second
	// afterLoss is how long a move that is lost may go on, to show its other faults.
	afterLoss = 15 * time.Second
)

// settleUnlessLost waits for a move to come to rest. It gives up soon after a loss that fails the run,
// since a deletion may hang for ever, and Flux may wait for what is gone.
func (g *gate) settleUnlessLost(ctx context.Context, m move) (run.Outcome, error) {
	var lookedAt, lostAt time.Time
	return g.Cluster.Current.SettleUnless(ctx, g.Record, func() bool {
		if lostAt.IsZero() && time.Since(lookedAt) > lookForLossEvery {
			if g.isLost(ctx, m) {
				lostAt = time.Now()
				g.Note("the upgrade has begun to delete what it must keep")
			}
			lookedAt = time.Now()
		}
		return !lostAt.IsZero() && time.Since(lostAt) > afterLoss
	})
}

// isLost reports whether a CRD or namespace that is still wanted is gone or going, and no waiver covers the loss.
func (g *gate) isLost(ctx context.Context, m move) bool {
	for _, kind := range []schema.GroupKind{object.CRD, object.Namespace} {
		now, err := g.Cluster.Client.ListMetadata(ctx, kind)
		if err != nil {
			return false
		}
		for id, old := range m.before.objects {
			if _, wanted := m.wanted.objects[id]; wanted && id.Is(kind) && (now[id].UID != old.UID || now[id].DeletionTimestamp != nil) {
				after, err := readState(ctx, g.Cluster.Client)
				return err == nil && g.Policy.Rejects(slices.Concat(g.certain, m.losses(after)))
			}
		}
	}
	return false
}
