package repo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"

	"github.com/fluxcd/pkg/apis/kustomize"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/object"
)

// UnusedStandIn is a rule.
var UnusedStandIn = rule.Define("unused-stand-in", "bringup.yaml gives a variable that nothing substitutes.")

// unmatchedStandIns refuses the stand-ins that change nothing, since the test would not be the one that was meant.
func (r *reader) unmatchedStandIns() error {
	if len(r.Opaque()) > 0 {
		return nil // Any of them could match in what is not known.
	}
	var faults []error
	fail := func(line int, what, hint string) {
		faults = append(faults, fmt.Errorf("%s%s in the environment %s.%s Correct it, remove it, or move it under the environment that uses it",
			at(line), what, r.Env, hint))
	}
	all, standIns := r.Objects(), r.settings.StandIns
	var used []string
	for _, o := range all {
		used = append(used, o.Variables...)
	}
	for _, name := range slices.Sorted(maps.Keys(standIns.Variables)) {
		if !slices.Contains(used, name) {
			r.Findings = append(r.Findings, finding.Finding{Rule: UnusedStandIn, Severity: finding.Warning, File: config.FileName, Line: r.settings.Lines["standIns.variables."+name],
				Message: "no Kustomization substitutes the variable " + name, Fix: "Remove it, unless a scenario uses it." + spelling.Hint(name, used)})
		}
	}
	for i, name := range r.settings.Assume {
		if !slices.ContainsFunc(r.Units, func(u *Unit) bool { return u.IsNamed(name) }) {
			fail(r.settings.Lines[fmt.Sprint("assume.", i)], "no component or unit is named "+name, "")
		}
	}
	for _, o := range r.Supplied {
		if o.File == config.FileName && !r.isUsed(o.ID, all) {
			fail(o.Line, "nothing uses "+o.ID.String(), "")
		}
	}
	for i, p := range standIns.Patches {
		if !r.patchMatches(i) {
			fail(p.Line, "the patch for "+describe(*r.Patches[i].Target)+" matches no object of a Kustomization",
				" A target sees names and namespaces as they are before the Kustomization changes them, and never the objects of a chart or ResourceSet.")
		}
	}
	for _, t := range standIns.Terraform {
		if first(all, func(o *Object) bool {
			return o.ID.Is(object.Terraform) && o.ID.Name == t.Name && cmp.Or(t.Namespace, o.ID.Namespace) == o.ID.Namespace
		}) == nil {
			fail(t.Line, "no Terraform object is named "+t.Name, "")
		}
	}
	if err := errors.Join(faults...); err != nil {
		return config.UsageError{Err: err}
	}
	return nil
}

// isUsed reports whether an object names a ConfigMap or Secret, or a chart that might installs beside it.
func (r *reader) isUsed(id object.ID, all []*Object) bool {
	named, inhabited := false, id.Namespace == r.Bootstrap.Namespace || slices.Contains(systemNamespaces, id.Namespace)
	for _, o := range all {
		if o.File == config.FileName {
			continue
		}
		if o.ID.Is(object.HelmRelease) && o.Spec().TargetNamespace() == id.Namespace {
			return true
		}
		inhabited = inhabited || o.ID.Namespace == id.Namespace || o.ID == object.New(object.Namespace, "", id.Namespace)
		named = named || mentions(o.Object, id.Name)
	}
	return named && inhabited
}

func mentions(value any, name string) bool {
	switch typed := value.(type) {
	case string:
		return typed == name || strings.HasSuffix(typed, "/"+name)
	case []any:
		return slices.ContainsFunc(typed, func(item any) bool { return mentions(item, name) })
	case map[string]any:
		for _, item := range typed {
			if mentions(item, name) {
				return true
			}
		}
	}
	return false
}

// patchMatches lets kustomize itself say whether a patch finds a target, by building with a marker in its place.
func (r *reader) patchMatches(i int) bool {
	const marker = "bringup.dev/matched"
	target := r.Patches[i].Target
	probe := slices.Concat(r.Patches[:i], []kustomize.Patch{{Target: target,
		Patch: "apiVersion: v1\nkind: Any\nmetadata:\n  name: any\n  annotations:\n    " + marker + ": yes-it-did\n"}})
	// The units that hold the kind come first, which nearly always ends the search.
	var likely, others []*Unit
	for _, u := range r.Units {
		if first(u.Objects, func(o *Object) bool { return o.ID.Kind == target.Kind }) != nil {
			likely = append(likely, u)
		} else {
			others = append(others, u)
		}
	}
	for _, u := range slices.Concat(likely, others) {
		if u.content == nil || u.Suspended {
			continue
		}
		for _, o := range u.build(probe).Objects {
			if bytes.Contains(o.JSON, []byte(marker)) {
				return true
			}
		}
	}
	return false
}
