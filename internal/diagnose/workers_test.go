package diagnose

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/testenv/tuning"
)

// families has four Kustomizations that each apply another. A spec may use the number of the one before as %[1]d.
func families(t *testing.T, args, spec, parents, children string) *View {
	t.Helper()
	var units []*unstructured.Unstructured
	for i := range 4 {
		parent := kustomization(t, fmt.Sprint("parent-", i), fmt.Sprintf("interval: 1h, prune: %[2]t, "+spec, i-1, true), parents,
			fmt.Sprintf("inventory: {entries: [{id: ns_child-%d_kustomize.toolkit.fluxcd.io_Kustomization}]}", i))
		child := kustomization(t, fmt.Sprint("child-", i), "", children, "")
		child.SetLabels(map[string]string{object.KustomizeGroup + "/name": parent.GetName(), object.KustomizeGroup + "/namespace": "ns"})
		if children == "" {
			delete(child.Object, "status")
		}
		units = append(units, parent, child)
	}
	v := view(units...)
	v.Repository.Bootstrap.Namespace = "ns"
	controller := parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: kustomize-controller, namespace: ns},
  spec: {template: {spec: {containers: [{args: [%s]}]}}}}`, args)
	v.Objects = map[object.ID]*unstructured.Unstructured{object.Of(controller): controller}
	return v
}

func TestADeadlockThatFurtherWorkersHidIsFound(t *testing.T) {
	const ready = `status: "True"`
	tuned := tuning.WorkersFlag(200)
	for name, c := range map[string]struct{ args, spec, want string }{
		"four wait for their children": {tuned, "wait: true", TooFewWorkers},
		"production has five workers":  {"--concurrent=5, " + tuned, "wait: true", ""},
		"they do not wait":             {tuned, "wait: false", ""},
		"they come one after another":  {tuned, "wait: true, dependsOn: [{name: parent-%[1]d}]", ""},
		"they soon time out":           {tuned, "wait: true, timeout: 1m", ""},
	} {
		wantCause(t, name, MaskedDeadlocks(families(t, c.args, c.spec, ready, ready)), c.want, "--concurrent")
	}
}

func TestADeadlockOfWorkersIsNamedWhileItHolds(t *testing.T) {
	const checking = `status: "Unknown"}, {type: Reconciling, status: "True", message: Running health checks`
	for args, want := range map[string]string{"": TooFewWorkers, "--concurrent=5": "working"} {
		wantCause(t, args, Assess(families(t, args, "wait: true", checking, "")), want, "--concurrent")
	}
}

func TestUnitsThatLackSomethingAndWouldHoldEveryWorkerAreNoted(t *testing.T) {
	const checking = `status: "Unknown"}, {type: Reconciling, status: "True", message: Running health checks`
	v := families(t, tuning.WorkersFlag(200), "wait: true", checking, "")
	holders := v.holders(v.pools()[0])
	for stuck, want := range map[int]string{3: "", 4: tuning.KustomizeController} {
		if program, _ := v.Crowded(Assessment{Causes: []Cause{{Units: holders[:stuck]}}}); program != want {
			t.Errorf("with %d stuck, got %q", stuck, program)
		}
	}
}
