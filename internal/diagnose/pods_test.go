package diagnose

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

var crashing = `containerStatuses: [{name: main, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}},
  lastState: {terminated: {exitCode: 1, finishedAt: "2026-01-01T11:59:59Z"}}}]`

var appPod, databasePod = object.New(object.Pod, "ns", "app-1"), object.New(object.Pod, "ns", "database-1")

func newPod(t *testing.T, name, container, status string) *corev1.Pod {
	t.Helper()
	pod, err := object.Typed[corev1.Pod](parse(t, `{metadata: {name: %s, namespace: ns, creationTimestamp: "2026-01-01T11:50:00Z"},
  spec: {restartPolicy: Always, containers: [{name: main, %s}]}, status: {%s}}`, name, container, status))
	if err != nil {
		t.Fatal(err)
	}
	return pod
}

// withPod has a Ready unit whose Deployment is not, and has the pod app-1.
func withPod(t *testing.T, status string) *View {
	t.Helper()
	v := view(kustomization(t, "app", "", `status: "True"`, "inventory: {entries: [{id: ns_app_apps_Deployment}]}"))
	deployment := parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: app, namespace: ns}, spec: {replicas: 1}}`)
	v.Objects = map[object.ID]*unstructured.Unstructured{object.Of(deployment): deployment}
	v.Pods = map[object.ID][]*corev1.Pod{object.Of(deployment): {newPod(t, appPod.Name, "", status)}}
	v.Nodes = []*corev1.Node{{}}
	return v
}

func TestACrashLoopWaitsForADatabaseThatNoUnitWaitsFor(t *testing.T) {
	const running = `phase: Running, conditions: [{type: Ready, status: "%s"}], containerStatuses: [{name: main, state: {running: {startedAt: "2026-01-01T11:%sZ"}}}]`
	var probe, waits = "readinessProbe: {}", "working " + CrashLoop
	for name, c := range map[string]struct{ container, status, want string }{
		"it is being pulled":            {probe, "phase: Pending", waits},
		"it is starting":                {probe, fmt.Sprintf(running, "False", "58:00"), waits},
		"it has no probe, and is young": {"", fmt.Sprintf(running, "True", "59:50"), waits},
		"it has no probe, and is old":   {"", fmt.Sprintf(running, "True", "58:00"), CrashLoop},
		"it is Ready":                   {probe, fmt.Sprintf(running, "True", "59:50"), CrashLoop},
		"it never gets Ready":           {probe, fmt.Sprintf(running, "False", "51:00"), CrashLoop},
		"it crashes too":                {probe, crashing, CrashLoop},
	} {
		v := withPod(t, crashing)
		v.Pods[object.ID{Kind: "Cluster", Namespace: "ns", Name: "database"}] = []*corev1.Pod{newPod(t, databasePod.Name, c.container, c.status)}
		v.Pulls = []Pull{{Pod: databasePod, Image: "database:1", Began: noon.Add(-10 * time.Minute)}}
		wantCause(t, name, Assess(v), c.want, "")
	}
}

func TestACrashLoopIsDecidedByItsFourthEnd(t *testing.T) {
	for restarts, want := range map[int32]bool{2: false, 3: true} {
		v := withPod(t, crashing)
		v.pod(appPod).Status.ContainerStatuses[0].RestartCount = restarts
		var watchdog Watchdog
		watchdog.Stuck(Assess(v), noon.Add(-20*time.Second))
		if got := watchdog.Stuck(Assess(v), noon); got != want {
			t.Errorf("after %d restarts, hopeless is %t", restarts, got)
		}
	}
}

func TestATimeoutWhileAnImageIsPulled(t *testing.T) {
	event := func(reason, message, at string) *unstructured.Unstructured {
		return parse(t, `{reason: %s, message: %q, firstTimestamp: "2026-01-01T11:%sZ",
  involvedObject: {apiVersion: v1, kind: Pod, namespace: ns, name: app-1, uid: one, fieldPath: "spec.containers{main}"}}`, reason, message, at)
	}
	pulling := event("Pulling", `Pulling image "big:1"`, "55:05")
	for name, c := range map[string]struct {
		end     *unstructured.Unstructured
		excused bool
	}{
		"it goes on":             {pulling, true},
		"it took most of it":     {event("Pulled", "Successfully pulled", "59:30"), true},
		"the registry was down":  {event("Failed", `Failed to pull image "big:1": dial tcp: i/o timeout`, "55:35"), true},
		"it was quick":           {event("Pulled", "Successfully pulled", "55:20"), false},
		"there is no such image": {event("Failed", `Failed to pull image "big:1": docker.io/library/big:1: not found`, "55:06"), false},
	} {
		const stalled = `status: "False", message: "Helm install failed: timeout waiting for: [Deployment/ns/app status: 'InProgress']"}, {type: Stalled, status: "True"`
		v := view(fluxObject(t, object.HelmGroup, "HelmRelease", "app", "", stalled, ""))
		v.Pulls = ReadPulls([]*unstructured.Unstructured{pulling, c.end})
		wantCause(t, name, Assess(v), repo.ReleaseFailed+map[bool]string{true: "?", false: "!"}[c.excused], "")

		unit := v.Sorted()[0]
		unit.CreatedAt.At = noon.Add(-5 * time.Minute)
		if overdue := v.Overdue(unit.ID, Work{Object: appPod}); overdue.Outside != c.excused {
			t.Errorf("%s: at the run's own timeout, outside is %t", name, overdue.Outside)
		}
	}
}

func TestAPodThatTheSealRefused(t *testing.T) {
	for name, c := range map[string]struct {
		refused object.ID
		log     string
		want    bool
	}{
		"it names the host":     {appPod, "fatal: api.example is away", true},
		"it could not dial":     {appPod, "dial tcp: operation not permitted", true},
		"it says nothing":       {appPod, "", true},
		"it only phoned home":   {appPod, "unknown key in config.yaml", false},
		"another was refused":   {databasePod, "dial tcp: connection refused", false},
		"it names a longer one": {appPod, "bad value my-api.example.com", false},
	} {
		v := withPod(t, crashing)
		v.Refused = map[object.ID][]string{c.refused: {"api.example"}}
		cause := Assess(v).Causes[0]
		if v.excuseRefused(&cause, func(object.ID) string { return c.log }); cause.Outside != c.want {
			t.Errorf("%s: %+v", name, cause)
		}
	}
}

func TestAnObjectThatNamesARefusedDestinationEndsTheWait(t *testing.T) {
	for refused, want := range map[string]string{"acme.example": NotHealthy + "?", "acme.exa…": NotHealthy + "?", "other.example": "working"} {
		v := view(kustomization(t, "app", "wait: true", `status: "Unknown"}, {type: Reconciling, status: "True", message: Running health checks`,
			"inventory: {entries: [{id: ns_acme_cert-manager.io_Issuer}]}"))
		unit := v.Sorted()[0]
		v.Health = map[Awaited]Health{{unit.ID, unit.Inventory[0]}: {Message: `Get "https://acme.example/directory": dial tcp: no such host`}}
		v.Refused = map[object.ID][]string{appPod: {refused}}
		wantCause(t, refused, Assess(v), want, "--allow-egress")
	}
}

func TestAReleaseIsNotHurriedThroughItsRetries(t *testing.T) {
	for spec, want := range map[string]bool{
		"install: {remediation: {retries: 3}}":        false,
		"install: {remediation: {retries: -1}}":       true,
		"install: {strategy: {name: RetryOnFailure}}": true,
	} {
		a := Assess(view(fluxObject(t, object.HelmGroup, "HelmRelease", "app", spec, `status: "False", message: refused`, "lastAttemptedReleaseAction: install, installFailures: 1")))
		if asked := len(a.Nudges) > 0; asked != want {
			t.Errorf("with %s, asked is %t", spec, asked)
		}
	}
}
