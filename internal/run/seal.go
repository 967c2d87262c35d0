package run

import (
	"context"
	"slices"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
	"github.com/bringup-dev/bringup/internal/testenv/seal"
)

// keepSealed seals a cluster that runs containers, unless its provider has, and watches the seal for as long as the cluster lives.
func (r *Rollout) keepSealed(ctx context.Context, record *Record) error {
	if !r.capabilities.Workloads {
		return nil
	}
	r.seal = r.provided.Seal
	if r.seal == nil {
		record.Stage("sealing the cluster")
		if err := r.sealCloud(ctx); err != nil {
			return err
		}
	}
	r.seal.Watch(r.lifetime, r.Client, r.end)
	r.fixed = append(r.fixed, r.seal.StandIn())
	return nil
}

func (r *Rollout) sealCloud(ctx context.Context) error {
	allowed, err := seal.Parse(slices.Concat(r.Input.Overrides.AllowEgress, r.provided.Granted)...)
	if err != nil {
		return err
	}
	nodes, err := seal.OnCloud(ctx, r.lifetime, r.Client, r.provided.Inside)
	if err != nil {
		return seal.NotSealed(err)
	}
	r.fixed = append(r.fixed, nodes.StandIn())
	if r.Input.Settings.OwnCNI() {
		r.fixed = append(r.fixed, report.StandIn{What: "Cilium, if that is the CNI, used legacy host routing", Why: "with eBPF routing, packets would bypass the seal"})
	}
	r.seal, err = seal.Apply(ctx, nodes, allowed)
	return err
}

func (c *Cluster) sealPolicies() []admission.Policy {
	if c.seal == nil {
		return nil
	}
	policies := admission.PinnedHosts(c.seal.Hosts())
	if c.provided.Seal == nil {
		policies = append(policies, admission.SealedNodes(seal.SealedLabel, seal.Namespace)...)
	}
	return policies
}

// excuseScenarios takes the verdict from each scenario that failed on an error about a refused destination.
func (c *Cluster) excuseScenarios(ctx context.Context, record *Record) error {
	failed := func(outcome report.Scenario) bool { return outcome.Status == report.Failed && !outcome.Blocked }
	if !slices.ContainsFunc(record.Scenarios, failed) {
		return nil
	}
	err := c.seal.CatchUp(ctx)
	record.addRefusals(c.seal.Refusals())
	view := diagnose.View{Refused: c.seal.ByPod()}
	for i := range record.Scenarios {
		view.ExcuseScenario(&record.Scenarios[i])
	}
	return err
}

// addRefusals lists each refusal once, of however many clusters.
func (r *Record) addRefusals(refusals []report.Refusal) {
	r.Refused = appendNew(r.Refused, refusals...)
}
