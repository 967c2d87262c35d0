package diagnose

import (
	"slices"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

// replay plays a bring-up through again, with only the workers that the repository gives Flux. Queues are first in,
// first out, as Flux's are. Units end one at a time, the newest first, so that as few as can be wait at once.
type replay struct {
	*View
	pools                []pool
	units                []*timeline.Unit
	seen, started, ended map[object.ID]bool
	parents              map[object.ID]object.ID
	awaits               map[object.ID][]object.ID
	queued, running      []object.ID
}

// workerDeadlock finds one that further workers, or luck, have hidden.
func (v *View) workerDeadlock() (cause Cause, found bool) {
	r := &replay{
		View: v, pools: v.pools(), seen: map[object.ID]bool{}, started: map[object.ID]bool{}, ended: map[object.ID]bool{},
		parents: map[object.ID]object.ID{}, awaits: map[object.ID][]object.ID{},
	}
	for _, unit := range v.Sorted() {
		if unit.Phase == timeline.Suspended {
			continue
		}
		r.units = append(r.units, unit)
		r.parents[unit.ID], _ = v.parent(unit.ID)
		if unit.ID.Is(object.Kustomization) || unit.Spec().WaitsForAll() {
			r.awaits[unit.ID] = slices.DeleteFunc(v.awaited(unit), func(id object.ID) bool { return !r.plays(id) })
		}
	}
	for r.start() || r.end() {
	}
	for _, p := range r.pools {
		holders, queued := r.of(p, r.running), r.of(p, r.queued)
		if len(queued) > 0 && v.stall(holders) > briefStall {
			cause = v.tooFewWorkers(p, holders, queued)
			cause.Units = holders
			return cause, true
		}
	}
	return cause, false
}

func (r *replay) plays(id object.ID) bool {
	return r.Units[id] != nil && r.Units[id].Phase != timeline.Suspended
}

func (r *replay) of(p pool, ids []object.ID) []object.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id object.ID) bool { return !p.serves(r.Units[id]) })
}

func (r *replay) allEnded(ids []object.ID) bool {
	return !slices.ContainsFunc(ids, func(id object.ID) bool { return r.plays(id) && !r.ended[id] })
}

// start queues each unit that exists and need not wait, and gives out the free workers.
func (r *replay) start() (moved bool) {
	for _, unit := range r.units {
		parent := r.parents[unit.ID]
		// The operator's instance comes first, although the root that it makes may apply it again.
		exists := !r.plays(parent) || r.started[parent] || unit.ID.Is(object.FluxInstance)
		if !r.seen[unit.ID] && exists && r.allEnded(unit.DependsOn) {
			r.seen[unit.ID], r.queued = true, append(r.queued, unit.ID)
		}
	}
	free := map[string]int{}
	for _, p := range r.pools {
		free[p.program] = p.declared - len(r.of(p, r.running))
	}
	r.queued = slices.DeleteFunc(r.queued, func(id object.ID) bool {
		for _, p := range r.pools {
			if p.serves(r.Units[id]) {
				if free[p.program] == 0 {
					return false
				}
				free[p.program]--
			}
		}
		r.started[id], r.running, moved = true, append(r.running, id), true
		return true
	})
	return moved
}

// end lets the newest unit end that has all that it waits for.
func (r *replay) end() bool {
	for i, id := range slices.Backward(r.running) {
		if r.allEnded(r.awaits[id]) {
			r.ended[id], r.running = true, slices.Delete(r.running, i, i+1)
			return true
		}
	}
	return false
}
