package run

import (
	"context"
	"slices"
	"time"

	"github.com/bringup-dev/bringup/internal/admission"
	"github.com/bringup-dev/bringup/internal/bootstrap"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/serve"
)

// Switch gives the cluster another revision, and a new timeout. Settle then waits for it.
func (s *Session) Switch(ctx context.Context, in *Input) error {
	s.deadline = time.Now().Add(in.Settings.Timeout)
	return s.within(ctx, func(ctx context.Context) (err error) {
		if err := s.adapt(ctx, in); err != nil {
			return err
		}
		if err := s.checkFlux(in, func(string, ...any) {}); err != nil {
			return err
		}
		plan, err := bootstrap.NewPlan(in.Repository, s.manifests)
		if err != nil {
			return err
		}
		packed, err := serve.Pack(in.Repository.Trees)
		if err != nil {
			return err
		}
		old, oldPlan, oldPacked, oldPolicies := s.Input, s.plan, s.packed, admission.Digest(s.policies())
		s.Input, s.plan, s.packed, s.switched, s.revised = in, plan, packed, true, true
		s.redirector.Route(in.Repository, packed)
		err = s.updateBootstrap(ctx, old, s.halfSwitched || oldPolicies != admission.Digest(s.policies()))
		if s.halfSwitched = err != nil; err != nil {
			s.Input, s.plan, s.packed = old, oldPlan, oldPacked
			s.redirector.Route(old.Repository, oldPacked)
			return err
		}
		s.timeline.Expect(packed.Digest)
		s.redirector.Publish()
		s.play()
		s.refreshSources(ctx, oldPacked)
		return nil
	})
}

// updateBootstrap brings what Flux does not apply up to date. It never reinstalls Flux: a real cluster's
// own copy does that.
func (s *Session) updateBootstrap(ctx context.Context, old *Input, newPolicies bool) error {
	// A drill asks what Flux can repair by itself.
	if s.Input.drilled != nil {
		return nil
	}
	r := s.Input.Repository
	if newPolicies {
		installed, err := admission.Install(ctx, s.Client, s.policies())
		if err != nil {
			return err
		}
		if err := installed.AwaitBuiltIn(ctx); err != nil {
			return err
		}
	}
	unmanaged := slices.DeleteFunc(slices.Concat(r.Bootstrap.Before, roots(r)), func(o *repo.Object) bool {
		managed := r.Owner(o.ID) != nil || o == r.Bootstrap.Instance && r.Bootstrap.InstanceRelease != nil
		return managed && old.Repository.Find(o.ID) != nil
	})
	if err := s.updateEarly(ctx, old.Repository, unmanaged); err != nil {
		return err
	}
	for _, o := range unmanaged {
		s.before[o.ID] = true
	}
	for _, o := range old.Repository.Bootstrap.Sync {
		if r.Wrapped && o.ID.IsUnit() && r.Unit(o.ID) == nil {
			if err := s.Client.Delete(ctx, o.ID); err != nil {
				return err
			}
		}
	}
	if newPolicies {
		// A policy only reaches an object when it is written.
		for id := range s.timeline.State().Units {
			if !id.Is(object.HelmRelease) {
				request(ctx, s.Client, id, false)
			}
		}
	}
	return nil
}

// refreshSources has Flux fetch what has new content, and what was served and no longer is.
func (s *Session) refreshSources(ctx context.Context, old *serve.Packed) {
	state := s.timeline.State()
	for id, source := range state.Sources {
		if served := state.Served(source); served && !state.Fresh(source) || !served && old.TreeOf(source) != nil {
			request(ctx, s.Client, id, false)
		}
	}
}

// doubtIndirectReaders has those units reconcile again whose values may have changed behind an unchanged spec.
// Flux would only notice at their next interval, long after a verdict.
func (s *Session) doubtIndirectReaders() {
	for id, unit := range s.timeline.State().Units {
		spec := object.Map(unit.Object.Object, "spec")
		if spec["valuesFrom"] != nil || spec["inputsFrom"] != nil || object.Map(spec, "postBuild")["substituteFrom"] != nil {
			s.timeline.Doubt(id, time.Now())
		}
	}
}
