package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/tuning"
)

// TooFewWorkers is a rule.
var TooFewWorkers = rule.Define("too-few-workers", "Units that wait hold all of a controller's workers, which what they wait for needs.")

// Workers that a timeout frees as soon as this are only held up for a moment.
const briefStall = time.Minute

// pool is the workers of one controller.
type pool struct {
	kind    schema.GroupKind
	program string
	// declared is how many the repository gives it, and running how many it has here.
	declared, running int
}

func (v *View) pools() []pool {
	var pools []pool
	for _, p := range []pool{
		{kind: object.Kustomization, program: tuning.KustomizeController},
		{kind: object.HelmRelease, program: tuning.HelmController},
		{kind: object.ResourceSet, program: tuning.Operator},
	} {
		u := v.Objects[object.New(object.Deployment, v.Repository.Bootstrap.Namespace, p.program)]
		if u == nil {
			continue
		}
		var args []string
		for _, container := range object.Maps(u.Object, "spec", "template", "spec", "containers") {
			list, _ := container["args"].([]any)
			for _, arg := range list {
				args = append(args, fmt.Sprint(arg))
			}
		}
		p.declared, p.running = tuning.CountWorkers(p.program, args)
		pools = append(pools, p)
	}
	return pools
}

// serves is false for the units of a shard, which has workers of its own.
func (p pool) serves(unit *timeline.Unit) bool {
	return unit != nil && unit.ID.Is(p.kind) && unit.Object.GetLabels()["sharding.fluxcd.io/key"] == ""
}

// holders lists the units that have one of a pool's workers now.
func (v *View) holders(p pool) []object.ID {
	var ids []object.ID
	for _, unit := range v.Sorted() {
		if p.serves(unit) && (unit.Phase == timeline.Applying || unit.Phase == timeline.CheckingHealth) {
			ids = append(ids, unit.ID)
		}
	}
	return ids
}

// timeout is how long Flux lets a unit wait for what it applied.
func timeout(unit *timeline.Unit) time.Duration {
	return unit.Spec().Timeout(object.String(unit.Object.Object, "status", "lastAttemptedReleaseAction"))
}

// stall is how long it takes until the first of these units gives its worker back.
func (v *View) stall(holders []object.ID) time.Duration {
	soonest := timeout(v.Units[holders[0]])
	for _, id := range holders {
		soonest = min(soonest, timeout(v.Units[id]))
	}
	return soonest
}

// starved accounts for the units that only wait for a worker, while each is held by a unit that makes no progress.
func (a *assessor) starved() {
	for _, p := range a.pools() {
		holders := a.holders(p)
		busy := slices.ContainsFunc(holders, func(id object.ID) bool { return a.Working[id] != Work{} })
		if len(holders) < p.running || busy || a.stall(holders) <= briefStall {
			continue
		}
		var queued []object.ID
		for _, id := range slices.SortedFunc(maps.Keys(a.Working), object.Compare) {
			// A unit that waits for a pod or a source needs no worker to get on.
			if p.serves(a.Units[id]) && a.Working[id].Object == id {
				queued = append(queued, id)
				a.waits[id] = holders
				delete(a.Working, id)
			}
		}
		// Where a holder has a fault of its own, that fault is what holds the others up.
		if len(queued) > 0 && !slices.ContainsFunc(holders, func(id object.ID) bool { return !a.onlyWaits(id) }) {
			for _, id := range holders {
				a.blame(id, a.tooFewWorkers(p, holders, queued))
			}
		}
	}
}

// onlyWaits is true for a unit whose waits lead to no fault and no work, and so back to itself.
func (a *assessor) onlyWaits(start object.ID) bool {
	for id := range graph.Reachable(start, func(id object.ID) []object.ID { return a.waits[id] }) {
		if a.Working[id] != (Work{}) || slices.ContainsFunc(a.Causes, func(c Cause) bool { return slices.Contains(c.Units, id) }) {
			return false
		}
	}
	return true
}

func (v *View) tooFewWorkers(p pool, holders, queued []object.ID) Cause {
	holders = slices.SortedFunc(slices.Values(holders), object.Compare)
	cause := v.cause(TooFewWorkers, holders[0], nil, field("spec", "wait"))
	cause.Message = fmt.Sprintf("%s has %d workers, and each is held by a unit that waits: %s. What they wait for needs a worker too: %s. "+
		"Nothing moves until the first of them times out, after %s", p.program, len(holders),
		report.Some(names(holders), 6), report.Some(names(queued), 6), v.stall(holders))
	cause.Fix = fmt.Sprintf("Give %s more workers with --concurrent, or have fewer of these wait at once: order them with dependsOn, or drop wait: true.", p.program)
	cause.Patience = 10 * time.Second
	return cause
}

// Crowded names a controller whose workers would all be held now by units whose workloads lack something. If a later
// unit supplies it, this run's further workers have hidden a wait that nothing declares.
func (v *View) Crowded(a Assessment) (program string, units []string) {
	for _, p := range v.pools() {
		stuck := slices.DeleteFunc(v.holders(p), func(id object.ID) bool {
			return !slices.ContainsFunc(a.Causes, func(c Cause) bool { return !c.Outside && slices.Contains(c.Units, id) })
		})
		if p.declared < p.running && len(stuck) >= p.declared {
			return p.program, names(stuck)
		}
	}
	return "", nil
}
