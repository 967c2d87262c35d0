package graph

import (
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// Need says that one object cannot be applied, or reconciled, without another.
type Need struct {
	By, ID object.ID
}

// What names the needed object.
func (n Need) What() string {
	switch {
	case n.ID.Is(object.CRD):
		return "the CRD " + n.ID.Name
	case n.ID.Is(object.Namespace):
		return "the namespace " + n.ID.Name
	}
	return n.ID.String()
}

func (n Need) String() string { return n.By.String() + " needs " + n.What() }

// ToCreate lists what the API server wants before it accepts an object.
func (g *Graph) ToCreate(id object.ID) []object.ID {
	var needs []object.ID
	if crd, custom := g.Definitions[id.GroupKind()]; custom {
		needs = append(needs, crd)
	}
	if id.Namespace != "" {
		needs = append(needs, object.New(object.Namespace, "", id.Namespace))
	}
	return needs
}

// Needs lists what a unit and its objects cannot do without. A unit that it applies has a list of its own.
func (g *Graph) Needs(unit object.ID) []Need {
	var needs []Need
	add := func(by object.ID, ids ...object.ID) {
		for _, id := range ids {
			needs = append(needs, Need{by, id})
		}
	}
	if u, found := g.units[unit]; found {
		add(unit, u.Needs()...)
	}
	for _, id := range g.objects[unit] {
		add(id, g.ToCreate(id)...)
		if g.Manifests[id] == nil || id.IsUnit() {
			continue
		}
		spec := flux.SpecOf(g.Manifests[id])
		if original, copied := spec.CopyOf(); copied {
			add(id, original)
		} else if object.IsFlux(id.Group) {
			add(id, spec.Needs()...)
		}
	}
	return needs
}
