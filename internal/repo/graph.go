package repo

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
)

// Facts returns what the repository declares, for a graph.
func (r *Repository) Facts() graph.Facts {
	facts := graph.Facts{
		Given: map[object.ID]bool{}, Makers: map[object.ID][]object.ID{}, Definitions: map[schema.GroupKind]object.ID{},
		Manifests: map[object.ID]*unstructured.Unstructured{}, Flux: r.Flux.Behaviour,
	}
	for _, o := range r.Supplied {
		facts.Given[o.ID] = r.Maker(o.ID) == nil
	}
	for _, o := range slices.Concat(r.Bootstrap.Before, r.Bootstrap.Sync) {
		facts.Given[o.ID] = true
	}
	for id, o := range r.objects {
		facts.Manifests[id] = o.Unstructured
	}
	for kind, crd := range r.definitions {
		facts.Definitions[kind] = crd.ID
	}
	for id, maker := range r.makers {
		facts.Makers[id] = []object.ID{maker.ID}
	}
	for _, u := range r.Units {
		if u.Parent == nil {
			facts.Given[u.ID] = true
		}
		if !u.Suspended {
			facts.Units = append(facts.Units, u.Node())
		}
		for _, ref := range slices.Concat(u.Spec().Variables(), u.Spec().Values()) {
			// Its maker may name no namespace.
			if maker := r.Maker(ref.ID); maker != nil {
				facts.Makers[ref.ID] = []object.ID{maker.ID}
			}
		}
	}
	return facts
}

// supplier returns the first unit that applies an object, or that applies what makes it.
func (r *Repository) supplier(g *graph.Graph, id object.ID) *Unit {
	if units := g.Suppliers(id); units != nil {
		return r.units[units[0]]
	}
	return nil
}

// Node returns the unit as a graph takes it.
func (u *Unit) Node() graph.Unit {
	node := graph.Unit{Spec: u.Spec(), Step: map[object.ID]int{}}
	for _, o := range u.Objects {
		node.Objects = append(node.Objects, o.ID)
		if step := o.step(); step > 0 {
			node.Step[o.ID] = step
		}
	}
	return node
}

// step returns the index of the ResourceSet step that an object is written in, or 0 if it is in none.
func (o *Object) step() int {
	i := slices.Index(o.within, "steps")
	if i < 0 || i+1 == len(o.within) {
		return 0
	}
	step, _ := strconv.Atoi(o.within[i+1])
	return step
}
