package standin

import (
	"context"
	"slices"
	"time"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

// followRemoteUnits marks each unit for another cluster Ready once its dependencies are, until the context ends.
// Such a unit is suspended, and whoever waits for it would wait for ever.
func (r *Runner) followRemoteUnits(ctx context.Context) {
	for ticks := time.Tick(250 * time.Millisecond); ctx.Err() == nil; <-ticks {
		state := r.Timeline.State()
		for id, unit := range state.Units {
			if !unit.Spec().Remote() || !r.mayStart(unit, state) {
				continue
			}
			status := readyStatus(unit.Object)
			revision := ""
			// A dependent with the same source wants the same revision too.
			if source := state.Sources[unit.Spec().Source().ID]; source != nil && id.Is(object.Kustomization) {
				revision = timeline.Revision(source)
				status["lastAppliedRevision"] = revision
			}
			if !marked(unit.Object) || revision != "" && object.String(unit.Object.Object, "status", "lastAppliedRevision") != revision {
				r.note(id.String()+" is suspended", "it has spec.kubeConfig, and a test must not reach another cluster")
				_ = r.client.Merge(ctx, id, map[string]any{"status": status}, "status")
			}
		}
	}
}

func (r *Runner) mayStart(unit *timeline.Unit, state timeline.State) bool {
	if declared := r.Repository.Unit(unit.ID); declared != nil && declared.Suspended {
		return true
	}
	return !slices.ContainsFunc(unit.Spec().DependsOn(), func(dependency flux.Dependency) bool {
		other := state.Units[dependency.ID]
		return other == nil || !other.SaysReady() && dependency.WaitsForReady(other.Object, r.Repository.Flux.Behaviour)
	})
}
