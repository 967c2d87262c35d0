// Package diagnose tells, at any moment of a run, which units are still at work, and follows each of
// the others down to its cause.
package diagnose

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

// Assessment is the state of a run.
type Assessment struct {
	// Working maps each unit that is on its way to what it is busy with.
	Working map[object.ID]Work
	Causes  []Cause
	// Blocked maps a unit that has no fault of its own to the units that hold it up.
	Blocked map[object.ID][]object.ID
	Nudges  []Nudge
}

// Work is what a unit waits for.
type Work struct {
	What string
	// Object is the one to look at if it never ends.
	Object object.ID
	// Opaque is set when nothing tells whether it will ever end, as for a custom resource.
	Opaque bool
	// Unseen is set while Flux has said nothing about the unit.
	Unseen bool
}

// Cause is a fault that holds now.
type Cause struct {
	finding.Finding
	// Units are those that it fails, and Subject is the object at fault.
	Units   []object.ID
	Subject object.ID
	// Container is set when that container's log explains it.
	Container string
	// SeenAt is the last time that it was seen to hold. It decides the run once it has been seen
	// for Patience after everything else came to rest.
	SeenAt   time.Time
	Patience time.Duration
	// Final is set when no other unit can cure it, and Outside when it is not the repository's fault.
	Final, Outside bool
	// ifLogSays is set for a suspicion that only the container's log can bear out.
	ifLogSays *regexp.Regexp
}

// Nudge asks Flux to look at an object now, and not at its next interval.
type Nudge struct {
	Object object.ID
	// Why tells one kind of request from another; each backs off on its own.
	Why string
	// It is due at Since plus Delay. Repeats double the delay, up to Limit.
	Since        time.Time
	Delay, Limit time.Duration
	// Once forbids repeats.
	Once bool
	// Reset also clears a HelmRelease's count of failures.
	Reset bool
}

// Up reports whether everything is Ready and healthy.
func (a Assessment) Up() bool { return len(a.Working)+len(a.Causes)+len(a.Blocked) == 0 }

type assessor struct {
	*View
	Assessment
	// waits maps a unit to the units that it waits for.
	waits map[object.ID][]object.ID
	// succeededAt is when a unit last succeeded.
	succeededAt time.Time
}

// Assess judges a view. It reads nothing else, so the same view gives the same answer.
func Assess(view *View) Assessment {
	a := &assessor{
		View:        view,
		Assessment:  Assessment{Working: map[object.ID]Work{}, Blocked: map[object.ID][]object.ID{}},
		waits:       map[object.ID][]object.ID{},
		succeededAt: view.lastSuccess(),
	}
	a.absentUnits()
	for _, unit := range view.Sorted() {
		if unit.Phase != timeline.Suspended {
			a.unit(unit)
		} else if view.awaitsStandIn(unit) {
			a.dependencies(unit)
		}
	}
	if len(a.Working) > 0 {
		a.platform()
	}
	a.network()
	a.starved()
	a.namedRefusals()
	a.neighbours()
	a.resolveWaits()
	return a.Assessment
}

func (a *assessor) unit(unit *timeline.Unit) {
	switch {
	case unit.Object.GetDeletionTimestamp() != nil:
		a.Working[unit.ID] = Work{What: "it is being deleted", Object: unit.ID, Opaque: true}
	case a.Ready(unit):
		a.readyUnit(unit)
	case unit.Phase == timeline.AwaitingDependency:
		a.dependencies(unit)
	case !a.sourceIsFresh(unit):
	case a.superseded(unit):
		a.work(unit, "Helm is still at work on an earlier revision", unit.ID)
		a.nudge(Nudge{Object: unit.ID, Why: WakeHelm, Since: a.Now, Delay: time.Second, Limit: time.Minute})
	case unit.Phase == timeline.Pending && unit.Message == "":
		a.Working[unit.ID] = Work{What: "Flux has not looked at it", Object: unit.ID, Unseen: true}
	case unit.Failure != nil && !unit.Failure.TimedOut():
		a.failedUnit(unit)
	case unit.Phase == timeline.AwaitingSource || unit.Phase == timeline.Succeeded || unit.Phase == timeline.Failed && unit.Failure == nil:
		a.work(unit, "it has not taken up its source's latest revision", unit.ID)
		a.nudge(Nudge{Object: unit.ID, Why: "source", Since: unit.Since, Delay: time.Second, Limit: 8 * time.Second})
	default:
		a.health(unit)
	}
}

// readyUnit looks behind a Ready that did not wait: a workload that never runs is a fault all the same.
func (a *assessor) readyUnit(unit *timeline.Unit) {
	for _, id := range unit.Inventory {
		if id.IsUnit() && a.Units[id] == nil {
			a.notCreated(unit, id)
		} else if workload := a.Objects[id]; workload != nil && isWorkload(id) {
			a.workload(unit, workload)
		}
	}
	a.reported(unit)
}

func (a *assessor) work(unit *timeline.Unit, what string, on object.ID) {
	if known, busy := a.Working[unit.ID]; !busy || known.Opaque {
		a.Working[unit.ID] = Work{What: what, Object: on}
	}
}

func (a *assessor) nudge(n Nudge) { a.Nudges = append(a.Nudges, n) }

// blame adds a cause, or adds the unit to the one that is known.
func (a *assessor) blame(unit object.ID, cause Cause) {
	i := slices.IndexFunc(a.Causes, func(c Cause) bool { return c.Subject == cause.Subject && c.Rule == cause.Rule })
	if i < 0 {
		i, a.Causes = len(a.Causes), append(a.Causes, cause)
	}
	if known := &a.Causes[i]; !slices.Contains(known.Units, unit) {
		known.Units = append(known.Units, unit)
	}
}

// resolveWaits follows each waiting unit to the ends of its waits. One that only leads back to itself is deadlocked.
func (a *assessor) resolveWaits() {
	atFault := map[object.ID]bool{}
	for _, cause := range a.Causes {
		for _, id := range cause.Units {
			atFault[id] = true
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(a.waits), object.Compare) {
		if _, busy := a.Working[id]; busy || atFault[id] {
			continue
		}
		if cycle := a.cycleThrough(id); cycle != nil && !slices.ContainsFunc(cycle, func(id object.ID) bool { return atFault[id] }) {
			a.deadlock(cycle)
			atFault[id] = true
			continue
		}
		a.Blocked[id] = a.waits[id]
	}
}

func (a *assessor) cycleThrough(start object.ID) []object.ID {
	if len(a.Working) > 0 {
		return nil
	}
	return graph.CycleThrough(start, func(id object.ID) []object.ID { return a.waits[id] })
}
