package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// The rules that this file finds.
var (
	ImageNotFound  = rule.Define("image-not-found", "An image does not exist.")
	CrashLoop      = rule.Define("crash-loop", "A container keeps ending.")
	PodCannotStart = rule.Define("pod-cannot-start", "A pod cannot be created, scheduled, mounted or configured.")
)

const (
	// A container that ends this often is in a loop; many end once or twice while what they need starts.
	loopRestarts = 3
	// One that was restarted must stay up this long to count as running, and one with no probe a little while.
	afterRestart = 10 * time.Second
	withoutProbe = 3 * time.Second
)

func podID(pod *corev1.Pod) object.ID { return object.New(object.Pod, pod.Namespace, pod.Name) }

func statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// starting is true while a pod that looks Ready may yet turn out to crash.
func (a *assessor) starting(pod *corev1.Pod) bool {
	return a.Containers && slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == status.Name })
		if status.State.Running == nil || i < 0 {
			return pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
		}
		up := a.Now.Sub(status.State.Running.StartedAt.Time)
		return status.RestartCount > 0 && up < afterRestart || pod.Spec.Containers[i].ReadinessProbe == nil && up < withoutProbe
	})
}

func (a *assessor) podFault(pod *corev1.Pod) *fault {
	found := a.placementFault(pod)
	for _, status := range statuses(pod) {
		if found == nil {
			found = a.containerFault(pod, status)
		}
	}
	if found != nil {
		found.pod = podID(pod)
	}
	return found
}

func (a *assessor) placementFault(pod *corev1.Pod) *fault {
	id := podID(pod)
	if pod.Status.Phase != corev1.PodPending {
		return nil
	}
	for _, c := range pod.Status.Conditions {
		switch {
		case c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable && !a.nodesStarting():
			return a.unschedulable(pod, c.Message)
		case c.Type == corev1.PodReadyToStartContainers && c.Status == corev1.ConditionTrue:
			return nil
		}
	}
	if mount := a.Warnings[id]["FailedMount"].Message; flux.MissingReference.In(mount) {
		return &fault{rule: PodCannotStart, patience: 45 * time.Second, advice: refusedPod("", mount), message: fmt.Sprintf("%s cannot mount a volume: %s", id, mount)}
	}
	return nil
}

// unschedulable blames the repository only for a volume. How many nodes there are, of what size and with which labels, is the test cluster's doing.
func (a *assessor) unschedulable(pod *corev1.Pod, why string) *fault {
	found := &fault{rule: PodCannotStart, patience: a.podPatience(20 * time.Second), message: fmt.Sprintf("%s fits no node: %s", podID(pod), why)}
	found.at = inContainer("", "nodeSelector", "affinity", "resources")
	if flux.WaitsForClaim.In(why) {
		found.at = mention(quoted(why))
		for _, claim := range Claims(pod) {
			if u := a.Objects[claim]; u != nil && object.String(u.Object, "status", "phase") != string(corev1.ClaimBound) {
				class := object.String(u.Object, "spec", "storageClassName")
				found.at, found.message = mention(claim.Name), fmt.Sprintf("%s; %s of the class %q is not bound", found.message, claim, class)
			}
		}
		found.fix = "Create its claim, and the claim's StorageClass, in a unit that this one depends on, or declare them under standIns in bringup.yaml."
		return found
	}
	found.outside = true
	found.fix = "The test cluster lacks the nodes for it. Give it more, or change the pod's requests, replicas or node selector with a patch under standIns in bringup.yaml."
	return found
}

// Claims lists those of a pod.
func Claims(pod *corev1.Pod) (ids []object.ID) {
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			ids = append(ids, object.New(object.VolumeClaim, pod.Namespace, claim.ClaimName))
		}
	}
	return ids
}

// podPatience allows for a simulated node, which looks at a pod once a second.
func (a *assessor) podPatience(withContainers time.Duration) time.Duration {
	return max(a.patience(withContainers), 5*time.Second)
}

func (a *assessor) nodesStarting() bool {
	return len(a.Nodes) == 0 || slices.ContainsFunc(a.Nodes, func(node *corev1.Node) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady })
	})
}

func (a *assessor) containerFault(pod *corev1.Pod, status corev1.ContainerStatus) *fault {
	id := podID(pod)
	if waiting := status.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
			return a.imageFault(status.Name, status.Image, waiting, a.Warnings[id]["FailedPull"].Message)
		case "CreateContainerConfigError", "CreateContainerError":
			return &fault{rule: PodCannotStart, patience: a.podPatience(45 * time.Second), advice: refusedPod(status.Name, waiting.Message),
				message: fmt.Sprintf("container %s of %s cannot be created: %s", status.Name, id, waiting.Message)}
		}
	}
	ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	finished := status.State.Terminated != nil && status.State.Terminated.ExitCode == 0 && status.Ready
	recovered := status.State.Running != nil && a.Now.Sub(status.State.Running.StartedAt.Time) >= afterRestart && status.Ready
	// A Job has its own limit on attempts.
	if status.RestartCount < loopRestarts-1 || ended == nil || finished || recovered || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
		return nil
	}
	how := strings.TrimSuffix(fmt.Sprintf("exit code %d, %s: %s", ended.ExitCode, ended.Reason, oneLine(ended.Message)), ": ")
	given := crashed(status.Name, ended)
	probe := a.Warnings[id]["Unhealthy"].Message
	if kind := flux.FailedProbe.Part(probe); kind != "" && kind != "Readiness" {
		how += "; " + oneLine(probe)
		given = failedProbe(status.Name, kind)
	}
	ends := status.RestartCount
	if status.State.Running == nil {
		ends++
	}
	found := &fault{rule: CrashLoop, patience: 8 * time.Second, container: status.Name, seenAt: ended.FinishedAt.Time,
		message: fmt.Sprintf("container %s of %s has ended %d times (%s)", status.Name, id, ends, how),
		advice:  given}
	// The patience runs during the kubelet's back-off, and only the end that follows it counts.
	if ends <= loopRestarts {
		found.seenAt = pod.CreationTimestamp.Time
	}
	if ended.Reason == "OOMKilled" && !limitsMemory(pod, status.Name) {
		found.outside, found.fix = true, machineFix
	}
	return found
}

func limitsMemory(pod *corev1.Pod, container string) bool {
	return pod.Spec.Resources != nil || slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool {
		return c.Name == container && !c.Resources.Limits.Memory().IsZero()
	})
}

func (a *assessor) imageFault(container, image string, waiting *corev1.ContainerStateWaiting, event string) *fault {
	// The pod has one event for all of its images.
	if !strings.Contains(event, `"`+image+`"`) && waiting.Reason == "ErrImagePull" {
		event = ""
	}
	reason := a.explainFetch(cmp.Or(event, waiting.Message))
	found := &fault{rule: ImageNotFound, message: fmt.Sprintf("image %s cannot be pulled: %s", image, reason)}
	found.at = atImage(container, image)
	fix, isOutside := outside(reason, imageHost(image))
	unexplained := !flux.NoSuchImage.In(flux.WithoutNames(reason)) && strings.Contains(waiting.Reason, "ImagePull")
	if isOutside || unexplained {
		// The kubelet tries again after ten seconds.
		found.outside, found.patience, found.fix = true, 15*time.Second, cmp.Or(fix, outageFix)
	} else {
		found.final = true
		found.fix = "Correct the name or tag in the image of container " + container + "."
	}
	return found
}

func podReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
}

// quoted returns the last name in quotes.
func quoted(message string) string {
	if parts := strings.Split(message, `"`); len(parts) > 2 {
		return parts[len(parts)-2]
	}
	return ""
}

func (a *assessor) firstUnready(workload object.ID) object.ID {
	for _, pod := range a.Pods[workload] {
		if !podReady(pod) {
			return podID(pod)
		}
	}
	return workload
}

func (a *assessor) whyUnready(workload object.ID) string {
	var latest Warning
	for _, warning := range a.Warnings[a.firstUnready(workload)] {
		if warning.At.After(latest.At) {
			latest = warning
		}
	}
	return strings.TrimSuffix(": "+oneLine(latest.Message), ": ")
}
