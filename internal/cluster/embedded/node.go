package embedded

import (
	"context"
	"fmt"
	"runtime"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/pins"
)

const nodeName = "simulated"

// node plays the scheduler, the kubelet and the volume provisioner. A write that fails is tried again
// on the next call, so its errors are dropped.
type node struct {
	client *kube.Client
	flux   *fluxRunner
}

func startNode(ctx, lifetime context.Context, client *kube.Client, flux *fluxRunner) error {
	err := kube.Eventually(ctx, 30*time.Second, "registering the simulated node", func(ctx context.Context) error {
		_, err := client.CoreV1().Nodes().Create(ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: nodeName, Labels: map[string]string{
				corev1.LabelHostname: nodeName, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH,
			}},
			Status: corev1.NodeStatus{
				Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "Simulated"}},
				NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: "v" + pins.EmbeddedKubernetes},
			},
		}, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return err
	}
	n := &node{client: client, flux: flux}
	client.Follow(lifetime, kube.Follower{Resource: kube.Pods, Reconcile: func(u *unstructured.Unstructured) { n.runPod(lifetime, u) }})
	client.Follow(lifetime, kube.Follower{Resource: kube.VolumeClaims, Reconcile: func(u *unstructured.Unstructured) { n.bindClaim(lifetime, u) }})
	return nil
}

func (n *node) runPod(ctx context.Context, u *unstructured.Unstructured) {
	if u.GetDeletionTimestamp() == nil && object.String(u.Object, "status", "phase") != string(corev1.PodPending) {
		return
	}
	pod, err := object.Typed[corev1.Pod](u)
	if err != nil {
		return
	}
	pods := n.client.CoreV1().Pods(pod.Namespace)
	switch {
	case pod.DeletionTimestamp != nil:
		n.flux.stop(pod)
		_ = pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	case pod.Spec.NodeName == "":
		_ = pods.Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Kind: "Node", Name: nodeName},
		}, metav1.CreateOptions{})
	default:
		if err := n.flux.run(pod); err != nil {
			n.flux.fail(fmt.Errorf("running pod %s/%s as a process: %w", pod.Namespace, pod.Name, err))
			return
		}
		simulateStart(pod)
		_, _ = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	}
}

// simulateStart makes a pod that is meant to finish succeed, and any other Ready. It gets no address.
func simulateStart(pod *corev1.Pod) {
	now := metav1.Now()
	running := pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
	pod.Status.StartTime = &now
	pod.Status.Phase = corev1.PodSucceeded
	ready, state := corev1.ConditionFalse, corev1.ContainerState{
		Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now, FinishedAt: now},
	}
	if running {
		pod.Status.Phase = corev1.PodRunning
		ready, state = corev1.ConditionTrue, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}
	}
	for _, condition := range []corev1.PodConditionType{corev1.ContainersReady, corev1.PodReady} {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: condition, Status: ready, LastTransitionTime: now})
	}
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses,
			corev1.ContainerStatus{Name: container.Name, Image: container.Image, Ready: running, Started: &running, State: state})
	}
}

func (n *node) bindClaim(ctx context.Context, claim *unstructured.Unstructured) {
	if object.String(claim.Object, "status", "phase") != string(corev1.ClaimBound) {
		_ = n.client.Merge(ctx, object.Of(claim), map[string]any{"status": map[string]any{
			"phase": corev1.ClaimBound, "capacity": object.Map(claim.Object, "spec", "resources", "requests"),
		}}, "status")
	}
}
