package standin

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

// liftedMark starts the annotations by which a policy says what it has changed in a pod.
const liftedMark = "lifted.bringup.dev/"

func lifted(what string) string {
	return admission.Annotate(map[string]string{liftedMark + strings.Fields(what)[1]: what})
}

// nodes lifts from new pods what only production's nodes could give. A DaemonSet's pods are bound to their nodes already.
func (p *Plan) nodes() {
	if !p.capabilities.Workloads || p.capabilities.Billed {
		return
	}
	const (
		placed   = `!object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == "DaemonSet")`
		foreign  = `object.spec.?nodeSelector.orValue({}).filter(key, !(key in ["kubernetes.io/os", "node-role.kubernetes.io/control-plane"]))`
		required = "requiredDuringSchedulingIgnoredDuringExecution"
		choosy   = `object.spec.?affinity.?nodeAffinity.?` + required + `.?nodeSelectorTerms.orValue([]).exists(term, ` +
			`has(term.matchFields) || term.?matchExpressions.orValue([]).exists(e, e.key != "kubernetes.io/os"))`
		container = `object.spec.?%[1]s.orValue([]).transformList(i, c, c.?resources.?%[2]s.orValue({}).filter(name, %[3]s).map(name, ` +
			`JSONPatch{op: "%[4]s", path: "/spec/%[1]s/" + string(i) + "/resources/%[2]s/" + jsonpatch.escapeKey(name)%[5]s})).flatten()`
	)
	affinity := func(kind string) string {
		return admission.When("object.spec.?affinity.?"+kind+".?"+required+".hasValue()", `[JSONPatch{op: "remove", path: "/spec/affinity/`+kind+"/"+required+`"}]`)
	}
	resources := func(side, which, op, value string) string {
		return admission.All(fmt.Sprintf(container, "containers", side, which, op, value), fmt.Sprintf(container, "initContainers", side, which, op, value))
	}
	const device = `name.contains("/") || name.startsWith("hugepages-")`
	lifts := [][2]string{
		{"its selector of nodes is lifted", admission.When(placed, admission.All(admission.When(choosy, affinity("nodeAffinity")),
			foreign+`.map(key, JSONPatch{op: "remove", path: "/spec/nodeSelector/" + jsonpatch.escapeKey(key)})`))},
		{"its devices are left out", admission.All(resources("requests", device, "remove", ""), resources("limits", device, "remove", ""))},
	}
	if p.settings.Workers == nil || *p.settings.Workers == 0 {
		lifts = append(lifts, [2]string{"its spread over nodes is lifted", admission.All(affinity("podAntiAffinity"),
			`object.spec.?topologySpreadConstraints.orValue([]).transformList(i, c, c.whenUnsatisfiable == "DoNotSchedule", `+
				`JSONPatch{op: "replace", path: "/spec/topologySpreadConstraints/" + string(i) + "/whenUnsatisfiable", value: "ScheduleAnyway"})`)})
	}
	if p.outgrowsNodes() {
		lifts = append(lifts, [2]string{"its requests are lifted", resources("requests", `name in ["cpu", "memory", "ephemeral-storage"]`, "replace", `, value: "0"`)})
	}
	var mutations []string
	for _, lift := range lifts {
		mutations = append(mutations, admission.When("size("+lift[1]+") > 0", admission.All(lifted(lift[0]), lift[1])))
	}
	p.Policies = append(p.Policies, admission.New("nodes", "", "pods", admission.NewPod, mutations...))
}

// outgrowsNodes reports whether the known pods ask for more than half of the room. The rest is for Flux, and for what operators make.
func (p *Plan) outgrowsNodes() bool {
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		total, room := 0.0, p.facts.Room[name]
		for _, o := range p.applied {
			pod, _ := reference.PodOf(o.Unstructured)
			for _, container := range pod.Containers() {
				asked := object.At(container, "resources", "requests", string(name))
				if asked == nil {
					asked = object.At(container, "resources", "limits", string(name))
				}
				amount, _ := resource.ParseQuantity(fmt.Sprint(asked))
				total += amount.AsApproximateFloat64() * float64(max(object.Int(o.Object, "spec", "replicas"), 1))
			}
		}
		if total > room.AsApproximateFloat64()/2 && !room.IsZero() {
			return true
		}
	}
	return false
}

// noteLifted lists the pods that a policy has changed, whoever made them.
func (r *Runner) noteLifted(ctx context.Context) {
	r.client.Follow(ctx, kube.Follower{Resource: kube.Pods, Brief: true, Reconcile: func(pod *unstructured.Unstructured) {
		name := pod.GetName()
		if owners := pod.GetOwnerReferences(); len(owners) > 0 {
			name = strings.TrimSuffix(owners[0].Name, "-"+pod.GetLabels()["pod-template-hash"])
		}
		for key, what := range pod.GetAnnotations() {
			if strings.HasPrefix(key, liftedMark) {
				r.note("the pod of "+pod.GetNamespace()+"/"+name+": "+what, "a test cluster lacks production's nodes")
			}
		}
	}})
}
