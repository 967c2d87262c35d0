package diagnose

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/repo"
)

func TestACrashLoopThatADependentCuredIsFound(t *testing.T) {
	const ready, inventory = `status: "True"`, "inventory: {entries: [{id: ns_web_apps_Deployment}]}"
	for name, c := range map[string]struct {
		spec      string
		restarts  int32
		lastCrash time.Duration
		want      string
	}{
		"after the dependent started": {"wait: true", 5, 20 * time.Second, "crash-loop"},
		"before it":                   {"wait: true", 5, 5 * time.Second, ""},
		"only once":                   {"wait: true", 1, 20 * time.Second, ""},
		"nothing waited for it":       {"", 5, 20 * time.Second, ""},
	} {
		line := timeline.New()
		line.Record(kustomization(t, "first", c.spec, ready, inventory), noon)
		line.Record(kustomization(t, "second", "dependsOn: [{name: first}]", ready, ""), noon.Add(10*time.Second))
		pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
			RestartCount:         c.restarts,
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{FinishedAt: metav1.NewTime(noon.Add(c.lastCrash))}},
		}}}}
		v := &View{State: line.State(), Repository: &repo.Repository{}, Pods: map[object.ID][]*corev1.Pod{object.New(object.Deployment, "ns", "web"): {pod}}}
		if got := summary(MaskedDeadlocks(v)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestACrashThatSomethingElseMayHaveCuredCountsOnlyByItsLog(t *testing.T) {
	const ready = `status: "True"`
	line := timeline.New()
	line.Record(kustomization(t, "first", "wait: true", ready, "inventory: {entries: [{id: ns_web_apps_Deployment}]}"), noon)
	line.Record(kustomization(t, "second", "dependsOn: [{name: first}]", ready, "inventory: {entries: [{id: ns_queue__Service}]}"), noon.Add(10*time.Second))
	web := newPod(t, "web-1", "", `containerStatuses: [{restartCount: 5, lastState: {terminated: {finishedAt: "2026-01-01T12:01:00Z"}}}]`)
	database := newPod(t, "database-1", "", `conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-01-01T12:01:05Z"}]`)
	v := &View{State: line.State(), Repository: &repo.Repository{}, Pods: map[object.ID][]*corev1.Pod{
		object.New(object.Deployment, "ns", "web"): {web}, object.New(object.StatefulSet, "ns", "database"): {database},
	}}
	causes := MaskedDeadlocks(v).Causes
	if len(causes) != 1 || causes[0].ifLogSays == nil {
		t.Fatalf("want one suspicion: %+v", causes)
	}
	for log, want := range map[string]bool{
		"dial queue:5672: refused": true, "lookup queue.ns.svc: no such host": true, "dial database:5432: refused": false, "the queue is empty": false,
	} {
		if causes[0].ifLogSays.MatchString(log) != want {
			t.Errorf("%q should count: %t", log, want)
		}
	}
}
