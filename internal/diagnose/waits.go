package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

// Long enough for a watch to deliver an object that has just been made.
const watchLag = 3 * time.Second

// absentUnits accounts for the units that the repository has and the cluster does not.
func (a *assessor) absentUnits() {
	for _, expected := range a.Repository.Units {
		if a.Units[expected.ID] != nil || expected.Suspended {
			continue
		}
		if expected.Parent == nil {
			a.Working[expected.ID] = Work{What: "it has not been created", Object: expected.ID, Unseen: true}
			continue
		}
		// Once the parent is Ready, its inventory says what Flux found there, and Flux's reading is the right one.
		parent := a.Units[expected.Parent.ID]
		if a.waits[expected.Parent.ID] != nil || a.Working[expected.Parent.ID].Unseen || parent != nil && parent.Phase != timeline.Suspended && !a.Ready(parent) {
			a.waits[expected.ID] = []object.ID{expected.Parent.ID}
		}
	}
}

func (a *assessor) notCreated(parent *timeline.Unit, id object.ID) {
	cause := a.cause(ApplyFailed, parent.ID, []object.ID{id}, field())
	cause.Message = fmt.Sprintf("it applied %s, which is not in the cluster", id)
	cause.Fix, cause.Patience = "Look for another unit that prunes it.", 2*watchLag
	a.blame(parent.ID, cause)
	a.nudge(Nudge{Object: parent.ID, Why: "child", Since: parent.Since, Delay: watchLag, Limit: 2 * watchLag})
}

// dependencies looks at a unit that Flux holds back.
func (a *assessor) dependencies(unit *timeline.Unit) {
	open, idle := false, true
	for _, dependency := range unit.Spec().DependsOn() {
		at := field(dependency.Field...)
		other := a.Units[dependency.ID]
		switch {
		case !dependency.ID.IsUnit():
			open = !a.object(unit, dependency.ID) || open
		case other == nil && a.waits[dependency.ID] == nil:
			open = true
			cause := a.cause(check.MissingDependency, unit.ID, nil, at)
			cause.Message = fmt.Sprintf("it depends on %s, which nothing has created", dependency.ID)
			cause.Fix, cause.Patience = "Correct the name or namespace, or remove the entry.", watchLag
			a.blame(unit.ID, cause)
		case other != nil && !dependency.WaitsForReady(other.Object, a.Repository.Flux.Behaviour):
		case a.isRemote(other) && other.SaysReady():
		case other != nil && other.Phase == timeline.Suspended && !a.isRemote(other):
			if !other.ReadyAt.Seen() && !slices.Contains(a.Repository.Excluded, other.ID) {
				open = true
				a.suspended(unit, other.ID, at)
			}
		case !a.Ready(other):
			open = true
			a.waits[unit.ID] = append(a.waits[unit.ID], dependency.ID)
		default:
			// Flux looks at the condition, which is Unknown while the dependency reconciles again.
			idle = idle && other.Phase == timeline.Succeeded
		}
	}
	if open {
		return
	}
	// Only a readyExpr can keep it waiting now, and nothing tells for how long.
	a.Working[unit.ID] = Work{What: unit.Message, Object: unit.ID, Opaque: flux.ReadyExprFalse.In(unit.Message)}
	if idle {
		a.nudge(Nudge{Object: unit.ID, Why: "dependency", Delay: 250 * time.Millisecond, Limit: 8 * time.Second})
	}
}

// isRemote reports whether a unit is suspended only because it applies to another cluster. Unit may be nil.
func (v *View) isRemote(unit *timeline.Unit) bool {
	if unit == nil || !unit.Spec().Remote() || slices.Contains(v.Repository.Excluded, unit.ID) {
		return false
	}
	declared := v.Repository.Unit(unit.ID)
	return declared == nil || !declared.Suspended
}

// awaitsStandIn reports whether a remote unit has yet to be marked Ready, which it is once its dependencies are.
func (v *View) awaitsStandIn(unit *timeline.Unit) bool { return v.isRemote(unit) && !unit.SaysReady() }

func (a *assessor) suspended(unit *timeline.Unit, other object.ID, at locator) {
	cause := a.cause(check.SuspendedNeed, unit.ID, nil, at)
	cause.Message = fmt.Sprintf("it waits for %s, which is suspended and so never becomes Ready on a new cluster", other)
	cause.Fix, cause.Patience = "Resume that unit, or do not wait for it.", watchLag
	a.blame(unit.ID, cause)
}

func (a *assessor) deadlock(cycle []object.ID) {
	cause := a.cause(check.DependencyCycle, cycle[0], nil, field("spec", "dependsOn"))
	cause.Message = "these wait for each other: " + strings.Join(names(append(slices.Clone(cycle), cycle[0])), " → ")
	cause.Fix = "Remove one dependsOn. A unit with wait: true also waits for the units that it applies, so none of those may depend on it."
	cause.Patience = 2 * watchLag
	a.blame(cycle[0], cause)
}
