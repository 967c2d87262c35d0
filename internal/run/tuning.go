package run

import "github.com/bringup-dev/bringup/internal/tuning"

// tuning is how Flux differs from the repository's, in the current revision.
func (s *Session) tuning() tuning.Set {
	facts := s.plan.TuningFacts(s.Input.Repository)
	facts.Untuned, facts.Drills, facts.Preview = s.Input.Settings.Untuned, s.drills, s.stays
	facts.ReplacesFlux = facts.ReplacesFlux || s.stays
	return tuning.Choose(tuning.Flux, facts)
}
