package graph

import (
	"slices"

	"github.com/bringup-dev/bringup/internal/object"
)

// Reason is why one event comes after another.
type Reason int

// The reasons, the one most likely to be a mistake first.
const (
	DependsOn Reason = iota
	NeedsObject
	ReadsSource
	ChecksHealth
	AwaitsAll
	AwaitsStep
	AppliedBy
	// inherent is the order in which a controller does its own work.
	inherent
	// refusedWithout is an object's need of its CRD or namespace. Nobody waits there: the API server refuses.
	refusedWithout
)

// Wait is one link of a deadlock.
type Wait struct {
	Unit object.ID
	Why  Reason
	// Field is where the unit asks for it.
	Field []string
	// For is the object that it waits for, and On the unit that this takes: the same, or its supplier.
	For, On object.ID
}

// Deadlocks returns one ring of waits from each group of units that all wait for each other.
func (g *Graph) Deadlocks() [][]Wait {
	var starts []Event
	for _, unit := range g.Units {
		starts = append(starts, Begins(unit.ID), Healthy(unit.ID))
	}
	var rings [][]Wait
	for _, cycle := range Cycles(starts, func(e Event) []Event { return g.earlier(e, inherent) }) {
		rings = append(rings, g.waitsAlong(cycle))
	}
	return rings
}

func (g *Graph) waitsAlong(cycle []Event) []Wait {
	var waits []Wait
	for i, event := range cycle {
		rest := slices.Concat(cycle[i+1:], cycle[:i+1])
		edges := g.before[event]
		link := edges[slices.IndexFunc(edges, func(e edge) bool { return e.to == rest[0] })]
		if link.why == inherent {
			continue
		}
		on := rest[slices.IndexFunc(rest, func(e Event) bool {
			_, isUnit := g.units[e.of]
			return isUnit && e.kind != created
		})]
		waits = append(waits, Wait{Unit: event.of, Why: link.why, Field: link.field, For: link.to.of, On: on.of})
	}
	return waits
}
