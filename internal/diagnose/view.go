package diagnose

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/repo"
)

// View is a cluster and its repository at one instant.
type View struct {
	timeline.State
	Now        time.Time
	Repository *repo.Repository
	// Containers is set when containers really run.
	Containers bool
	// OwnCNI is set when the cluster was made without a CNI.
	OwnCNI bool
	// NoAddresses is set when neither the provider nor a stand-in serves LoadBalancer Services.
	NoAddresses bool
	// NoDataplane is set when no Gateway's proxy can run.
	NoDataplane bool
	// Idle is true of an object whose controller does not run, and Assumed of a unit whose pods do not. Either may be nil.
	Idle    func(object.ID) bool
	Assumed func(*repo.Unit) bool
	// Objects holds the workloads, what units are waiting for, and what that names. One that was looked for in vain is nil.
	Objects map[object.ID]*unstructured.Unstructured
	// Health has an entry for each awaited object that is no unit, source or workload, once it has been read.
	Health map[Awaited]Health
	// Pods maps a workload to the pods of its current revision.
	Pods map[object.ID][]*corev1.Pod
	// Warnings holds the latest warning event of each object and reason.
	Warnings map[object.ID]map[string]Warning
	// Versions lists those that are served of each kind that a unit misses.
	Versions map[schema.GroupKind][]string
	Nodes    []*corev1.Node
	Pulls    []Pull
	// Refused maps a pod to the destinations that the seal refused it. A long name may end in "…".
	Refused map[object.ID][]string
	// ExplainFetch adds to the error of a fetch what bringup knows of it, and the client has left out. It may be nil.
	ExplainFetch func(message string) string
}

// Awaited is an object that a unit waits for. Units may judge the same object differently.
type Awaited struct{ Unit, Object object.ID }

// Health is how Flux would judge an object.
type Health struct {
	Healthy, Failed bool
	Message         string
}

// Warning is an event.
type Warning struct {
	Message string
	At      time.Time
}

func isWorkload(id object.ID) bool {
	return id.Is(object.Deployment, object.StatefulSet, object.DaemonSet, object.Job, object.Pod)
}

func isSource(id object.ID) bool { return id.Group == object.SourceGroup }

// awaited lists what a unit must see healthy before it is Ready.
func (v *View) awaited(unit *timeline.Unit) []object.ID {
	var ids []object.ID
	if unit.ID.Is(object.Kustomization) {
		if unit.Spec().WaitsForAll() {
			return slices.DeleteFunc(slices.Clone(unit.Inventory), func(id object.ID) bool { return id == unit.ID })
		}
		for _, check := range unit.Spec().HealthChecks() {
			ids = append(ids, check.ID)
		}
		return ids
	}
	// The others write their inventory only when they end.
	for id, u := range v.Objects {
		if isWorkload(id) && u != nil && v.appliedBy(u, unit) {
			ids = append(ids, id)
		}
	}
	for id, child := range v.Units {
		if id != unit.ID && v.appliedBy(child.Object, unit) && !unit.ID.Is(object.FluxInstance) {
			ids = append(ids, id)
		}
	}
	for id, source := range v.Sources {
		if v.appliedBy(source, unit) && unit.ID.Is(object.ResourceSet) {
			ids = append(ids, id)
		}
	}
	return slices.SortedFunc(slices.Values(ids), object.Compare)
}

func (v *View) appliedBy(u *unstructured.Unstructured, unit *timeline.Unit) bool {
	if owner, labelled := object.AppliedBy(u.GetLabels()); labelled {
		return owner == unit.ID
	}
	// Helm's hooks may lack Flux's labels.
	_, hook := u.GetAnnotations()["helm.sh/hook"]
	return hook && unit.ID.Is(object.HelmRelease) && u.GetNamespace() == unit.Spec().TargetNamespace()
}

// ReleasePods yields each pod that a HelmRelease has made, with that release.
func (v *View) ReleasePods(yield func(object.ID, *corev1.Pod) bool) {
	for workload, pods := range v.Pods {
		release, found := v.releaseThatMade(v.Objects[workload])
		for _, pod := range pods {
			if found && !yield(release, pod) {
				return
			}
		}
	}
}

func (v *View) releaseThatMade(workload *unstructured.Unstructured) (object.ID, bool) {
	if workload == nil {
		return object.ID{}, false
	}
	if owner, labelled := object.AppliedBy(workload.GetLabels()); labelled {
		return owner, owner.Is(object.HelmRelease)
	}
	for id, unit := range v.Units {
		if id.Is(object.HelmRelease) && v.appliedBy(workload, unit) {
			return id, true
		}
	}
	return object.ID{}, false
}

// graph holds the waits of the units that the cluster has.
func (v *View) graph() *graph.Graph {
	facts := v.Repository.Facts()
	facts.Units = nil
	for _, unit := range v.Sorted() {
		facts.Manifests[unit.ID] = unit.Object
		if unit.Phase != timeline.Suspended {
			facts.Units = append(facts.Units, graph.Unit{Spec: unit.Spec(), Objects: unit.Inventory})
		}
	}
	return graph.New(facts)
}

// parent returns the unit that applies another.
func (v *View) parent(id object.ID) (object.ID, bool) {
	if unit := v.Units[id]; unit != nil {
		if parent, ok := object.AppliedBy(unit.Object.GetLabels()); ok && parent != id {
			return parent, true
		}
	}
	if unit := v.Repository.Unit(id); unit != nil && unit.Parent != nil {
		return unit.Parent.ID, true
	}
	return object.ID{}, false
}

// lineage lists a unit and those above it, the outermost first.
func (v *View) lineage(id object.ID) []object.ID {
	line := []object.ID{id}
	for parent, ok := v.parent(id); ok && !slices.Contains(line, parent); parent, ok = v.parent(parent) {
		line = append(line, parent)
	}
	slices.Reverse(line)
	return line
}

func names(ids []object.ID) []string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = id.String()
	}
	return list
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
