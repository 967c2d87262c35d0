package change

import (
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/check/order"
	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
)

// Touched is the part of an environment that a change can affect.
type Touched struct {
	// All says why that is every unit, or is empty.
	All string
	// Units maps each changed unit, and each that uses what those supply, to whether the units below it count too.
	Units map[object.ID]bool
}

// Touched finds that part. When in doubt, it takes more.
func (c *Change) Touched() Touched {
	if c.Before.Files == nil {
		return Touched{All: "the environment is new"}
	}
	t := Touched{All: repo.ReachesAll(c.Before, c.After), Units: map[object.ID]bool{}}
	// changed holds the units that may behave differently, and supplies the objects that may.
	changed, supplies := map[object.ID]bool{}, map[object.ID]*repo.Object{}
	for _, u := range repo.UnknownReaders(c.Before, c.After) {
		changed[u.ID] = true
	}
	for _, e := range c.edits {
		o := e.object()
		if supplies[o.ID] = o; o.ID.IsUnit() {
			changed[o.ID] = true
		}
		if u := c.unitOf(e); u != nil {
			_, runs := reference.PodOf(o.Unstructured)
			t.Units[u.ID], changed[u.ID] = false, changed[u.ID] || runs || o.Rendered != nil
		}
	}
	for _, r := range []*repo.Repository{c.Before, c.After} {
		g := graph.New(r.Facts())
		for _, u := range r.Units {
			// A release that was not read changes with its source and its values.
			if !u.Known && slices.ContainsFunc(g.Needs(u.ID), func(n graph.Need) bool { return supplies[n.ID] != nil }) {
				changed[u.ID] = true
			}
			if !changed[u.ID] {
				continue
			}
			t.Units[u.ID] = t.Units[u.ID] || !u.Known
			for _, o := range u.Objects {
				if !o.ID.IsUnit() {
					supplies[o.ID] = o
				}
			}
		}
		t.addUsers(r, g, changed, supplies)
	}
	return t
}

func (t *Touched) addUsers(r *repo.Repository, g *graph.Graph, changed map[object.ID]bool, supplies map[object.ID]*repo.Object) {
	supplied := map[object.ID]bool{}
	var guards []guard
	for id, o := range supplies {
		supplied[id] = true
		for _, made := range reference.Makes(o.Unstructured) {
			supplied[made.ID] = true
		}
		guards = append(guards, guardsOf(o)...)
	}
	// A unit that depends on a Kustomization depends on the releases below it.
	awaited, unread := map[object.ID]bool{}, false
	for _, u := range r.Units {
		unread = unread || changed[u.ID] && !u.Known
		for above := u; changed[u.ID] && above != nil; above = above.Parent {
			awaited[above.ID] = true
		}
	}
	isSupplied := func(id object.ID) bool { return supplied[id] || supplied[object.New(id.GroupKind(), "", id.Name)] }
	for _, u := range r.Units {
		uses := slices.ContainsFunc(g.Needs(u.ID), func(n graph.Need) bool { return isSupplied(n.ID) }) ||
			slices.ContainsFunc(u.Objects, func(o *repo.Object) bool {
				mayBeItsKind := unread && !object.IsBuiltIn(o.ID.Group) && !object.IsFlux(o.ID.Group) && r.Definition(o.ID.GroupKind()) == nil
				return mayBeItsKind || supplies[o.ID] != nil && !o.ID.IsUnit() || slices.ContainsFunc(guards, func(judges guard) bool { return judges(o.ID) }) ||
					slices.ContainsFunc(reference.Of(o.Unstructured), func(ref reference.Reference) bool { return isSupplied(ref.To) })
			})
		if waits := slices.ContainsFunc(u.DependsOn, func(id object.ID) bool { return awaited[id] || supplied[id] && !id.IsUnit() }); uses || waits {
			t.Units[u.ID] = t.Units[u.ID] || waits
		}
	}
}

// guard reports whether a webhook or a policy has a say about an object.
type guard func(object.ID) bool

func guardsOf(o *repo.Object) []guard {
	isPolicy := strings.HasSuffix(o.ID.Kind, "Policy") || strings.HasSuffix(o.ID.Kind, "PolicyBinding") || strings.HasSuffix(o.ID.Group, "gatekeeper.sh") ||
		o.ID.Kind == "LimitRange" || o.ID.Kind == "ResourceQuota"
	var groups []string
	for _, holder := range append(object.Maps(o.Object, "webhooks"), object.Map(o.Object, "spec", "matchConstraints")) {
		for _, rule := range slices.Concat(object.Maps(holder, "rules"), object.Maps(holder, "resourceRules")) {
			groups = append(groups, object.Strings(rule, "apiGroups")...)
		}
	}
	switch {
	case len(groups) > 0:
		// One that judges pods judges the workloads that make them.
		return []guard{func(id object.ID) bool {
			return slices.Contains(groups, "*") || slices.Contains(groups, id.Group) || slices.Contains(groups, "") && (id.Group == "apps" || id.Group == "batch")
		}}
	case o.ID.Is(order.WebhookKinds...) || o.ID.Kind == "ValidatingAdmissionPolicyBinding" && o.Rendered != nil:
	case isPolicy && !object.IsFlux(o.ID.Group):
		everywhere := o.ID.Namespace == "" || strings.Contains(o.ID.Kind, "Cluster")
		return []guard{func(id object.ID) bool { return everywhere || id.Namespace == o.ID.Namespace }}
	}
	return nil
}

// Select gives one selection for each revision. They have the same units, as far as both revisions do.
func (t Touched) Select(revisions ...*repo.Repository) []repo.Selection {
	selections := make([]repo.Selection, len(revisions))
	for i, r := range revisions {
		selections[i] = r.Select()
		for id, whole := range t.Units {
			if selections[i].Keep(r.Unit(id)); whole {
				selections[i].KeepWhole(r.Unit(id))
			}
		}
	}
	for count, last := 0, -1; count != last; {
		count, last = 0, count
		for _, s := range selections {
			for _, u := range s.Units() {
				count++
				for i, r := range revisions {
					selections[i].Keep(r.Unit(u.ID))
				}
			}
		}
	}
	return selections
}
