package diagnose

import (
	"slices"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/rule"
	"github.com/bringup-dev/bringup/internal/timeline"
)

// Timeout is a rule.
var Timeout = rule.Define("timeout", "A unit was still at work when the run's time was up.")

// locator picks the line of a manifest that a cause is about.
type locator func(*repo.Object) int

func field(path ...string) locator { return func(o *repo.Object) int { return o.LineOf(path...) } }

func mention(text string) locator { return func(o *repo.Object) int { return o.LineWith(text) } }

// cause starts a cause about a subject below a unit. It names the unit, and points at the nearest manifest that the
// repository has: an object of a chart has none, so the line is then its release's.
func (v *View) cause(rule string, unit object.ID, below []object.ID, at locator) Cause {
	trail := slices.Concat(v.lineage(unit), below)
	f := finding.Finding{Rule: rule, Severity: finding.Error, Object: unit, Trail: names(trail)}
	for _, id := range slices.Backward(trail) {
		if manifest := v.Repository.Find(id); manifest != nil && manifest.File != "" {
			f.File, f.Line = manifest.File, at(manifest)
			break
		}
	}
	return Cause{Finding: f, Subject: trail[len(trail)-1], SeenAt: v.Now}
}

// Overdue makes the finding for a unit that was still at work when time ran out.
func (v *View) Overdue(rule string, unit object.ID, work Work) Cause {
	var below []object.ID
	if work.Object != unit {
		below = append(below, work.Object)
	}
	cause := v.cause(rule, unit, below, field())
	cause.Units, cause.Message, cause.Outside = []object.ID{unit}, "time ran out: "+work.What, work.Unseen
	cause.Fix = "If it is only slow, raise --timeout. Otherwise start from its events and logs, which are in the report."
	if source := v.Sources[work.Object]; source != nil && timeline.Revision(source) == "" {
		cause.excuse("It was still being fetched. Run again, use --mirror and --chart-mirror, or raise --timeout.")
	}
	if seen := v.Units[unit]; seen != nil {
		v.excuseSlowPull(&cause, seen.CreatedAt.At, v.Now)
	}
	return cause
}
