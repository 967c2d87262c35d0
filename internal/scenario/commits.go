package scenario

import "slices"

// Commits reports whether a scenario makes a commit. A nil suite makes none.
func (s *Suite) Commits() bool {
	return s != nil && slices.ContainsFunc(s.plans, func(p *plan) bool { return p.gives(drillCommit) })
}
