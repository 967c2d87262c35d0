package run

import (
	"context"
	"slices"

	"github.com/bringup-dev/bringup/internal/admission"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/seal"
)

// keepSealed seals a cluster that runs containers, unless its provider has, and watches the seal until the session ends.
func (s *Session) keepSealed(ctx context.Context, record *Record) error {
	if !s.capabilities.Workloads {
		return nil
	}
	if s.seal = s.cluster.Seal; s.seal == nil {
		record.Stage("sealing the cluster")
		if err := s.sealCloud(ctx); err != nil {
			return err
		}
	}
	s.seal.Watch(s.lifetime, s.Client, s.end)
	s.fixed = append(s.fixed, s.seal.StandIn())
	return nil
}

func (s *Session) sealCloud(ctx context.Context) error {
	allowed, err := seal.Parse(slices.Concat(s.Input.Overrides.AllowEgress, s.cluster.Granted)...)
	if err != nil {
		return err
	}
	nodes, err := seal.OnCloud(ctx, s.lifetime, s.Client, s.cluster.Inside)
	if err != nil {
		return seal.NotSealed(err)
	}
	s.fixed = append(s.fixed, nodes.StandIn())
	if s.Input.Settings.OwnCNI() {
		s.fixed = append(s.fixed, report.StandIn{What: "Cilium, if that is the CNI, used legacy host routing", Why: "with eBPF routing, packets would bypass the seal"})
	}
	s.seal, err = seal.Apply(ctx, nodes, allowed)
	return err
}

func (s *Session) sealPolicies() []admission.Policy {
	if s.seal == nil {
		return nil
	}
	policies := admission.PinnedHosts(s.seal.Hosts())
	if s.cluster.Seal == nil {
		policies = append(policies, admission.SealedNodes(seal.SealedLabel, seal.Namespace)...)
	}
	return policies
}

// excuseScenarios takes the verdict from each scenario that failed on an error about a refused destination.
func (s *Session) excuseScenarios(ctx context.Context, record *Record) error {
	failed := func(outcome report.Scenario) bool { return outcome.Status == report.Failed && !outcome.Blocked }
	if !slices.ContainsFunc(record.Scenarios, failed) {
		return nil
	}
	err := s.seal.CatchUp(ctx)
	record.addRefusals(s.seal.Refusals())
	view := diagnose.View{Refused: s.seal.ByPod()}
	for i := range record.Scenarios {
		view.ExcuseScenario(&record.Scenarios[i])
	}
	return err
}

// addRefusals lists each refusal once, of however many clusters.
func (r *Record) addRefusals(refusals []report.Refusal) {
	for _, refusal := range refusals {
		if !slices.Contains(r.Refused, refusal) {
			r.Refused = append(r.Refused, refusal)
		}
	}
}
