package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

// MaskedDeadlocks finds the deadlocks that a run slipped through. Flux had more workers than in production. And a container with
// no readiness probe looks healthy between two crashes, so Flux may let the dependents start, and those may bring what it lacked.
func MaskedDeadlocks(view *View) Assessment {
	a := Assessment{Blocked: map[object.ID][]object.ID{}}
	if cause, found := view.workerDeadlock(); found {
		a.Causes = append(a.Causes, cause)
	}
	// Most runs have no crash, and need no graph.
	waits := sync.OnceValue(view.graph)
	for _, unit := range view.Sorted() {
		for _, workload := range view.awaited(unit) {
			if cause, first := view.crashedPastDependent(waits, unit, workload); first != nil {
				a.Causes = append(a.Causes, cause)
				a.Blocked[first.ID] = []object.ID{unit.ID}
			}
		}
	}
	return a
}

// crashedPastDependent finds a container that still crashed once a unit that waits for it had started, and returns that unit.
func (v *View) crashedPastDependent(waits func() *graph.Graph, unit *timeline.Unit, workload object.ID) (cause Cause, first *timeline.Unit) {
	crashed := slices.ContainsFunc(v.Pods[workload], func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.LastTerminationState.Terminated != nil })
	})
	if !crashed || workload.Is(object.Job) {
		return cause, nil
	}
	later := v.downstream(waits(), workload)
	if first = v.firstStarted(later, unit.ReadyAt.At); first == nil {
		return cause, nil
	}
	for _, pod := range v.Pods[workload] {
		for _, status := range pod.Status.ContainerStatuses {
			ended, running := status.LastTerminationState.Terminated, status.State.Running
			if ended == nil || !ended.FinishedAt.After(first.StartedAt.At) && (running == nil || !running.StartedAt.After(first.StartedAt.At)) {
				continue
			}
			cause = v.cause(CrashLoop, unit.ID, []object.ID{workload, podID(pod)}, inContainer(status.Name))
			cause.Units, cause.Container = []object.ID{unit.ID}, status.Name
			cause.Message = fmt.Sprintf("container %s of %s crashed, and only stayed up after %s, which waits for it, had started. "+
				"Flux took it for healthy between two crashes; another time the two wait for each other", status.Name, podID(pod), first.ID)
			cause.Fix = "Supply what its log asks for in a unit that this one depends on."
			// A few crashes, or a cure that may have come from elsewhere, count only if the log asks for what the dependents brought.
			if status.RestartCount < loopRestarts || v.otherCure(pod, first, later) {
				if cause.ifLogSays = v.supplies(later, first, workload); cause.ifLogSays == nil {
					continue
				}
			}
			return cause, first
		}
	}
	return cause, nil
}

// downstream has the units that could not start until a workload was healthy.
func (v *View) downstream(g *graph.Graph, workload object.ID) map[object.ID]bool {
	later := map[object.ID]bool{}
	for id := range v.Units {
		if g.Precedes(graph.Healthy(workload), graph.Begins(id)) {
			later[id] = true
		}
	}
	return later
}

// firstStarted is the unit of a set that was the first to start after a time.
func (v *View) firstStarted(units map[object.ID]bool, after time.Time) (first *timeline.Unit) {
	for _, unit := range v.Sorted() {
		if units[unit.ID] && unit.StartedAt.At.After(after) && (first == nil || unit.StartedAt.At.Before(first.StartedAt.At)) {
			first = unit
		}
	}
	return first
}

// otherCure is true if a pod that did not wait for this one was still starting when the dependents did.
func (v *View) otherCure(pod *corev1.Pod, first *timeline.Unit, later map[object.ID]bool) bool {
	theirs := map[object.ID]bool{}
	for id := range later {
		for _, workload := range slices.Concat(v.Units[id].Inventory, v.awaited(v.Units[id])) {
			for _, other := range v.Pods[workload] {
				theirs[podID(other)] = true
			}
		}
	}
	return slices.ContainsFunc(v.otherPods(podID(pod)), func(other *corev1.Pod) bool {
		readyLate := slices.ContainsFunc(other.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.LastTransitionTime.After(first.StartedAt.At)
		})
		return !theirs[podID(other)] && (readyLate || lastStart(other).Add(unprobedStart).After(first.StartedAt.At))
	})
}

// supplies matches a log that asks for what only the later units brought: CRDs, or a Service. It is nil if they brought neither.
func (v *View) supplies(later map[object.ID]bool, first *timeline.Unit, workload object.ID) *regexp.Regexp {
	var asks []string
	var theirCRDs, otherCRDs bool
	for _, unit := range v.Sorted() {
		for _, id := range unit.Inventory {
			switch {
			case id.Is(object.CRD) && later[unit.ID]:
				theirCRDs = true
			case id.Is(object.CRD) && unit.ReadyAt.At.After(first.StartedAt.At):
				otherCRDs = otherCRDs || !slices.Contains(unit.Inventory, workload)
			case id.Is(object.Service) && later[unit.ID] && !strings.Contains(workload.Name, id.Name):
				// Only a host name counts, and not the same word in a sentence.
				host := regexp.QuoteMeta(id.Name)
				asks = append(asks, `(?:^|[^\w.-])`+host+`(?:\.`+regexp.QuoteMeta(id.Namespace)+`\b|:\d)|lookup `+host+`[ :]|["']`+host+`["']`)
			}
		}
	}
	if theirCRDs && !otherCRDs {
		asks = append(asks, flux.AsksForCRD.Pattern())
	}
	if len(asks) == 0 {
		return nil
	}
	return regexp.MustCompile(strings.Join(asks, "|"))
}
