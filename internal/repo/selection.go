package repo

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/report"
)

// Selection is a set of units that comes up by itself: with each unit it has all that the unit needs.
type Selection struct {
	r        *Repository
	graph    *graph.Graph
	children map[*Unit][]*Unit
	// kept units are applied; whole ones are kept with all their children.
	kept, whole map[*Unit]bool
}

// Select starts a selection with Flux itself.
func (r *Repository) Select() Selection {
	s := Selection{r, graph.New(r.Facts()), map[*Unit][]*Unit{}, map[*Unit]bool{}, map[*Unit]bool{}}
	for _, u := range r.Units {
		s.children[u.Parent] = append(s.children[u.Parent], u)
	}
	if r.Bootstrap.Instance != nil {
		s.Keep(r.units[r.Bootstrap.Instance.ID])
	}
	return s
}

// Clone returns a selection that grows apart from this one.
func (s Selection) Clone() Selection {
	s.kept, s.whole = maps.Clone(s.kept), maps.Clone(s.whole)
	return s
}

// Units lists those that are kept.
func (s Selection) Units() []*Unit {
	return slices.DeleteFunc(slices.Clone(s.r.Units), func(u *Unit) bool { return !s.kept[u] })
}

// KeepWhole adds a unit and those that it applies. Like Keep, it takes nil for none.
func (s Selection) KeepWhole(u *Unit) {
	if u == nil || s.whole[u] {
		return
	}
	s.whole[u] = true
	s.Keep(u)
	for _, child := range s.children[u] {
		s.KeepWhole(child)
	}
}

// Keep adds a unit.
func (s Selection) Keep(u *Unit) {
	if u == nil || s.kept[u] {
		return
	}
	r := s.r
	s.kept[u] = true
	s.Keep(u.Parent)
	for _, id := range u.DependsOn {
		s.KeepWhole(r.units[id])
		s.Keep(r.owners[id])
		if r.objects[id] == nil && !strings.Contains(id.Name, "fluxcd") {
			s.keepUnread()
		}
	}
	for _, need := range s.graph.Needs(u.ID) {
		s.Keep(r.supplier(s.graph, need.ID))
	}
	for _, o := range u.Objects {
		for _, ref := range reference.Of(o.Unstructured) {
			if target := cmp.Or(r.Find(ref.To), r.Maker(ref.To)); target != nil {
				s.Keep(r.owners[target.ID])
			}
		}
		if r.isOfUnknownKind(o) {
			s.keepUnread()
		}
	}
	for i := 0; u.Release != nil && i < len(u.Release.Demands); i++ {
		s.Keep(r.owners[u.Release.Demands[i]])
	}
}

// keepUnread serves a unit that needs something which no manifest holds: any chart that was not read could bring it.
func (s Selection) keepUnread() {
	for _, u := range s.r.Units {
		if u.ID.Is(object.HelmRelease) && !u.Known {
			s.Keep(u)
		}
	}
}

// Restrict leaves the other units out of the repository.
func (s Selection) Restrict() {
	r := s.r
	r.Units = slices.DeleteFunc(r.Units, func(u *Unit) bool {
		if !s.kept[u] {
			r.Excluded, r.LeftOut = append(r.Excluded, u.ID), append(r.LeftOut, u)
			delete(r.units, u.ID)
		}
		return !s.kept[u]
	})
	gone := r.LeftOutNames()
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return gone[f.Object.String()] })
	r.NotChecked = slices.DeleteFunc(r.NotChecked, func(n report.NotChecked) bool { return gone[n.What] })
	r.InferredOrder = slices.DeleteFunc(r.InferredOrder, func(d report.Dependency) bool { return gone[d.Unit] })
}

// LeftOutNames holds the ID, as text, of each unit that will not run, and of its objects.
func (r *Repository) LeftOutNames() map[string]bool {
	gone := map[string]bool{}
	for _, u := range r.LeftOut {
		gone[u.ID.String()] = true
		for _, o := range u.Objects {
			gone[o.ID.String()] = gone[o.ID.String()] || r.owners[o.ID] == u
		}
	}
	return gone
}
