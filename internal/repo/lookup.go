package repo

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/report"
)

// Unit returns a unit, or nil.
func (r *Repository) Unit(id object.ID) *Unit { return r.units[id] }

// Find returns an object that a unit applies or that bringup supplies, or nil.
func (r *Repository) Find(id object.ID) *Object {
	if o := r.objects[id]; o != nil {
		return o
	}
	// Kustomize gives a namespace to custom kinds that have none in the cluster.
	if crd := r.definitions[id.GroupKind()]; crd != nil && !r.Namespaced(id.GroupKind()) {
		id.Namespace = ""
	}
	return r.objects[id]
}

// Owner returns the first unit that applies an object, or nil.
func (r *Repository) Owner(id object.ID) *Unit { return r.owners[id] }

// Maker returns the object that has a controller create another, or nil. An original is no copy of itself.
func (r *Repository) Maker(id object.ID) *Object {
	if anywhere := r.makers[object.New(id.GroupKind(), "", id.Name)]; r.makers[id] == nil && anywhere != nil && anywhere.ID != id {
		return anywhere
	}
	return r.makers[id]
}

// Incomplete reports whether one of Findings kept a unit from being read.
func (r *Repository) Incomplete(f finding.Finding) bool {
	return f.Rule == BuildError || f.Severity == finding.Error && slices.ContainsFunc(r.Opaque(), func(u *Unit) bool { return u.ID == f.Object })
}

// Definition returns the CRD that the repository has for a kind, or nil.
func (r *Repository) Definition(kind schema.GroupKind) *Object { return r.definitions[kind] }

// Objects returns every object, those of two owners twice.
func (r *Repository) Objects() []*Object {
	all := slices.Concat(r.Bootstrap.Before, r.Supplied)
	for _, u := range r.Units {
		if u.Parent == nil && r.owners[u.ID] == nil {
			all = append(all, u.Object)
		}
		all = append(all, u.Objects...)
	}
	return all
}

// Empty reports whether the environment holds nothing but what bringup supplies.
func (r *Repository) Empty() bool {
	return !slices.ContainsFunc(r.Units, func(u *Unit) bool { return u.File != "" || len(u.Objects) > 0 })
}

// IsIdle reports whether Flux must leave a unit alone: Options.Only removed it, or it reaches another cluster.
func (r *Repository) IsIdle(id object.ID) bool {
	return slices.Contains(r.Excluded, id) || slices.Contains(r.remote, id)
}

// Opaque returns the Kustomizations and ResourceSets that apply more than is known offline.
func (r *Repository) Opaque() []*Unit {
	return slices.DeleteFunc(slices.Clone(r.Units), func(u *Unit) bool {
		return u.Known || u.Suspended || !u.ID.Is(object.Kustomization, object.ResourceSet)
	})
}

// Report lists the units as a report holds them before a run.
func (r *Repository) Report() []report.Unit {
	units := make([]report.Unit, len(r.Units))
	for i, u := range r.Units {
		units[i] = report.Unit{ID: u.ID.String(), DependsOn: []string{}, Component: u.Component, Layer: u.Layer,
			File: u.File, Line: u.Line, Suspended: u.Suspended, Unread: !u.Known && !u.Suspended && !u.Spec().Remote() && !u.ID.Is(object.FluxInstance)}
		for _, id := range u.DependsOn {
			units[i].DependsOn = append(units[i].DependsOn, id.String())
		}
		if u.Parent != nil {
			units[i].Parent = u.Parent.ID.String()
		}
	}
	return units
}

// Spec returns what the object asks of Flux.
func (o *Object) Spec() flux.Spec { return flux.SpecOf(o.Unstructured) }

// LineOf returns the line of a field in the object's file. It falls back to the nearest field above it that is
// written there, and then to the object's line. A list index is a number: LineOf("spec", "dependsOn", "0").
func (o *Object) LineOf(path ...string) int {
	if o.document == nil {
		return o.Line
	}
	if line := o.document.LineOf(slices.Concat(o.within, path)...); len(path) > 0 {
		return line
	}
	return o.Line
}

// LineWith returns the first line of the object's source that holds text, or else the object's line.
func (o *Object) LineWith(text string) int {
	if o.document == nil {
		return o.Line
	}
	return cmp.Or(o.document.LineWith(text), o.Line)
}

// PathOf returns the folder that a Kustomization builds, as a path of its source.
func PathOf(u *Unit) string { return build.Clean(u.Spec().Path()) }

// Sweeps reports whether a Kustomization takes an object only because its folder has no kustomization.yaml.
func (u *Unit) Sweeps(o *Object) bool {
	dir := PathOf(u)
	return u.content != nil && u.content.KustomizationIn(dir) == "" && path.Dir(o.File) != u.content.locate(dir)
}

// Finding makes an error about the object, at the line of a field.
func (o *Object) Finding(rule, message, fix string, field ...string) finding.Finding {
	file, line := o.Place(field...)
	return finding.Finding{Rule: rule, Severity: finding.Error, Object: o.ID,
		File: file, Line: line, Message: message, Fix: fix}
}

// Unresolved reports whether a text depends on a value that is not known offline.
func Unresolved(text string) bool {
	return strings.Contains(text, "${") || strings.Contains(text, Placeholder)
}
