package repo

import (
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/helm"
)

// The rules that this file finds.
var (
	ChartRefusedValues = rule.Define("chart-refused-values", "A chart does not render with the release's values.")
	ReleaseFailed      = rule.Define("release-failed", "A Helm install, upgrade or test failed.")
)

// explainFault tells why a chart does not render. That is only a finding if it would not in the cluster either.
func (r *reader) explainFault(u *Unit, job helm.Job, result *helm.Result, out *outcome) {
	fault := result.Fault
	var f finding.Finding
	switch fault.Stage {
	case helm.Loading, helm.Limit:
		out.findings = append(out.findings, u.Finding(BuildError, "its chart cannot be used: "+fault.Message, "Correct the chart, or take another version of it.", "spec", "chart"))
		return
	case helm.PostRendering:
		f = u.Finding(ReleaseFailed, fault.Message, "Make the patch fit what the chart renders: add a missing parent first, or use a strategic merge patch.",
			append([]string{"spec", "postRenderers"}, fault.Field...)...)
	default:
		path, fix := flux.RefusedValue(fault.Message, job.Values)
		if fault.Stage == helm.Parsing {
			fix = "Compare the values that this template reads with the chart's values.yaml: with these it writes no valid manifest."
		}
		f = u.Finding(ChartRefusedValues, fault.Message, fix)
		f.File, f.Line = r.PlaceOfValue(u.Object, path...)
	}
	u.Release.Guessed = u.Release.Lacking != "" || r.restsOnGuess(u, job, fault)
	switch lacking := r.lackedAPIs(u, job, result); {
	case u.Release.Lacking != "":
		out.skip(u, "%s, and its chart does not render without them", u.Release.Lacking)
	case u.Release.Guessed:
		out.skip(u, "its chart does not render with a placeholder for a value that is not known offline")
	case result.Lookup:
		out.skip(u, "its chart looks objects up in the cluster, and does not render without them: %s", fault.Message)
	case len(lacking) > 0:
		f.Severity, f.Message = finding.Warning, f.Message+"\nIt renders in a cluster that serves "+strings.Join(lacking, ", ")+", whose CRD nothing that was read brings."
		f.Fix = "Install that CRD in a unit that this release depends on, or switch off in the values what needs it."
		out.findings = append(out.findings, f)
		out.skip(u, "its chart asks for an API that nothing that was read brings")
	default:
		out.findings = append(out.findings, f)
	}
}

// lackedAPIs returns those that a chart asked for in vain, if it renders once it has them.
func (r *reader) lackedAPIs(u *Unit, job helm.Job, result *helm.Result) []string {
	lacking := slices.DeleteFunc(slices.Clone(result.Asked), func(api string) bool { return slices.Contains(job.Served, api) })
	if len(lacking) == 0 {
		return nil
	}
	job.Served = slices.Concat(job.Served, lacking)
	if with, err := helm.Render(r.ctx, r.opts.Cache, u.rendering.chart, job); err != nil || with.Fault != nil && with.Fault.Message == result.Fault.Message {
		return nil
	}
	return lacking
}

// restsOnGuess reports whether a fault may come from a value that only a cluster knows. A schema says which values it means.
func (r *reader) restsOnGuess(u *Unit, job helm.Job, fault *helm.Fault) bool {
	var guessed [][]string
	for path, value := range object.Leaves(job.Values) {
		if Unsure(u.Parent, u.Object)(value) {
			guessed = append(guessed, path)
		}
	}
	breaches := flux.ValuesOffSchema(fault.Message, job.Values)
	if len(guessed) == 0 || len(breaches) == 0 {
		return len(guessed) > 0 && fault.Stage != helm.PostRendering
	}
	return !slices.ContainsFunc(breaches, func(breach []string) bool {
		return !slices.ContainsFunc(guessed, func(path []string) bool {
			return len(breach) > 0 && len(path) >= len(breach) && slices.Equal(path[len(path)-len(breach):], breach)
		})
	}) || strings.Contains(fault.Message, "Of' failed")
}

// Unsure tells which texts of an object stand for values that only a cluster has. U is the unit that applies it.
func Unsure(u *Unit, o *Object) func(string) bool {
	for ; u != nil; u = u.Parent {
		if u.PostBuild != nil && (len(u.PostBuild.Undefined) > 0 || len(o.Variables) > 0 && o.Unsubstituted == nil) {
			return Unresolved
		}
	}
	return func(text string) bool { return strings.Contains(text, Placeholder) }
}
