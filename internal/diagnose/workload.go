package diagnose

import (
	"cmp"
	"fmt"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

// JobFailed is a rule.
var JobFailed = rule.Define("job-failed", "A Job failed.")

func kubernetesHealthy(u *unstructured.Unstructured) bool {
	if object.Of(u).Is(object.Job) {
		return condition(u, "Complete") != nil || object.Bool(u.Object, "spec", "suspend")
	}
	result, err := kstatus.Compute(u)
	return err == nil && result.Status == kstatus.CurrentStatus
}

// condition returns one that is True.
func condition(u *unstructured.Unstructured, name string) map[string]any {
	for _, c := range object.Maps(u.Object, "status", "conditions") {
		if c["type"] == name && c["status"] == "True" {
			return c
		}
	}
	return nil
}

// workload accounts for a workload that is not healthy, or whose pods have not yet shown that they stay up.
func (a *assessor) workload(unit *timeline.Unit, u *unstructured.Unstructured) (healthy bool) {
	id := object.Of(u)
	fault, starting := a.workloadFault(u)
	switch {
	case fault != nil:
		cause := a.cause(fault.rule, unit.ID, fault.trail(id), fault.at)
		cause.Message, cause.Fix, cause.Container = fault.message, fault.fix, fault.container
		cause.Patience, cause.Final, cause.SeenAt = fault.patience, fault.final, cmp.Or(fault.seenAt, a.Now)
		cause.Outside = fault.outside || a.isFlux(u) && !unit.ID.Is(object.FluxInstance)
		if failed := condition(u, "Failed"); object.String(failed, "reason") == "DeadlineExceeded" {
			began, _ := time.Parse(time.RFC3339, object.String(u.Object, "status", "startTime"))
			a.excuseSlowPull(&cause, began, began.Add(time.Duration(object.Int(u.Object, "spec", "activeDeadlineSeconds"))*time.Second))
		}
		a.blame(unit.ID, cause)
	case !kubernetesHealthy(u):
		a.work(unit, fmt.Sprintf("it waits for %s%s", id, a.whyUnready(id)), a.firstUnready(id))
	case starting:
		a.work(unit, id.String()+" has only just started", id)
		// Flux need not wait for this.
		return true
	default:
		return true
	}
	return false
}

// fault is what is wrong with a workload.
type fault struct {
	advice
	rule, message  string
	pod            object.ID
	container      string
	seenAt         time.Time
	patience       time.Duration
	final, outside bool
}

func (f *fault) trail(workload object.ID) []object.ID {
	if f.pod.Name == "" || f.pod == workload {
		return []object.ID{workload}
	}
	return []object.ID{workload, f.pod}
}

func (a *assessor) workloadFault(u *unstructured.Unstructured) (found *fault, starting bool) {
	id := object.Of(u)
	if id.Is(object.Job) && kubernetesHealthy(u) {
		return nil, false
	}
	pods := a.Pods[id]
	if failed := condition(u, "Failed"); failed != nil && id.Is(object.Job) {
		found = &fault{rule: JobFailed, final: true, message: fmt.Sprintf("%s failed: %s", id, object.String(failed, "message")),
			advice: advice{firstOf("spec.template", "spec.values"), "Check the command and env of its pod against the events in the report."}}
		if len(pods) > 0 {
			found.pod, found.container = podID(pods[0]), pods[0].Spec.Containers[0].Name
			found.advice = crashed(found.container, nil)
		}
		return found, false
	}
	for _, pod := range pods {
		if found := a.podFault(pod); found != nil {
			return found, false
		}
		starting = starting || a.starting(pod)
	}
	refusal := object.String(condition(u, "ReplicaFailure"), "message")
	if len(pods) == 0 && !kubernetesHealthy(u) {
		refusal = cmp.Or(refusal, a.Warnings[id]["FailedCreate"].Message)
	}
	if refusal != "" {
		return &fault{rule: PodCannotStart, patience: 10 * time.Second, message: fmt.Sprintf("%s cannot create its pods: %s", id, refusal),
			advice: refusedPod("", refusal)}, false
	}
	return nil, starting
}

func (v *View) isFlux(u *unstructured.Unstructured) bool {
	labels := u.GetLabels()
	return u.GetNamespace() == v.Repository.Bootstrap.Namespace &&
		(labels["app.kubernetes.io/part-of"] == "flux" || labels["app.kubernetes.io/name"] == "flux-operator")
}

// platform finds what keeps Flux itself from running. Then no unit is really on its way.
func (a *assessor) platform() {
	for id, u := range a.Objects {
		if !id.Is(object.Deployment) || !a.isFlux(u) {
			continue
		}
		if found, _ := a.workloadFault(u); found != nil {
			cause := a.cause(found.rule, id, found.trail(id)[1:], found.at)
			cause.Message, cause.Container = "Flux itself does not run: "+found.message, found.container
			cause.Fix = "Check the mirror, the Flux version and the patches on Flux's own Deployments."
			cause.Outside, cause.Patience, cause.SeenAt = true, max(found.patience, outagePatience), cmp.Or(found.seenAt, a.Now)
			a.Causes = append(a.Causes, cause)
			clear(a.Working)
		}
	}
}
