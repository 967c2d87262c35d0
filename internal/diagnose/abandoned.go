package diagnose

import (
	"time"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

// WakeApplying is the Why of a nudge for a Kustomization that may be abandoned, or may only be slow to apply.
// Its delay must keep doubling, or a slow one would be applied again and again.
const WakeApplying = "applying"

// FluxPolls is longer than each of Flux's own polls. What has not moved by then waits for an interval, which may be an hour.
const FluxPolls = 40 * time.Second

// reviveAbandoned nudges a Kustomization that says it is at work while nothing happens. If kustomize-controller cannot
// write a status, as when the API server restarts, it leaves the attempt "in progress" until the retry interval.
func (a *assessor) reviveAbandoned(unit *timeline.Unit) {
	if !unit.ID.Is(object.Kustomization) {
		return
	}
	// While other units succeed, it may only be waiting for the processor.
	nudge := Nudge{Object: unit.ID, Why: "unfinished health check", Since: a.succeededAt, Delay: FluxPolls, Limit: time.Hour}
	if unit.Since.After(nudge.Since) {
		nudge.Since = unit.Since
	}
	if unit.Phase == timeline.Applying {
		nudge.Why = WakeApplying
	}
	if a.Now.Sub(nudge.Since) >= FluxPolls {
		a.nudge(nudge)
	}
}

func (v *View) lastSuccess() (at time.Time) {
	for _, unit := range v.Units {
		if unit.Phase == timeline.Succeeded && unit.Since.After(at) {
			at = unit.Since
		}
	}
	return at
}
