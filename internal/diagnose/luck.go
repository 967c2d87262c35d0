package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/rule"
	"github.com/bringup-dev/bringup/internal/timeline"
)

// Lucky finds the deadlocks that a run slipped through. Flux had more workers than in production. And a container with
// no readiness probe looks healthy between two crashes, so Flux may let the dependents start, and those may bring what it lacked.
func Lucky(view *View) Assessment {
	a := Assessment{Blocked: map[object.ID][]object.ID{}}
	if cause, found := view.workerDeadlock(); found {
		a.Causes = append(a.Causes, cause)
	}
	for _, unit := range view.Sorted() {
		first := view.firstDependent(unit)
		if first == nil || !waitsForWorkloads(unit) {
			continue
		}
		for _, workload := range view.awaited(unit) {
			if cause, found := view.crashedPastDependent(unit, first, workload); found {
				a.Causes, a.Blocked[first.ID] = append(a.Causes, cause), []object.ID{unit.ID}
			}
		}
	}
	return a
}

func waitsForWorkloads(unit *timeline.Unit) bool {
	return unit.ID.Is(object.Kustomization) || unit.ID.Is(object.HelmRelease) && !object.Bool(unit.Object.Object, "spec", "install", "disableWait")
}

func (v *View) crashedPastDependent(unit, first *timeline.Unit, workload object.ID) (cause Cause, found bool) {
	if workload.Is(object.Job) {
		return cause, false
	}
	for _, pod := range v.Pods[workload] {
		for _, status := range pod.Status.ContainerStatuses {
			ended, running := status.LastTerminationState.Terminated, status.State.Running
			if ended == nil || !ended.FinishedAt.After(first.StartedAt.At) && (running == nil || !running.StartedAt.After(first.StartedAt.At)) {
				continue
			}
			cause = v.cause(rule.CrashLoop, unit.ID, []object.ID{workload, podID(pod)}, field())
			cause.Units, cause.Container = []object.ID{unit.ID}, status.Name
			cause.Message = fmt.Sprintf("container %s of %s crashed, and only stayed up after %s, which waits for it, had started. "+
				"Flux took it for healthy between two crashes; another time the two wait for each other", status.Name, podID(pod), first.ID)
			cause.Fix = "Supply what its log asks for in a unit that this one depends on."
			// A few crashes, or a cure that may have come from elsewhere, count only if the log asks for what the dependents brought.
			later := v.downstream(unit)
			if status.RestartCount < loopRestarts || v.otherCure(pod, first, later) {
				if cause.ifLogSays = v.supplies(later, first, workload); cause.ifLogSays == nil {
					continue
				}
			}
			return cause, true
		}
	}
	return cause, false
}

// firstDependent is the earliest unit that waited for this one, or for one above it, and started once it was Ready.
func (v *View) firstDependent(unit *timeline.Unit) (first *timeline.Unit) {
	line := v.lineage(unit.ID)
	for _, other := range v.Sorted() {
		waited := slices.ContainsFunc(other.DependsOn, func(id object.ID) bool { return slices.Contains(line, id) })
		if waited && other.StartedAt.At.After(unit.ReadyAt.At) && (first == nil || other.StartedAt.At.Before(first.StartedAt.At)) {
			first = other
		}
	}
	return first
}

// downstream has the units that could not start until this one was Ready.
func (v *View) downstream(unit *timeline.Unit) map[object.ID]bool {
	line, later := v.lineage(unit.ID), map[object.ID]bool{}
	for size := -1; size < len(later); {
		size = len(later)
		for id, other := range v.Units {
			parent, _ := v.parent(id)
			if later[parent] || slices.ContainsFunc(other.DependsOn, func(need object.ID) bool { return later[need] || slices.Contains(line, need) }) {
				later[id] = true
			}
		}
	}
	return later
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
		asks = append(asks, asksForCRD.String())
	}
	if len(asks) == 0 {
		return nil
	}
	return regexp.MustCompile(strings.Join(asks, "|"))
}
