package check

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
)

// thing is an object that the cluster will have: from a manifest, or from a controller.
type thing struct {
	reference.Made
	// by is its manifest, or that of the object that has it made. Unit applies that, and is nil for what is there before Flux.
	by   *repo.Object
	unit *repo.Unit
}

func (t thing) isMade() bool { return nameOf(t.by.ID) != nameOf(t.ID) }

// use is a reference of an object.
type use struct {
	reference.Reference
	by   *repo.Object
	unit *repo.Unit
}

// catalog holds what the cluster will have, and who names what.
type catalog struct {
	byKind map[schema.GroupKind][]thing
	byName map[object.ID][]thing
	uses   []use
	used   map[object.ID]bool
}

func nameOf(id object.ID) object.ID { return object.New(id.GroupKind(), "", id.Name) }

func (c *checker) newCatalog() *catalog {
	all := &catalog{byKind: map[schema.GroupKind][]thing{}, byName: map[object.ID][]thing{}, used: map[object.ID]bool{}}
	add := func(o *repo.Object, u *repo.Unit) {
		own := reference.Made{ID: o.ID}
		if reference.ClusterWide(o.ID.GroupKind()) {
			own.ID.Namespace = ""
		}
		if o.ID.Is(object.Secret, object.ConfigMap) {
			own.Keys, own.Exact = reference.Keys(o.Unstructured)
			own.Exact = own.Exact && u != nil && (o.Rendered == nil || !o.Rendered.Lookup && !u.Release.Partial())
		}
		for _, made := range append(reference.Makes(o.Unstructured), own) {
			t := thing{made, o, u}
			all.byKind[made.ID.GroupKind()] = append(all.byKind[made.ID.GroupKind()], t)
			all.byName[nameOf(made.ID)] = append(all.byName[nameOf(made.ID)], t)
		}
	}
	for _, o := range slices.Concat(c.Bootstrap.Before, c.Bootstrap.Sync, c.Supplied) {
		add(o, nil)
	}
	for _, chart := range c.Bootstrap.Charts {
		for _, o := range chart.Objects {
			add(o, nil)
		}
	}
	for _, u := range slices.Concat(c.active, c.LeftOut) {
		for _, o := range u.Objects {
			add(o, u)
		}
	}
	for o, u := range c.applied {
		refs := reference.Of(o.Unstructured)
		for _, values := range o.Spec().Values() {
			refs = append(refs, reference.Reference{To: values.ID, Field: append(slices.Clone(values.Field), "name"), Optional: values.Optional})
		}
		for _, ref := range refs {
			all.used[ref.To] = true
			if u != nil && !o.Spec().Suspended() && ref.To.Kind != "" && !repo.Unresolved(ref.To.String()) && !reference.BuiltIn(ref.To) {
				all.uses = append(all.uses, use{ref, o, u})
			}
		}
		for _, variables := range o.Spec().Variables() {
			all.used[variables.ID] = true
		}
	}
	return all
}

// find lists what an ID may mean. Either side may leave the namespace open.
func (all *catalog) find(id object.ID) []thing {
	return slices.DeleteFunc(slices.Clone(all.byName[nameOf(id)]), func(t thing) bool {
		return id.Namespace != "" && t.ID.Namespace != "" && t.ID.Namespace != id.Namespace && !repo.Unresolved(t.ID.Namespace)
	})
}
