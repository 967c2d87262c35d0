package run

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

func TestUnitsThatWaitForEachOtherTakeTurns(t *testing.T) {
	set := func(name string) object.ID { return object.New(object.ResourceSet, "default", name) }
	record := timeline.New()
	answer := func(name, needs string) {
		u := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{
			"lastHandledReconcileAt": time.Now().Format(time.RFC3339Nano),
			"conditions":             []any{map[string]any{"type": "Ready", "status": "True", "observedGeneration": int64(1)}},
		}}}
		if needs != "" {
			u.Object["spec"] = map[string]any{"dependsOn": []any{map[string]any{
				"apiVersion": object.OperatorGroup + "/v1", "kind": "ResourceSet", "namespace": "default", "name": needs,
			}}}
		}
		u.SetGroupVersionKind(object.ResourceSet.WithVersion("v1"))
		u.SetNamespace("default")
		u.SetName(name)
		u.SetGeneration(1)
		record.Record(u, time.Now())
	}
	answer("a", "")
	answer("b", "a")
	answer("c", "b")
	waiting := []object.ID{set("a"), set("b"), set("c")}
	wantTurn := func(want ...object.ID) {
		t.Helper()
		var now []object.ID
		now, waiting = nextTurn(record.State(), waiting)
		if !slices.Equal(now, want) {
			t.Fatalf("it is the turn of %v, want %v", now, want)
		}
		for _, id := range now {
			record.Invalidate(id, time.Now().Add(time.Nanosecond))
		}
	}
	wantTurn(set("a"), set("c"))
	answer("a", "")
	wantTurn()
	answer("c", "b")
	wantTurn(set("b"))
}

func TestWhatBringupAltersIsKnown(t *testing.T) {
	r := readCloudRepository(t).Repository
	if !altered(r, kustomization("app")) {
		t.Error("a Kustomization loses its decryption")
	}
	if altered(r, object.New(object.Pod, "default", "user")) {
		t.Error("a pod is left as it is")
	}
}
