package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
)

// Resend switches a cluster that people may have changed by hand to a revision. A Kustomization whose source is
// unchanged applies again too, since its Ready may be older than a change by hand.
func (c *Cluster) Resend(ctx context.Context, in *Input) error {
	before := c.Current.packed
	if err := c.Switch(ctx, in); err != nil || !c.Current.packed.Same(before) {
		return err
	}
	for id, unit := range c.timeline.State().Units {
		if id.Is(object.Kustomization) && !unit.Spec().Suspended() {
			c.refresh(ctx, id)
		}
	}
	return nil
}

// Glance says how the cluster is now, without waiting for it to settle or changing it.
func (r *Rollout) Glance(ctx context.Context) (Outcome, error) {
	if err := context.Cause(r.lifetime); err != nil {
		return Outcome{}, err
	}
	if err := errors.Join(r.timeline.CatchUp(ctx, r.Client), r.observer.CatchUp(ctx)); err != nil {
		return Outcome{}, err
	}
	view, assessment := r.look(ctx)
	outcome := Outcome{Units: r.units(view, assessment), Up: assessment.Up()}
	for _, cause := range assessment.Causes {
		// The message has not been checked for secrets.
		outcome.Findings = append(outcome.Findings, finding.Finding{Rule: cause.Rule, Object: cause.Object})
	}
	return outcome, nil
}

// Renew moves the cluster's expiry.
func (c *Cluster) Renew(ctx context.Context, lifetime time.Duration) error {
	c.Entry.ExpiresAt = time.Now().UTC().Add(lifetime).Round(time.Second)
	// The label is only for people to read, so a cluster that does not answer is no reason to fail.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	nodes := c.Client.CoreV1().Nodes()
	if marked, err := nodes.List(ctx, metav1.ListOptions{LabelSelector: cluster.ExpiresLabel}); err == nil {
		patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"%d"}}}`, cluster.ExpiresLabel, c.Entry.ExpiresAt.Unix())
		for _, node := range marked.Items {
			_, _ = nodes.Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
	}
	return c.Entry.Save()
}
