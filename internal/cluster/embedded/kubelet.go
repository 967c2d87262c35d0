package embedded

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
)

// holdUp returns the status of a pod that a scheduler or a kubelet would keep Pending, in their words, or nil.
func (n *node) holdUp(ctx context.Context, u *unstructured.Unstructured, pod *corev1.Pod) *corev1.PodStatus {
	if _, program, _ := fluxContainer(pod); program != "" {
		return nil
	}
	status := &corev1.PodStatus{Phase: corev1.PodPending, QOSClass: pod.Status.QOSClass}
	wait := func(container corev1.Container, reason, message string) *corev1.PodStatus {
		status.ContainerStatuses = []corev1.ContainerStatus{{Name: container.Name, Image: container.Image,
			State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}}}
		return status
	}
	for _, ref := range reference.Of(u) {
		if !ref.Start || !ref.To.Is(object.Secret, object.ConfigMap, object.VolumeClaim) || reference.BuiltIn(ref.To) {
			continue
		}
		switch lack := n.lack(ctx, ref); {
		case lack == "":
		case ref.To.Is(object.VolumeClaim):
			status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: lack}}
			return status
		default:
			return wait(pod.Spec.Containers[0], "CreateContainerConfigError", lack)
		}
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if n.imageMissing == nil || container.ImagePullPolicy == corev1.PullNever {
			continue
		}
		if missing, known := n.imageMissing(container.Image); !known {
			return status
		} else if missing {
			return wait(corev1.Container{Name: pod.Spec.Containers[0].Name, Image: container.Image}, "ErrImagePull", container.Image+": not found")
		}
	}
	return nil
}

// lack says why a pod cannot have what it names, or returns "".
func (n *node) lack(ctx context.Context, ref reference.Reference) string {
	u, err := n.client.Get(ctx, ref.To)
	switch {
	case apierrors.IsNotFound(err):
		return fmt.Sprintf("%s %q not found", strings.ToLower(ref.To.Kind), ref.To.Name)
	case err != nil:
		return err.Error()
	case ref.To.Is(object.VolumeClaim) && object.String(u.Object, "status", "phase") != string(corev1.ClaimBound):
		return "pod has unbound immediate PersistentVolumeClaims"
	}
	// A controller may fill in the keys of one that has none, or asks for that.
	if keys, exact := reference.Keys(u); ref.Key != "" && exact && !slices.Contains(keys, ref.Key) {
		return fmt.Sprintf("couldn't find key %s in %s %s/%s", ref.Key, ref.To.Kind, ref.To.Namespace, ref.To.Name)
	}
	return ""
}

// bindClaim binds a claim, and grows it, once its volume or its class is there. With neither named, the cluster is taken to have a default.
func (n *node) bindClaim(ctx context.Context, claim *unstructured.Unstructured) {
	wanted := object.Map(claim.Object, "spec", "resources", "requests")
	if object.String(claim.Object, "status", "capacity", "storage") == wanted["storage"] {
		return
	}
	for _, ref := range reference.Of(claim) {
		if _, err := n.client.Get(ctx, ref.To); err != nil {
			return
		}
	}
	_ = n.client.Merge(ctx, object.Of(claim), map[string]any{"status": map[string]any{"phase": corev1.ClaimBound, "capacity": wanted}}, "status")
}
