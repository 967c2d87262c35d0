package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/repo"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func parse(t *testing.T, format string, args ...any) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), &u.Object); err != nil {
		t.Fatal(err)
	}
	return u
}

// fluxObject makes one of Flux's objects with a Ready condition, in YAML's flow style.
func fluxObject(t *testing.T, apiVersion, kind, name, spec, ready, status string) *unstructured.Unstructured {
	t.Helper()
	return parse(t, `{apiVersion: %s/v1, kind: %s, metadata: {name: %s, namespace: ns, generation: 1}, spec: {%s},
  status: {observedGeneration: 1, conditions: [{type: Ready, observedGeneration: 1, %s}], %s}}`, apiVersion, kind, name, spec, ready, status)
}

func kustomization(t *testing.T, name, spec, ready, status string) *unstructured.Unstructured {
	t.Helper()
	return fluxObject(t, object.KustomizeGroup, "Kustomization", name, spec, ready, status)
}

func view(objects ...*unstructured.Unstructured) *View {
	line := timeline.New()
	for _, u := range objects {
		line.Record(u, noon)
	}
	return &View{State: line.State(), Now: noon, Repository: &repo.Repository{}, Containers: true}
}

// summary reads "working", or each cause as "rule", with "!" if it is final and "?" if it is not the repository's.
func summary(a Assessment) string {
	var parts []string
	if len(a.Working) > 0 {
		parts = append(parts, "working")
	}
	for _, cause := range a.Causes {
		parts = append(parts, cause.Rule+map[bool]string{true: "!"}[cause.Final]+map[bool]string{true: "?"}[cause.Outside])
	}
	return strings.Join(parts, " ")
}

func TestPodsBehindAReadyUnit(t *testing.T) {
	const pulling = `state: {waiting: {reason: ErrImagePull, message: "%s"}}`
	const crashed = `lastState: {terminated: {exitCode: 1, finishedAt: "2026-01-01T11:59:00Z"}}, `
	for name, c := range map[string]struct {
		available       int
		container, want string
	}{
		"healthy":                   {1, `ready: true, state: {running: {startedAt: "2026-01-01T11:00:00Z"}}`, ""},
		"slow":                      {0, `state: {running: {startedAt: "2026-01-01T11:00:00Z"}}`, "working"},
		"just started, no probe":    {1, `ready: true, state: {running: {startedAt: "2026-01-01T11:59:59Z"}}`, "working"},
		"crashed once":              {0, crashed + `restartCount: 1, state: {waiting: {reason: CrashLoopBackOff}}`, "working"},
		"a crash loop":              {0, crashed + `restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}`, CrashLoop},
		"Ready between two crashes": {1, crashed + `restartCount: 5, ready: true, state: {running: {startedAt: "2026-01-01T11:59:58Z"}}`, CrashLoop},
		"recovered":                 {1, crashed + `restartCount: 5, ready: true, state: {running: {startedAt: "2026-01-01T11:59:01Z"}}`, ""},
		"no such image":             {0, fmt.Sprintf(pulling, "app:9: not found"), ImageNotFound + "!"},
		"a rate limit":              {0, fmt.Sprintf(pulling, "429 Too Many Requests: toomanyrequests"), ImageNotFound + "?"},
		"a registry that is down":   {0, fmt.Sprintf(pulling, "dial tcp: connection refused"), ImageNotFound + "?"},
	} {
		v := view(kustomization(t, "app", "", `status: "True"`, "inventory: {entries: [{id: ns_app_apps_Deployment}]}"))
		deployment := parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: app, namespace: ns}, spec: {replicas: 1},
  status: {replicas: 1, updatedReplicas: 1, readyReplicas: %[1]d, availableReplicas: %[1]d, conditions: [{type: Available, status: "True"}]}}`, c.available)
		pod, err := object.Typed[corev1.Pod](parse(t, `{metadata: {name: app-1, namespace: ns}, spec: {restartPolicy: Always, containers: [{name: main}]},
  status: {containerStatuses: [{name: main, image: "app:9", %s}]}}`, c.container))
		if err != nil {
			t.Fatal(err)
		}
		id := object.Of(deployment)
		v.Objects, v.Pods = map[object.ID]*unstructured.Unstructured{id: deployment}, map[object.ID][]*corev1.Pod{id: {pod}}
		if got := summary(Assess(v)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAChartThatCannotBeFetched(t *testing.T) {
	for message, want := range map[string]string{
		"GET /v2/charts/app/manifests/v9: MANIFEST_UNKNOWN: manifest unknown": repo.ChartNotFound + "!",
		"unexpected status code 503 Service Unavailable":                      repo.SourceFailed + "?",
		"TOOMANYREQUESTS: pull rate limit":                                    repo.SourceFailed + "?",
		"DENIED: requested access to the resource is denied":                  repo.SourceFailed + "?",
	} {
		a := Assess(view(
			fluxObject(t, object.SourceGroup, "OCIRepository", "app", "", fmt.Sprintf(`status: "False", message: %q`, message), ""),
			fluxObject(t, object.HelmGroup, "HelmRelease", "app", "chartRef: {kind: OCIRepository, name: app}", `status: "False", reason: SourceNotReady`, ""),
		))
		if got := summary(a); got != want || a.Causes[0].Object.String() != "HelmRelease/ns/app" {
			t.Errorf("%s: got %q, want %q: %+v", message, got, want, a.Causes)
		}
	}
}

func TestAMissingTagIsAwaitedOnlyWhereAContainerCouldPushIt(t *testing.T) {
	for containers, want := range map[bool]time.Duration{true: 2 * time.Second, false: 0} {
		v := view(
			fluxObject(t, object.SourceGroup, "OCIRepository", "app", "", `status: "False", message: "MANIFEST_UNKNOWN: manifest unknown"`, ""),
			fluxObject(t, object.HelmGroup, "HelmRelease", "app", "chartRef: {kind: OCIRepository, name: app}", `status: "False", reason: SourceNotReady`, ""),
		)
		v.Containers = containers
		if causes := Assess(v).Causes; len(causes) != 1 || causes[0].Patience != want {
			t.Errorf("with containers %t, want a patience of %s: %+v", containers, want, causes)
		}
	}
}

func TestUnitsThatWaitForEachOtherAreOneCause(t *testing.T) {
	const waiting = `status: "False", reason: DependencyNotReady`
	a := Assess(view(
		kustomization(t, "a", "dependsOn: [{name: b}]", waiting, ""),
		kustomization(t, "b", "dependsOn: [{name: a}]", waiting, ""),
		kustomization(t, "c", "dependsOn: [{name: b}]", waiting, ""),
	))
	if summary(a) != check.DependencyCycle || len(a.Blocked) != 2 {
		t.Errorf("%+v", a)
	}
}

func TestADependentIsWokenOnlyOnceItsDependencyIsReady(t *testing.T) {
	for condition, want := range map[string]bool{`status: "True"`: true, `status: "Unknown", message: applying`: false} {
		a := Assess(view(kustomization(t, "a", "", condition, ""), kustomization(t, "b", "dependsOn: [{name: a}]", `status: "False", reason: DependencyNotReady`, "")))
		if woken := slices.ContainsFunc(a.Nudges, func(n Nudge) bool { return n.Object.Name == "b" }); woken != want {
			t.Errorf("with %s, woken is %t", condition, woken)
		}
	}
}

func TestAResourceSetIsWokenOnceItsUnitsAreReady(t *testing.T) {
	for condition, want := range map[string]bool{`status: "True"`: true, `status: "Unknown", message: applying`: false} {
		child := kustomization(t, "child", "", condition, "")
		child.SetLabels(map[string]string{"resourceset." + object.OperatorGroup + "/name": "set", "resourceset." + object.OperatorGroup + "/namespace": "ns"})
		a := Assess(view(fluxObject(t, object.OperatorGroup, "ResourceSet", "set", "wait: true", `status: "Unknown", message: in progress`, ""), child))
		if woken := slices.ContainsFunc(a.Nudges, func(n Nudge) bool { return n.Object.Name == "set" && n.Once }); woken != want {
			t.Errorf("with %s, woken is %t", condition, woken)
		}
	}
}

func TestAHealthCheckIsEndedOnlyIfSomethingInItTakesTime(t *testing.T) {
	for entry, want := range map[string]bool{"ns_settings__ConfigMap": false, "ns_child_kustomize.toolkit.fluxcd.io_Kustomization": true} {
		checking := kustomization(t, "parent", "wait: true",
			`status: "Unknown"}, {type: Reconciling, status: "True", message: Running health checks`, "inventory: {entries: [{id: "+entry+", v: v1}]}")
		a := Assess(view(checking, kustomization(t, "child", "", `status: "True"`, "")))
		if woken := slices.ContainsFunc(a.Nudges, func(n Nudge) bool { return n.Why == WakeHealth }); woken != want {
			t.Errorf("with %s, woken is %t", entry, woken)
		}
	}
}

func TestAVerdictWaitsForWorkAndThenForANewFailure(t *testing.T) {
	var watchdog Watchdog
	at := func(seconds int) time.Time { return noon.Add(time.Duration(seconds) * time.Second) }
	failed := func(seenAt int) []Cause { return []Cause{{SeenAt: at(seenAt), Patience: 10 * time.Second}} }
	for _, step := range []struct {
		what string
		now  int
		a    Assessment
		want bool
	}{
		{"at first", 0, Assessment{Causes: failed(0), Working: map[object.ID]Work{{Name: "slow"}: {}}}, false},
		{"while another unit works", 600, Assessment{Causes: failed(600), Working: map[object.ID]Work{{Name: "slow"}: {}}}, false},
		{"soon after it has ended", 605, Assessment{Causes: failed(605)}, false},
		{"while a retry runs", 620, Assessment{Causes: failed(605)}, false},
		{"when the retry has failed too", 621, Assessment{Causes: failed(621)}, true},
	} {
		if got := watchdog.Stuck(step.a, at(step.now)); got != step.want {
			t.Errorf("%s: hopeless is %t", step.what, got)
		}
	}
}
