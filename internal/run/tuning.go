package run

import "github.com/bringup-dev/bringup/internal/testenv/tuning"

// tuning is how Flux differs from the repository's, in the current revision.
func (r *Rollout) tuning() tuning.Set {
	facts := r.plan.TuningFacts(r.Input.Repository)
	facts.Untuned = r.Input.Settings.Untuned
	facts.Drills = r.lease.Drills
	facts.Preview = r.lease.Stays
	facts.ReplacesFlux = facts.ReplacesFlux || r.lease.Stays
	return tuning.Choose(tuning.Flux, facts)
}
