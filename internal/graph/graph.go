// Package graph holds who waits for whom and who needs what. It takes what a repository declares as well as what a
// cluster showed, and reads neither itself.
package graph

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// Facts are what a graph is built from.
type Facts struct {
	// Units are those that Flux reconciles.
	Units []Unit
	// Given holds the objects that exist without a unit's help.
	Given map[object.ID]bool
	// Makers maps an object to those that have a controller create it.
	Makers map[object.ID][]object.ID
	// Definitions maps a custom kind to its CRD.
	Definitions map[schema.GroupKind]object.ID
	// Manifests holds the objects whose content is known.
	Manifests map[object.ID]*unstructured.Unstructured
	Flux      flux.Behaviour
}

// Unit is a unit with what it applies.
type Unit struct {
	flux.Spec
	Objects []object.ID
	// Step gives the step in which a ResourceSet applies an object, counted from 0.
	Step map[object.ID]int
}

// Graph holds what Flux and the API server guarantee about the order of events.
type Graph struct {
	Facts
	units map[object.ID]Unit
	// objects maps a unit to its objects, and appliers an object to its units.
	objects, appliers map[object.ID][]object.ID
	// before maps each event to those that must come first.
	before map[Event][]edge
	pasts  map[Event]map[Event]bool
}

// New builds a graph.
func New(facts Facts) *Graph {
	g := &Graph{
		Facts: facts, units: map[object.ID]Unit{}, objects: map[object.ID][]object.ID{}, appliers: map[object.ID][]object.ID{},
		before: map[Event][]edge{}, pasts: map[Event]map[Event]bool{},
	}
	for _, unit := range facts.Units {
		g.units[unit.ID] = unit
		for _, id := range unit.Objects {
			g.own(unit.ID, id)
		}
		if namespace, created := unit.CreatedNamespace(); created {
			g.own(unit.ID, namespace)
		}
	}
	for id, makers := range facts.Makers {
		for _, maker := range makers {
			g.addMaker(g.known(maker), id)
		}
	}
	for _, unit := range facts.Units {
		g.addWaits(unit)
		g.addObjects(unit)
	}
	return g
}

func (g *Graph) own(unit, id object.ID) {
	if !slices.Contains(g.appliers[id], unit) {
		g.objects[unit] = append(g.objects[unit], id)
		g.appliers[id] = append(g.appliers[id], unit)
	}
}

// known drops the namespace of a reference to an object that has none.
func (g *Graph) known(id object.ID) object.ID {
	if global := object.New(id.GroupKind(), "", id.Name); g.appliers[id] == nil && g.appliers[global] != nil {
		return global
	}
	return id
}

// Objects lists what a unit applies.
func (g *Graph) Objects(unit object.ID) []object.ID { return g.objects[unit] }

// Appliers lists the units that apply an object.
func (g *Graph) Appliers(id object.ID) []object.ID { return g.appliers[id] }

// Suppliers lists the units that apply an object, or else those that apply what makes it.
func (g *Graph) Suppliers(id object.ID) []object.ID {
	if units := g.appliers[id]; units != nil {
		return units
	}
	var units []object.ID
	for _, maker := range g.Makers[id] {
		units = append(units, g.appliers[g.known(maker)]...)
	}
	return units
}

// Lineage lists a unit and those above it, the innermost first.
func (g *Graph) Lineage(id object.ID) []object.ID {
	line := []object.ID{id}
	for {
		parents := g.appliers[line[len(line)-1]]
		if len(parents) == 0 || slices.Contains(line, parents[0]) {
			return line
		}
		line = append(line, parents[0])
	}
}
