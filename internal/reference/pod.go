package reference

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
)

// templates maps each kind of workload to the path of its pod's template.
var templates = map[string]string{
	"Pod.":                   "",
	"ReplicationController.": "spec template",
	"Deployment.apps":        "spec template",
	"StatefulSet.apps":       "spec template",
	"DaemonSet.apps":         "spec template",
	"ReplicaSet.apps":        "spec template",
	"Job.batch":              "spec template",
	"CronJob.batch":          "spec jobTemplate spec template",
	"Rollout.argoproj.io":    "spec template",
}

// podLinks are the places where a pod's spec names other objects, apart from its volumes.
var podLinks = []link{
	{path: "serviceAccountName", to: object.ServiceAccount, start: true},
	{path: "serviceAccount", to: object.ServiceAccount, start: true, only: lacks("serviceAccountName")},
	{path: "priorityClassName", to: PriorityClass, start: true},
	{path: "runtimeClassName", to: RuntimeClass, start: true},
	{path: "resourceClaims * resourceClaimName", to: schema.GroupKind{Group: "resource.k8s.io", Kind: "ResourceClaim"}, start: true},
	{path: "resourceClaims * resourceClaimTemplateName", to: schema.GroupKind{Group: "resource.k8s.io", Kind: "ResourceClaimTemplate"}, start: true},
	{path: "imagePullSecrets * name", to: object.Secret},
	{path: "*ontainers * env * valueFrom secretKeyRef name", to: object.Secret, start: true},
	{path: "*ontainers * env * valueFrom configMapKeyRef name", to: object.ConfigMap, start: true},
	{path: "*ontainers * envFrom * secretRef name", to: object.Secret, start: true},
	{path: "*ontainers * envFrom * configMapRef name", to: object.ConfigMap, start: true},
}

var volumeLinks = []link{
	{path: "secret secretName", to: object.Secret, start: true},
	{path: "configMap name", to: object.ConfigMap, start: true},
	{path: "projected sources * secret name", to: object.Secret, start: true},
	{path: "projected sources * configMap name", to: object.ConfigMap, start: true},
	{path: "csi nodePublishSecretRef name", to: object.Secret, start: true},
	{path: "persistentVolumeClaim claimName", to: object.VolumeClaim, start: true},
	{path: "ephemeral volumeClaimTemplate spec storageClassName", to: StorageClass},
}

// Pod is a pod, or the template of a workload's pods. Its mappings are those of the object, not copies.
type Pod struct {
	// Path leads to the template. It is empty for a Pod.
	Path           []string
	Metadata, Spec map[string]any
}

// PodOf returns the pod of a workload.
func PodOf(u *unstructured.Unstructured) (Pod, bool) {
	path, isWorkload := entryFor(templates, u.GroupVersionKind().GroupKind())
	if !isWorkload {
		return Pod{}, false
	}
	pod := Pod{Path: strings.Fields(path)}
	template := object.Map(u.Object, pod.Path...)
	pod.Metadata, pod.Spec = object.Map(template, "metadata"), object.Map(template, "spec")
	return pod, pod.Spec != nil
}

// Field gives the whole path of a field of the pod's spec.
func (p Pod) Field(path ...string) []string { return slices.Concat(p.Path, []string{"spec"}, path) }

// Containers yields each container with its whole path, the init containers first.
func (p Pod) Containers() iter.Seq2[[]string, map[string]any] {
	return func(yield func([]string, map[string]any) bool) {
		for _, list := range []string{"initContainers", "containers"} {
			for i, container := range object.Maps(p.Spec, list) {
				if !yield(p.Field(list, strconv.Itoa(i)), container) {
					return
				}
			}
		}
	}
}

// Idle reports whether a workload starts no pod when it is applied.
func Idle(u *unstructured.Unstructured) bool {
	return u.GetKind() == "CronJob" || object.Bool(u.Object, "spec", "suspend") || scalar(object.At(u.Object, "spec", "replicas")) == "0"
}

// references lists what a pod names. Replaced lists the volumes that a StatefulSet's own claims take the place of.
func (p Pod) references(namespace string, replaced []string) []Reference {
	refs := follow(p.Spec, p.Field(), namespace, podLinks)
	mounted := texts(p.Spec, "*ontainers * volumeMounts * name")
	for i, volume := range object.Maps(p.Spec, "volumes") {
		name := object.String(volume, "name")
		if slices.Contains(replaced, name) {
			continue
		}
		for _, ref := range follow(volume, p.Field("volumes", strconv.Itoa(i)), namespace, volumeLinks) {
			// The kubelet skips a volume that no container mounts. The scheduler waits for every claim.
			// A pod with no mount at all is taken to need its volumes: it has them for nothing else.
			if ref.To.Is(object.Secret, object.ConfigMap) && len(mounted) > 0 && !slices.Contains(mounted, name) {
				ref.Optional, ref.Start = true, false
			}
			refs = append(refs, ref)
		}
	}
	return refs
}

func claimTemplates(u *unstructured.Unstructured) []string {
	return texts(u.Object, "spec volumeClaimTemplates * metadata name")
}
