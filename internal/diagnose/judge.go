package diagnose

import (
	"slices"
	"time"
)

const (
	// Beside a fault that nothing can cure, work of unknown length gets this long.
	opaquePatience = 10 * time.Second
	// One unit's end may reach its watch before the next one's start does.
	settleTime = time.Second
)

// Judge decides when a run can make no more progress. Its zero value is ready.
type Judge struct {
	// Slack is added to the rest that a curable cause needs, where Flux is not asked to retry at once.
	Slack time.Duration
	// lastWork is when a unit was last on its way, and lastClearWork when that was certain.
	lastWork, lastClearWork time.Time
	known                   map[string]bool
}

// Hopeless reports whether every cause has outlasted its patience since the last unit came to rest.
// While any unit is on its way it may cure any of them, so none counts.
func (j *Judge) Hopeless(a Assessment, now time.Time) bool {
	if j.lastWork.IsZero() {
		j.lastWork, j.lastClearWork, j.known = now, now, map[string]bool{}
	}
	for _, work := range a.Working {
		j.lastWork = now
		if !work.Opaque {
			j.lastClearWork = now
		}
	}
	// A new cause may follow from one that has just been cured, which is progress too.
	for _, cause := range a.Causes {
		if key := cause.Rule + " " + cause.Object.String(); !j.known[key] {
			j.known[key], j.lastWork, j.lastClearWork = true, now, now
		}
	}
	rest := j.lastWork
	if slices.ContainsFunc(a.Causes, func(c Cause) bool { return c.Final }) && j.lastClearWork.Add(opaquePatience).Before(rest) {
		rest = j.lastClearWork.Add(opaquePatience)
	}
	needed := settleTime
	if slices.ContainsFunc(a.Causes, func(c Cause) bool { return !c.Final }) {
		needed += j.Slack
	}
	return len(a.Causes) > 0 && now.Sub(rest) > needed &&
		!slices.ContainsFunc(a.Causes, func(c Cause) bool { return c.Patience > 0 && c.SeenAt.Before(rest.Add(c.Patience)) })
}
