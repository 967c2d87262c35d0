package check

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

// TwoOwners is a rule.
var TwoOwners = define(Rule{
	ID:  "two-owners",
	Doc: "Two units apply the same object, or install one Helm release.",
	Run: (*checker).owners,
})

// owned is an object as one unit applies it.
type owned struct {
	*repo.Object
	unit *repo.Unit
}

// owners finds the objects that several units apply.
func (c *checker) owners() {
	c.releaseNames()
	for id, copies := range c.copies {
		// What the operator generates tells Flux to leave it alone.
		if len(copies) < 2 || repo.Unresolved(id.String()) || copies[0].unit.ID.Is(object.FluxInstance) {
			continue
		}
		var names []string
		fix := "Keep it in one of them, and let the others depend on that one."
		for _, one := range copies {
			names = append(names, one.unit.ID.String())
			if one.unit.Sweeps(one.Object) && slices.ContainsFunc(copies, func(other owned) bool { return isBelow(other.unit, one.unit) }) {
				fix = fmt.Sprintf("%s has no kustomization.yaml, so %s takes every file below it. Add one that lists only what belongs there.",
					repo.PathOf(one.unit), one.unit.ID)
			}
		}
		f := about(copies[len(copies)-1].Object, "it is applied by "+report.Some(names, 5), fix, "metadata", "name")
		why := safelyShared(copies)
		if c.Wrapped && copies[0].unit.File == "" && copies[0].unit.Layer == "" {
			why = cmp.Or(why, "that does no harm if the fleet gives them different namespaces or clusters")
		}
		if why != "" {
			f.Severity, f.Message = finding.Warning, f.Message+"; "+why
		} else {
			f.Message += "; each undoes the other's changes, and either can prune it"
		}
		c.add(f)
	}
}

// releaseNames finds the HelmReleases that Helm takes for one release.
func (c *checker) releaseNames() {
	first := map[string]*repo.Unit{}
	for _, u := range c.active {
		spec := u.Spec()
		release := spec.StorageNamespace() + "/" + spec.ReleaseName()
		if !u.ID.Is(object.HelmRelease) || spec.Remote() || repo.Unresolved(release) {
			continue
		}
		if first[release] == nil {
			first[release] = u
			continue
		}
		c.fail(u.Object,
			fmt.Sprintf("it and %s are both the Helm release %s, so each upgrade removes the objects of the other", first[release].ID, release),
			"Give one of them another spec.releaseName.", "spec", "releaseName")
	}
}

func isBelow(u, ancestor *repo.Unit) bool {
	return u.Parent != nil && (u.Parent == ancestor || isBelow(u.Parent, ancestor))
}

// safelyShared says why the owners of an object cannot harm each other, or returns "".
func safelyShared(copies []owned) string {
	writers := slices.DeleteFunc(slices.Clone(copies), func(o owned) bool { return !flux.Overwrites(o.Unstructured) })
	if len(writers) < 2 {
		return "its annotations keep them from overwriting each other"
	}
	if !slices.ContainsFunc(writers, func(o owned) bool { return !equalCopies(o, writers[0]) }) {
		return "the copies are equal, so they only take it from each other, but removing either may prune it"
	}
	return ""
}

// equalCopies reports whether two units write an object in the same way, apart from the labels that name them.
func equalCopies(a, b owned) bool {
	// The API server ignores the namespace that kustomize gives a cluster-wide object.
	written := func(o owned) map[string]any {
		copied := o.DeepCopy()
		copied.SetNamespace("")
		return copied.Object
	}
	return reflect.DeepEqual(written(a), written(b))
}
