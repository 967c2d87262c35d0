package run

import (
	"context"
	"slices"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
	"github.com/bringup-dev/bringup/internal/testenv/bootstrap"
	"github.com/bringup-dev/bringup/internal/testenv/serve"
)

// Switch starts the rollout of another revision, with a timeout of its own. If it fails, the current one stays.
func (c *Cluster) Switch(ctx context.Context, in *Input) error {
	old := c.Current
	next := &Rollout{Cluster: c, Input: in, from: old.lastRest(), state: rolling}
	next.extend()
	return next.within(ctx, func(ctx context.Context) error {
		if err := next.pack(ctx); err != nil {
			return err
		}
		c.redirector.Route(in.Repository, next.packed)
		if err := next.updateBootstrap(ctx, old.Input); err != nil {
			c.policyDigest = ""
			c.redirector.Route(old.Input.Repository, old.packed)
			return err
		}
		c.Current = next
		c.timeline.Expect(next.packed.Digest)
		c.redirector.Publish()
		next.startStandIns()
		next.refreshSources(ctx, old.packed)
		return nil
	})
}

// pack makes what the cluster needs of a later revision, and changes nothing in it.
func (r *Rollout) pack(ctx context.Context) (err error) {
	if err := r.adapt(ctx, r.Input); err != nil {
		return err
	}
	if _, err := bootstrap.OnlyNewest(r.Input.Repository, r.Input.Settings.Provider); err != nil && r.manifests.Pinned {
		return err
	}
	r.plan, err = bootstrap.NewPlan(r.Input.Repository, r.manifests)
	if err != nil {
		return err
	}
	if r.packed, err = serve.Pack(r.Input.Repository.Trees); err != nil {
		return err
	}
	return r.planStandIns(ctx)
}

// updateBootstrap brings what Flux does not apply up to date. It never reinstalls Flux: a real cluster's
// own copy does that.
func (r *Rollout) updateBootstrap(ctx context.Context, old *Input) error {
	// A drill asks what Flux can repair by itself.
	if r.Input.drilled != nil {
		return nil
	}
	repository := r.Input.Repository
	policies := r.policies()
	newPolicies := admission.Digest(policies) != r.policyDigest
	if newPolicies {
		r.policyDigest = admission.Digest(policies)
		installed, err := admission.Install(ctx, r.Client, policies)
		if err != nil {
			return err
		}
		if err := installed.AwaitBuiltIn(ctx); err != nil {
			return err
		}
	}
	unmanaged := slices.DeleteFunc(slices.Concat(repository.Bootstrap.Before, roots(repository)), func(o *repo.Object) bool {
		managed := repository.Owner(o.ID) != nil || o == repository.Bootstrap.Instance && repository.Bootstrap.InstanceRelease != nil
		return managed && old.Repository.Find(o.ID) != nil
	})
	if err := r.updateEarly(ctx, old.Repository, unmanaged); err != nil {
		return err
	}
	for _, o := range unmanaged {
		r.before[o.ID] = true
	}
	for _, o := range old.Repository.Bootstrap.Sync {
		if repository.Wrapped && o.ID.IsUnit() && repository.Unit(o.ID) == nil {
			if err := r.Client.Delete(ctx, o.ID); err != nil {
				return err
			}
		}
	}
	if newPolicies {
		// A policy only reaches an object when it is written.
		for id := range r.timeline.State().Units {
			if !id.Is(object.HelmRelease) {
				_ = request(ctx, r.Client, id, false)
			}
		}
	}
	return nil
}

// refreshSources has Flux fetch what has new content, and what was served and no longer is.
func (r *Rollout) refreshSources(ctx context.Context, old *serve.Packed) {
	state := r.timeline.State()
	for id, source := range state.Sources {
		if served := state.Served(source); served && !state.Fresh(source) || !served && old.TreeOf(source) != nil {
			_ = request(ctx, r.Client, id, false)
		}
	}
}

// refreshIndirectReaders has those units reconcile again whose values may have changed behind an unchanged spec.
// Flux would only notice at their next interval, long after a verdict.
func (r *Rollout) refreshIndirectReaders(ctx context.Context) {
	for id, unit := range r.timeline.State().Units {
		spec := unit.Spec()
		if !spec.Suspended() && len(spec.Values())+len(spec.Inputs())+len(spec.Variables()) > 0 {
			r.refresh(ctx, id)
		}
	}
}
