package diagnose

import (
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
)

// ExcuseUnproved marks the causes that may only come from what the test cluster was given, or from an operator that does not run in it.
func (v *View) ExcuseUnproved(causes []Cause) {
	for i := range causes {
		cause := &causes[i]
		unit := v.Repository.Unit(cause.Object)
		if cause.Outside || unit == nil {
			continue
		}
		if cause.Rule == repo.ChartRefusedValues && unit.Release != nil && unit.Release.Guessed {
			cause.excuse("This is not proved to be a fault: the chart got placeholders for values that are encrypted or come from outside. Give test values under standIns in bringup.yaml.")
		} else if operator := v.operatorFor(unit, cause); operator != nil {
			cause.excuse("This is not proved to be a fault: " + operator.ID.String() + " may supply it once it runs, which it does not here. " +
				"Run on kind, or list what it supplies under standIns in bringup.yaml.")
		}
	}
}

// operatorFor returns a unit that another waits for, whose pods do not run, and that could make what a cause misses.
func (v *View) operatorFor(unit *repo.Unit, cause *Cause) *repo.Unit {
	resource := ""
	if match := flux.MissingReference.Find(cause.Message); match != nil {
		resource = strings.ToLower(match[1]) + "s"
	}
	switch cause.Rule {
	case MissingKind:
		match := flux.MissingKind.Find(cause.Message)
		if match == nil || v.Repository.Definition(kindIn(match)) != nil {
			return nil
		}
	case PodCannotStart, repo.MissingValues, check.MissingVariables:
		if resource == "" {
			return nil
		}
	default:
		return nil
	}
	g := graph.New(v.Repository.Facts())
	for _, other := range v.Repository.Units {
		runs := func(o *repo.Object) bool { _, is := reference.PodOf(o.Unstructured); return is }
		// What these make is in the table, and has been made.
		known := func(o *repo.Object) bool {
			return o.ID.Is(object.CRD) && reference.KnownGroup(object.String(o.Object, "spec", "group"))
		}
		idle := !v.Containers || v.Assumed != nil && v.Assumed(other)
		if idle && other != unit && slices.ContainsFunc(other.Objects, runs) && !slices.ContainsFunc(other.Objects, known) &&
			(cause.Rule == MissingKind || other.MayCreate(resource)) && g.Precedes(graph.Begins(other.ID), graph.Begins(unit.ID)) && other != unit.Parent {
			return other
		}
	}
	return nil
}
