package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/object"
)

const (
	// A pod that no unit waits for gets this long to become Ready.
	neighbourStart = 5 * time.Minute
	// One with no probe gives no sign of when it serves.
	unprobedStart = 30 * time.Second
)

// neighbours accounts for pods that may yet cure a fault although no unit waits for them, as the database
// that an operator has made may cure its application.
func (a *assessor) neighbours() {
	if !a.Containers || len(a.Working) > 0 {
		return
	}
	for _, cause := range a.Causes {
		if cause.Final || cause.Outside || len(cause.Units) == 0 {
			continue
		}
		for _, pod := range a.otherPods(cause.Subject) {
			if what := a.onItsWay(pod, cause.Rule == CrashLoop || cause.Rule == NotHealthy && cause.Patience == recovery); what != "" {
				a.Working[cause.Units[0]] = Work{What: fmt.Sprintf("it may need %s, which %s", podID(pod), what), Object: podID(pod)}
				return
			}
		}
	}
}

// otherPods leaves out a pod's own workload, and what every cluster has.
func (v *View) otherPods(own object.ID) []*corev1.Pod {
	var others []*corev1.Pod
	for _, workload := range slices.SortedFunc(maps.Keys(v.Pods), object.Compare) {
		pods := v.Pods[workload]
		given := workload.Namespace == metav1.NamespaceSystem || v.Objects[workload] != nil && v.isFlux(v.Objects[workload])
		if !given && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return podID(pod) == own }) {
			others = append(others, pods...)
		}
	}
	return others
}

// onItsWay says how, or is empty. Only a crash loop, or an object that may wait for its own pods, is worth the wait for a pod that already has its images.
func (a *assessor) onItsWay(pod *corev1.Pod, crashLoop bool) string {
	if a.podFault(pod) != nil {
		return ""
	}
	if image, is := a.pulling(podID(pod)); is && pod.Status.Phase == corev1.PodPending {
		return "is pulling " + image
	}
	if !crashLoop || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return ""
	}
	// A CronJob's pods never stop coming.
	if job := a.Objects[object.New(object.Job, pod.Namespace, pod.Labels["job-name"])]; job != nil && object.ControllerOf(job).Kind == "CronJob" {
		return ""
	}
	if !podReady(pod) && a.Now.Sub(lastStart(pod)) < neighbourStart && !slices.ContainsFunc(statuses(pod), func(s corev1.ContainerStatus) bool { return s.RestartCount > 1 }) {
		return "is starting"
	}
	probed := slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.ReadinessProbe != nil || c.StartupProbe != nil })
	if podReady(pod) && !probed && a.Now.Sub(lastStart(pod)) < unprobedStart {
		return "has only just started"
	}
	return ""
}

// lastStart is when the pod was made, or when the latest of its containers that has never ended was started.
func lastStart(pod *corev1.Pod) time.Time {
	last := pod.CreationTimestamp.Time
	for _, status := range statuses(pod) {
		if running := status.State.Running; running != nil && status.RestartCount == 0 && running.StartedAt.After(last) {
			last = running.StartedAt.Time
		}
	}
	return last
}
