package check

import (
	"fmt"
	"slices"

	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
)

// inTime finds a pod that cannot start without something that only comes once it has.
func (c *checker) inTime(u use, found []thing) {
	if !u.Start || reference.Idle(u.by.Unstructured) {
		return
	}
	var late thing
	var why, fix, caveat string
	for _, t := range found {
		if t.unit == nil && slices.Contains(c.Supplied, t.by) {
			caveat = "unless it also comes from outside, as its stand-in does"
			continue
		}
		if why, fix = c.lateness(u, t); why == "" {
			return
		}
		late = t
	}
	if why == "" {
		return
	}
	f := about(u.by, fmt.Sprintf("its pod cannot start without %s, which %s", u.To, why), fix, u.Field...)
	if late.unit != u.unit && c.UndeclaredBootstrap != "" {
		caveat = "unless " + c.UndeclaredBootstrap + " makes it first"
	}
	if caveat != "" {
		c.warn(withCaveat(f, caveat))
	} else {
		c.add(f)
	}
}

// lateness says why a thing only comes after the pod that needs it, and what to do. It returns "" if it does not.
func (c *checker) lateness(u use, t thing) (why, fix string) {
	switch pod := u.by; {
	case t.unit == nil || pod.Rendered != nil && c.Bootstrap.Installs(u.unit):
	case t.unit == u.unit && pod.Rendered != nil:
		if !awaits(u.unit, pod) || slices.Compare(turn(t.by), turn(pod)) <= 0 {
			break
		}
		if pod.IsHook() && !t.by.IsHook() {
			return "its chart only applies after the pre-install hooks have finished",
				fmt.Sprintf("Make %s a pre-install hook of a lower weight, or run this hook post-install.", t.by.ID)
		}
		return "is a hook that Helm only runs after it", fmt.Sprintf("Give %s an earlier hook, or a lower helm.sh/hook-weight.", t.by.ID)
	case t.unit == u.unit && !u.unit.ID.Is(object.ResourceSet):
	default:
		started := graph.Healthy(pod.ID)
		if pod.Rendered != nil {
			started = graph.Healthy(u.unit.ID)
		}
		if (pod.Rendered == nil || awaits(u.unit, pod)) && c.graph.Precedes(started, c.graph.BeginsWith(t.unit.ID, t.by.ID)) {
			return fmt.Sprintf("comes from %s, and that waits for the pod: on a new cluster neither ever gets on", t.unit.ID),
				fmt.Sprintf("Apply %s with the pod's own unit, or with one that comes before it.", t.by.ID)
		}
	}
	return "", ""
}

// awaits reports whether Helm waits for a workload before it goes on. Of hooks, it only waits for a Job or a Pod.
func awaits(release *repo.Unit, workload *repo.Object) bool {
	if workload.IsHook() {
		return workload.ID.Is(object.Job) || workload.ID.Kind == "Pod"
	}
	skipsJobs := object.Bool(release.Object.Object, "spec", "install", "disableWaitForJobs")
	return release.Spec().WaitsForAll() && (!skipsJobs || !workload.ID.Is(object.Job))
}

// turn orders the objects of a release as Helm installs them. Hooks of one weight go by name, and then by kind.
func turn(o *repo.Object) []int {
	if !o.IsHook() {
		return []int{0}
	}
	order := []int{1, o.Rendered.Weight}
	if slices.Contains(o.Rendered.Hooks, repo.PreInstall) {
		order[0] = -1
	}
	for _, c := range o.ID.Name {
		order = append(order, int(c))
	}
	return order
}
