package repo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
)

// selection is the set of units that Options.Only keeps.
type selection struct {
	*reader
	graph    *graph.Graph
	children map[*Unit][]*Unit
	// kept units are applied; whole ones are kept with all their children.
	kept, whole map[*Unit]bool
}

func (r *reader) keepOnly(names []string) error {
	if len(names) == 0 {
		return nil
	}
	s := selection{r, graph.New(r.Facts()), map[*Unit][]*Unit{}, map[*Unit]bool{}, map[*Unit]bool{}}
	for _, u := range r.Units {
		s.children[u.Parent] = append(s.children[u.Parent], u)
	}
	for _, name := range names {
		named, err := r.named(name)
		if err != nil {
			return err
		}
		for _, u := range named {
			s.keepWhole(u)
		}
	}
	if r.Bootstrap.Instance != nil {
		s.keep(r.units[r.Bootstrap.Instance.ID])
	}
	r.Units = slices.DeleteFunc(r.Units, func(u *Unit) bool {
		if !s.kept[u] {
			r.Excluded = append(r.Excluded, u.ID)
			delete(r.units, u.ID)
		}
		return !s.kept[u]
	})
	r.forgetExcluded(names)
	return nil
}

func (r *reader) named(name string) ([]*Unit, error) {
	var named []*Unit
	var components, units []string
	for _, u := range r.Units {
		if name != "" && (u.Component == name || u.ID.Name == name || u.ID.String() == name) {
			named = append(named, u)
		}
		if units = append(units, u.ID.Name); u.Component != "" {
			components = append(components, u.Component)
		}
	}
	if len(named) > 0 {
		return named, nil
	}
	choices := components
	if len(choices) == 0 {
		choices = units
	}
	return nil, config.Usagef("--only: no component or unit is named %q.%s The choices include: %s",
		name, spelling.Hint(name, slices.Concat(components, units)), strings.Join(slices.Compact(slices.Sorted(slices.Values(choices))), ", "))
}

func (s selection) keepWhole(u *Unit) {
	if u == nil || s.whole[u] {
		return
	}
	s.whole[u] = true
	s.keep(u)
	for _, child := range s.children[u] {
		s.keepWhole(child)
	}
}

func (s selection) keep(u *Unit) {
	if u == nil || s.kept[u] {
		return
	}
	s.kept[u] = true
	s.keep(u.Parent)
	for _, id := range u.DependsOn {
		s.keepWhole(s.units[id])
		if s.objects[id] == nil && !strings.Contains(id.Name, "fluxcd") {
			s.keepCharts()
		}
	}
	for _, need := range s.graph.Needs(u.ID) {
		s.keep(s.supplier(s.graph, need.ID))
	}
}

// keepCharts serves a unit that waits for an object which no manifest holds: any chart could bring it.
func (s selection) keepCharts() {
	for _, u := range s.Units {
		if u.ID.Is(object.HelmRelease) {
			s.keep(u)
		}
	}
}

// forgetExcluded drops what was noted about the units that will not run.
func (r *reader) forgetExcluded(names []string) {
	gone := map[string]bool{}
	for _, id := range r.Excluded {
		gone[id.String()] = true
	}
	for id, owner := range r.owners {
		gone[id.String()] = cmp.Or(gone[id.String()], gone[owner.ID.String()])
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return gone[f.Object.String()] })
	r.NotChecked = slices.DeleteFunc(r.NotChecked, func(n report.NotChecked) bool { return gone[n.What] })
	r.InferredOrder = slices.DeleteFunc(r.InferredOrder, func(d report.Dependency) bool { return gone[d.Unit] })
	if len(r.Excluded) > 0 {
		r.NotChecked = append(r.NotChecked, report.NotChecked{What: "the units that " + strings.Join(names, ", ") + " can do without", Why: "--only leaves them out"})
	}
}
