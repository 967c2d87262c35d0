package diagnose

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/repo"
)

// Timeout is a rule.
var Timeout = rule.Define("timeout", "A unit was still at work when the run's time was up.")

// locator picks the file and the line that a cause is about, given the nearest manifest.
type locator func(*repo.Object) (file string, line int)

func field(path ...string) locator {
	return func(o *repo.Object) (string, int) { return o.Place(path...) }
}

// firstOf points at the first of some dotted fields that is set, or else at the spec.
func firstOf(names ...string) locator {
	return func(o *repo.Object) (string, int) {
		for _, name := range names {
			if path := strings.Split(name, "."); object.At(o.Object, path...) != nil {
				return o.Place(path...)
			}
		}
		return o.Place("spec")
	}
}

const chartVersion = "spec.chart.spec.version"

// inValues points at what shapes the objects of a release.
var inValues = firstOf("spec.values", "spec.valuesFrom", "spec.chartRef", "spec.chart")

// mentionBelow points at the value below a field that is or holds a text, or else at that field.
func mentionBelow(text string, path ...string) locator {
	return func(o *repo.Object) (string, int) {
		return o.Place(slices.Concat(path, object.PathTo(object.At(o.Object, path...), text))...)
	}
}

func mention(text string) locator { return mentionBelow(text, "spec") }

// inContainer points at the first of some dotted fields that a container has, or else at the container.
// In a release it points at a value of that name.
func inContainer(container string, names ...string) locator {
	return func(o *repo.Object) (string, int) {
		for path, text := range object.Leaves(o.Object) {
			last := len(path) - 1
			if text != container || last < 2 || path[last] != "name" || path[last-2] != "containers" && path[last-2] != "initContainers" {
				continue
			}
			var fields []string
			for _, name := range append(slices.Clone(names), "name") {
				fields = append(fields, strings.Join(path[:last], ".")+"."+name)
			}
			return firstOf(fields...)(o)
		}
		for _, name := range names {
			key, _, _ := strings.Cut(name, ".")
			for path := range object.Leaves(object.At(o.Object, "spec", "values")) {
				if i := slices.Index(path, key); i >= 0 {
					return atValue(path[:i+1])(o)
				}
			}
		}
		return inValues(o)
	}
}

// cause starts a cause about a subject below a unit. It names the unit, and points at the nearest manifest that the
// repository has: an object of a chart has none, so the line is then its release's.
func (v *View) cause(rule string, unit object.ID, below []object.ID, at locator) Cause {
	trail := slices.Concat(v.lineage(unit), below)
	f := finding.Finding{Rule: rule, Severity: finding.Error, Object: unit, Trail: names(trail)}
	for _, id := range slices.Backward(trail) {
		if manifest := v.Repository.Find(id); manifest != nil && manifest.File != "" {
			f.File, f.Line = at(manifest)
			break
		}
	}
	return Cause{Finding: f, Subject: trail[len(trail)-1], SeenAt: v.Now}
}

// Overdue makes the finding for a unit that was still at work when time ran out.
func (v *View) Overdue(unit object.ID, work Work) Cause {
	var below []object.ID
	given := advice{field("spec"), "If it is only slow, raise --timeout. Otherwise start from its events and logs, which are in the report."}
	for workload, pods := range v.Pods {
		i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return podID(pod) == work.Object })
		if i < 0 {
			continue
		}
		if workload != work.Object {
			below = []object.ID{workload}
		}
		if probe, fails := v.failingProbe(pods[i]); fails {
			given = advice{probe.at, probe.fix + " If it is only slow, raise --timeout."}
		}
	}
	if work.Object != unit {
		below = append(below, work.Object)
	}
	cause := v.cause(Timeout, unit, below, given.at)
	cause.Units, cause.Message, cause.Outside = []object.ID{unit}, "time ran out: "+work.What, work.Unseen
	cause.Fix = given.fix
	if source := v.Sources[work.Object]; source != nil && timeline.Revision(source) == "" {
		cause.excuse("It was still being fetched. Run again, use --mirror and --chart-mirror, or raise --timeout.")
	}
	if seen := v.Units[unit]; seen != nil {
		v.excuseSlowPull(&cause, seen.CreatedAt.At, v.Now)
	}
	return cause
}
