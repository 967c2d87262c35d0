package run

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/check/order"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

// BringUp waits for the rollout to come to rest, and proves that it would on any other day.
func (r *Rollout) BringUp(ctx context.Context, record *Record) (Outcome, error) {
	outcome, err := r.Settle(ctx, record)
	if err == nil && outcome.Up {
		outcome, err = r.reconcileAgain(ctx, record)
	}
	if err != nil {
		return outcome, err
	}
	err = r.Prove(ctx, record, &outcome)
	if err == nil && outcome.Up && len(r.Input.Repository.Excluded) == 0 && r.Input.old == nil {
		err = r.standIns.Unmatched(ctx)
	}
	return outcome, err
}

// Prove adds to an outcome what only luck kept from going wrong: gaps in the order, and deadlocks.
func (r *Rollout) Prove(ctx context.Context, record *Record, outcome *Outcome) error {
	facts := &order.Facts{Repository: r.Input.Repository, Before: r.before}
	for _, unit := range r.timeline.State().Sorted() {
		if unit.Phase != timeline.Suspended || unit.Spec().Remote() {
			facts.Units = append(facts.Units, order.Unit{Unstructured: unit.Object, Inventory: unit.Inventory, Errors: unit.Errors})
		}
	}
	if err := observe.CompleteFacts(ctx, r.Client, facts); err != nil {
		return stopped(ctx, err)
	}
	proof := order.Prove(facts)
	record.InferredOrder = appendNew(record.InferredOrder, proof.Inferred...)
	causes := withoutLostRaces(outcome.Findings, proof.Findings, record.Policy, r.arrived(ctx))
	outcome.Findings = append(causes, proof.Findings...)
	r.inspect(ctx, facts, *outcome)
	// A later revision's pods may have crashed for an earlier one.
	if !outcome.Up || !r.first() {
		return nil
	}
	view, _ := r.look(ctx)
	masked := resting{Assessment: diagnose.MaskedDeadlocks(view), view: view}
	if len(masked.Causes) == 0 {
		return nil
	}
	findings, evidence, err := r.explain(ctx, &masked)
	outcome.Findings = append(outcome.Findings, findings...)
	outcome.Evidence = evidence
	return err
}

// arrived returns a test of whether the cluster now has the kind or the namespace that a message misses.
func (c *Cluster) arrived(ctx context.Context) func(message string) bool {
	return func(message string) bool {
		if match := flux.MissingKind.Find(message); match != nil {
			kind := schema.FromAPIVersionAndKind(match[2], match[1])
			_, err := c.Client.Mapping(kind.GroupKind(), kind.Version)
			return err == nil
		}
		_, err := c.Client.Get(ctx, object.New(object.Namespace, "", flux.MissingNamespace.Part(message)))
		return err == nil
	}
}
