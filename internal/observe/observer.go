// Package observe reads what lies below the units of a cluster: workloads, pods, events and logs.
// It fills the view that package diagnose assesses.
package observe

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

var (
	replicaSets = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "replicasets"}
	followed    = []schema.GroupVersionResource{kube.Deployments, replicaSets, kube.StatefulSets, kube.DaemonSets, kube.Jobs, kube.Pods, kube.Nodes}
)

// Observer follows what lies below the units. It is used from one goroutine.
type Observer struct {
	client *kube.Client
	caches map[schema.GroupVersionResource]*kube.Cache
	// events has the warnings, and pulls the other events about images.
	events *kube.Cache
	pulls  []*kube.Cache
	// typed spares converting a pod that has not changed.
	typed  map[*unstructured.Unstructured]*corev1.Pod
	polled polled
}

// Start follows a cluster until the context ends.
func Start(ctx context.Context, client *kube.Client) *Observer {
	o := &Observer{client: client, caches: map[schema.GroupVersionResource]*kube.Cache{}}
	o.polled = polled{kinds: map[schema.GroupKind]listing{}}
	for _, resource := range followed {
		o.caches[resource] = client.Follow(ctx, kube.Follower{Resource: resource})
	}
	o.events = client.Follow(ctx, kube.Follower{Resource: kube.Events, Fields: "type=Warning"})
	for _, reason := range []string{"Pulling", "Pulled"} {
		o.pulls = append(o.pulls, client.Follow(ctx, kube.Follower{Resource: kube.Events, Fields: "reason=" + reason}))
	}
	return o
}

// CatchUp waits until the workloads and pods are no older than the cluster is now.
func (o *Observer) CatchUp(ctx context.Context) error {
	for resource, cache := range o.caches {
		if err := o.client.CatchUp(ctx, resource, cache.Get); err != nil {
			return err
		}
	}
	return nil
}

// Fill completes a view that has its timeline and repository.
func (o *Observer) Fill(ctx context.Context, view *diagnose.View) {
	view.Now = time.Now()
	view.Objects = map[object.ID]*unstructured.Unstructured{}
	for _, resource := range []schema.GroupVersionResource{kube.Deployments, kube.StatefulSets, kube.DaemonSets, kube.Jobs} {
		for _, u := range o.caches[resource].Objects() {
			view.Objects[object.Of(u)] = u
		}
	}
	for _, u := range o.caches[kube.Nodes].Objects() {
		if node, err := object.Typed[corev1.Node](u); err == nil {
			view.Nodes = append(view.Nodes, node)
		}
	}
	o.fillPods(view)
	events := o.events.Objects()
	view.Warnings = latestWarnings(events)
	for _, cache := range o.pulls {
		events = append(events, cache.Objects()...)
	}
	view.Pulls = diagnose.ReadPulls(events)
	o.poll(ctx, view)
}

func (o *Observer) fillPods(view *diagnose.View) {
	view.Pods = map[object.ID][]*corev1.Pod{}
	typed := map[*unstructured.Unstructured]*corev1.Pod{}
	for _, u := range o.caches[kube.Pods].Objects() {
		pod := o.typed[u]
		if pod == nil {
			var err error
			if pod, err = object.Typed[corev1.Pod](u); err != nil {
				continue
			}
		}
		typed[u] = pod
		if workload, current := o.workloadOf(u, view); current && pod.DeletionTimestamp == nil {
			view.Pods[workload] = append(view.Pods[workload], pod)
			if workload.Is(object.Pod) {
				view.Objects[workload] = u
			}
		}
	}
	o.typed = typed
	for _, pods := range view.Pods {
		slices.SortFunc(pods, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	}
}

// workloadOf returns what a pod belongs to, and whether that still wants pods like it.
func (o *Observer) workloadOf(pod *unstructured.Unstructured, view *diagnose.View) (id object.ID, current bool) {
	const revision = "deployment.kubernetes.io/revision"
	id = object.ControllerOf(pod)
	if id.Kind != "ReplicaSet" {
		return id, true
	}
	set := o.caches[replicaSets].Get(id.Namespace, id.Name)
	if set == nil {
		return id, false
	}
	id = object.ControllerOf(set)
	deployment := view.Objects[id]
	return id, deployment != nil && deployment.GetAnnotations()[revision] == set.GetAnnotations()[revision] &&
		deployment.GetGeneration() == object.Int(deployment.Object, "status", "observedGeneration")
}

func latestWarnings(events []*unstructured.Unstructured) map[object.ID]map[string]diagnose.Warning {
	warnings := map[object.ID]map[string]diagnose.Warning{}
	for _, event := range events {
		id := object.Referenced(object.Map(event.Object, "involvedObject"), "")
		reason := object.String(event.Object, "reason")
		warning := diagnose.Warning{Message: object.String(event.Object, "message"), At: eventTime(event)}
		// The kubelet gives the reason for a failed pull the same name as the back-off that follows.
		if flux.FailedPull.In(warning.Message) {
			reason = "FailedPull"
		}
		if warnings[id] == nil {
			warnings[id] = map[string]diagnose.Warning{}
		}
		if !warning.At.Before(warnings[id][reason].At) {
			warnings[id][reason] = warning
		}
	}
	return warnings
}

func eventTime(event *unstructured.Unstructured) time.Time {
	at, _ := time.Parse(time.RFC3339, cmp.Or(object.String(event.Object, "lastTimestamp"), object.String(event.Object, "eventTime")))
	return at
}
