package diagnose

import (
	"slices"
	"time"
)

const (
	// opaquePatience is how long work of unknown length gets, beside a fault that nothing can cure.
	opaquePatience = 10 * time.Second
	// quietTime is how long all must be at rest, since one unit's end may reach its watch before the next one's start does.
	quietTime = time.Second
)

// Watchdog decides when a run can make no more progress. Its zero value is ready.
type Watchdog struct {
	// Slack is added to the rest that a curable cause needs, where Flux is not asked to retry at once.
	Slack time.Duration
	// lastWork is when a unit was last on its way, and lastClearWork when that was certain.
	lastWork, lastClearWork time.Time
	known                   map[string]bool
}

func (w *Watchdog) noteWork(now time.Time) {
	w.lastWork = now
	w.lastClearWork = now
}

// Stuck reports whether every cause has outlasted its patience since the last unit came to rest.
// While any unit is on its way it may cure any of them, so none counts.
func (w *Watchdog) Stuck(a Assessment, now time.Time) bool {
	if w.lastWork.IsZero() {
		w.noteWork(now)
		w.known = map[string]bool{}
	}
	for _, work := range a.Working {
		w.lastWork = now
		if !work.Opaque {
			w.lastClearWork = now
		}
	}
	// A new cause may follow from one that has just been cured, which is progress too.
	for _, cause := range a.Causes {
		if key := cause.Rule + " " + cause.Object.String(); !w.known[key] {
			w.known[key] = true
			w.noteWork(now)
		}
	}
	rest := w.lastWork
	if slices.ContainsFunc(a.Causes, func(c Cause) bool { return c.Final }) && w.lastClearWork.Add(opaquePatience).Before(rest) {
		rest = w.lastClearWork.Add(opaquePatience)
	}
	needed := quietTime
	if slices.ContainsFunc(a.Causes, func(c Cause) bool { return !c.Final }) {
		needed += w.Slack
	}
	return len(a.Causes) > 0 && now.Sub(rest) > needed &&
		!slices.ContainsFunc(a.Causes, func(c Cause) bool { return c.Patience > 0 && c.SeenAt.Before(rest.Add(c.Patience)) })
}
