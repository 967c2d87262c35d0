package graph

import (
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// Event is something that happens once in a bring-up.
type Event struct {
	of   object.ID
	kind eventKind
	// step tells the steps of a ResourceSet apart.
	step int
}

type eventKind int

const (
	created eventKind = iota
	becameHealthy
	began
	// A unit applies CRDs, namespaces, ConfigMaps and the like before its other objects.
	basicsApplied
)

// Exists is when an object is created.
func Exists(id object.ID) Event { return Event{of: id, kind: created} }

// Healthy is when an object first is healthy, or a unit Ready.
func Healthy(id object.ID) Event { return Event{of: id, kind: becameHealthy} }

// Begins is when a unit begins to apply its objects.
func Begins(unit object.ID) Event { return Event{of: unit, kind: began} }

// BeginsWith is when a unit begins the step that applies one of its objects.
func (g *Graph) BeginsWith(unit, id object.ID) Event {
	return Event{unit, began, g.units[unit].Step[id]}
}

// edge leads to an earlier event.
type edge struct {
	to    Event
	why   Reason
	field []string
}

// order says that the events happen one after the other.
func (g *Graph) order(events ...Event) {
	for i := 1; i < len(events); i++ {
		g.wait(events[i], events[i-1], inherent)
	}
}

func (g *Graph) wait(then, first Event, why Reason, field ...string) {
	// An object is there before it is healthy. A unit has edges of its own that say so.
	if _, isUnit := g.units[first.of]; first.kind == becameHealthy && !isUnit {
		g.order(Exists(first.of), first)
	}
	g.before[then] = append(g.before[then], edge{first, why, field})
}

func (g *Graph) addMaker(maker, id object.ID) {
	if g.appliers[id] == nil && !g.Given[id] {
		g.order(Exists(maker), Exists(id), Healthy(maker))
	}
}

// addWaits adds what a unit's spec makes it wait for.
func (g *Graph) addWaits(unit Unit) {
	start := Begins(unit.ID)
	for _, dependency := range unit.DependsOn() {
		if dependency.WaitsForReady(g.Manifests[dependency.ID], g.Flux) {
			g.wait(start, Healthy(dependency.ID), DependsOn, dependency.Field...)
		} else {
			g.wait(start, Exists(dependency.ID), NeedsObject, dependency.Field...)
		}
	}
	source := unit.Source()
	g.wait(start, Exists(source.ID), ReadsSource, source.Field...)
	g.wait(start, Exists(unit.ID), AppliedBy)
	for step := 1; step < unit.Steps(); step++ {
		g.order(Event{unit.ID, began, step - 1}, Event{unit.ID, began, step})
	}
	g.order(Event{unit.ID, began, unit.Steps() - 1}, Healthy(unit.ID))
	for _, check := range unit.HealthChecks() {
		checked := g.known(check.ID)
		g.wait(Healthy(unit.ID), g.awaited(unit, checked), ChecksHealth, check.Field...)
	}
}

// awaited is the event of an object at which a unit's health check passes it.
func (g *Graph) awaited(unit Unit, id object.ID) Event {
	if unit.Heeds(id, g.Manifests[id], g.Flux) {
		return Healthy(id)
	}
	return Exists(id)
}

// addObjects places each of a unit's objects between its start and its Ready.
func (g *Graph) addObjects(unit Unit) {
	ready := Healthy(unit.ID)
	for _, id := range g.objects[unit.ID] {
		start := g.BeginsWith(unit.ID, id)
		basics := Event{unit.ID, basicsApplied, start.step}
		isBasic := flux.AppliesFirst(id)
		switch {
		// A root that applies itself does not wait for itself.
		case id == unit.ID:
			continue
		// What was there first does not wait for its unit.
		case g.Given[id]:
		case len(g.appliers[id]) > 1:
			g.order(Exists(id), ready)
			if isBasic {
				g.order(Exists(id), basics)
			}
		case isBasic:
			g.order(start, Exists(id), basics, ready)
		default:
			g.order(start, basics, Exists(id), ready)
		}
		if !g.Given[id] {
			for _, needed := range g.ToCreate(id) {
				g.wait(Exists(id), Exists(needed), refusedWithout)
			}
		}
		if start.step < unit.Steps()-1 {
			g.wait(Event{unit.ID, began, start.step + 1}, g.awaited(unit, id), AwaitsStep, "spec", "steps")
		} else if unit.WaitsForAll() {
			g.wait(ready, g.awaited(unit, id), AwaitsAll, "spec", "wait")
		}
	}
}

// Precedes reports whether one event is sure to have happened by the time of another.
func (g *Graph) Precedes(first, then Event) bool {
	if g.pasts[then] == nil {
		// Questions come unit by unit, so a few answers are enough to keep.
		if len(g.pasts) > 32 {
			clear(g.pasts)
		}
		g.pasts[then] = Reachable(then, func(e Event) []Event { return g.earlier(e, refusedWithout) })
	}
	return g.pasts[then][first]
}

// earlier lists the events that come right before one, for any reason up to the last.
func (g *Graph) earlier(e Event, last Reason) []Event {
	events := make([]Event, 0, len(g.before[e]))
	for _, edge := range g.before[e] {
		if edge.why <= last {
			events = append(events, edge.to)
		}
	}
	return events
}
