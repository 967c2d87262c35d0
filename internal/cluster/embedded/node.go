package embedded

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

const nodeName = "simulated"

// node plays the scheduler, the kubelet and the volume provisioner. A write that fails is tried again
// on the next call, so its errors are dropped.
type node struct {
	client *kube.Client
	flux   *fluxRunner
	// imageMissing may be nil.
	imageMissing func(string) (missing, known bool)
	// hurried holds the pods that have been looked at again sooner than usual.
	hurried sync.Map
	// turn has one pod handled at a time.
	turn sync.Mutex
}

func startNode(ctx, lifetime context.Context, n *node) error {
	client := n.client
	err := kube.Eventually(ctx, 30*time.Second, "registering the simulated node", func(ctx context.Context) error {
		_, err := client.CoreV1().Nodes().Create(ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: nodeName, Labels: map[string]string{
				corev1.LabelHostname: nodeName, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH,
			}},
			Status: corev1.NodeStatus{
				Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "Simulated"}},
				NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: "v" + n.flux.programs.kubernetes},
			},
		}, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return err
	}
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
	n.turn.Lock()
	defer n.turn.Unlock()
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
		if held := n.holdUp(ctx, u, pod); held != nil {
			if n.hurry(ctx, object.Of(u)); !reflect.DeepEqual(held.ContainerStatuses, pod.Status.ContainerStatuses) || held.Conditions != nil && !reflect.DeepEqual(held.Conditions, pod.Status.Conditions) {
				pod.Status = *held
				_, _ = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
			}
			return
		}
		pod.Status.ContainerStatuses = nil
		pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Status == corev1.ConditionFalse })
		if err := n.flux.run(pod); err != nil {
			n.flux.fail(fmt.Errorf("running pod %s/%s as a process: %w", pod.Namespace, pod.Name, err))
			return
		}
		simulateStart(pod)
		_, _ = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	}
}

// hurry looks at a pod that is held up a few more times in its first second, since what it lacks is mostly on its way.
func (n *node) hurry(ctx context.Context, id object.ID) {
	if _, done := n.hurried.LoadOrStore(id, true); done {
		return
	}
	go func() {
		for range 6 {
			time.Sleep(150 * time.Millisecond)
			if u, err := n.client.Get(ctx, id); err == nil {
				n.runPod(ctx, u)
			}
		}
	}()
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
