// Package change compares two revisions of an environment: what differs, what that touches, and what the upgrade would break.
// It is pure.
package change

import (
	"reflect"
	"regexp"
	"slices"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// Change is two revisions of one environment. Before is empty for one that is new.
type Change struct {
	Before, After *repo.Repository
	edits         []edit
}

// edit is an object that differs. Old is nil for one that is added, and now for one that is removed.
type edit struct{ old, now *repo.Object }

func (e edit) object() *repo.Object {
	if e.now != nil {
		return e.now
	}
	return e.old
}

// generatedSuffix is what kustomize adds to the name of a ConfigMap or Secret that it generates.
var generatedSuffix = regexp.MustCompile(`-[245-9bcdfghkmt]{10}$`)

// Between compares two revisions. Before may be nil.
func Between(before, after *repo.Repository) *Change {
	if before == nil {
		before = &repo.Repository{}
	}
	c := &Change{Before: before, After: after}
	old, now := applied(before), applied(after)
	for id, o := range now {
		if was := old[id]; was == nil || was.Ciphertext != o.Ciphertext || !reflect.DeepEqual(was.Object, o.Object) {
			c.edits = append(c.edits, edit{was, o})
		}
	}
	for id, o := range old {
		if now[id] == nil {
			c.edits = append(c.edits, edit{old: o})
		}
	}
	slices.SortFunc(c.edits, func(a, b edit) int { return object.Compare(a.object().ID, b.object().ID) })
	return c
}

// applied holds the objects of a revision. A generated one goes by its name without the suffix.
func applied(r *repo.Repository) map[object.ID]*repo.Object {
	objects := map[object.ID]*repo.Object{}
	all := r.Objects()
	for _, u := range r.Units {
		if u.Release != nil {
			all = append(all, u.Release.Later...)
		}
	}
	for _, o := range all {
		id := o.ID
		if plain := object.New(id.GroupKind(), id.Namespace, generatedSuffix.ReplaceAllString(id.Name, "")); id.Is(object.ConfigMap, object.Secret) && objects[plain] == nil {
			id = plain
		}
		if objects[id] == nil {
			objects[id] = o
		}
	}
	return objects
}

// owner returns the unit that applies an object, or nil.
func owner(r *repo.Repository, o *repo.Object) *repo.Unit {
	if o.Rendered != nil {
		return o.Rendered.Release
	}
	return r.Owner(o.ID)
}

// unitOf returns the unit that applies an edited object: after the change, or else before it.
func (c *Change) unitOf(e edit) *repo.Unit {
	if e.now != nil {
		return owner(c.After, e.now)
	}
	return owner(c.Before, e.old)
}

// unread is true of an object that only seems to come or go, since its unit was not read in one of the revisions.
func (c *Change) unread(e edit) bool {
	u := c.unitOf(e)
	for ; u != nil && (e.old == nil || e.now == nil); u = u.Parent {
		for _, same := range []*repo.Unit{c.Before.Unit(u.ID), c.After.Unit(u.ID)} {
			if same != nil && !same.Known && !same.ID.Is(object.FluxInstance) && (len(same.Objects) == 0 || same.Release.Partial()) {
				return true
			}
		}
	}
	return false
}

// Reaches reports whether the change can matter to the environment.
func (c *Change) Reaches() bool {
	if c.Before.Files == nil {
		return true
	}
	reaches, _ := repo.Reaches(c.Before, c.After)
	return reaches
}
