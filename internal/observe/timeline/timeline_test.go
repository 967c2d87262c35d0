package timeline

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/bringup-dev/bringup/internal/object"
)

var (
	app     = object.New(object.Kustomization, "flux-system", "app")
	release = object.New(object.HelmRelease, "flux-system", "app")
	noon    = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
)

func record(t *testing.T, line *Timeline, id object.ID, version int, at time.Time, spec, ready, status string) {
	t.Helper()
	line.Record(stored(t, id, version, spec, ready, status), at)
}

// stored takes a spec and the status beside the Ready condition, in YAML's flow style.
func stored(t *testing.T, id object.ID, version int, spec, ready, status string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	text := fmt.Sprintf(`{apiVersion: %s/v1, kind: %s, metadata: {name: %s, namespace: flux-system, generation: 1, resourceVersion: "%d"},
  spec: {%s}, status: {observedGeneration: 1, conditions: [{type: Ready, observedGeneration: 1, %s}], %s}}`, id.Group, id.Kind, id.Name, version, spec, ready, status)
	if err := yaml.Unmarshal([]byte(text), &u.Object); err != nil {
		t.Fatal(err)
	}
	return u
}

const (
	ready   = `status: "True"`
	fromGit = "sourceRef: {kind: GitRepository, name: repo}"
)

func isReady(line *Timeline, id object.ID) bool {
	state := line.State()
	return state.Ready(state.Units[id])
}

func TestAReadyLeftOverFromTheOldRevisionDoesNotCount(t *testing.T) {
	line, repo := New(), object.New(object.GitRepository, "flux-system", "repo")
	step := func(what string, want bool) {
		t.Helper()
		if isReady(line, app) != want {
			t.Errorf("%s: Ready is %t", what, !want)
		}
	}
	line.Expect(func(*unstructured.Unstructured) string { return "sha1:old" })
	record(t, line, repo, 1, noon, "url: 'http://tree'", ready, "artifact: {revision: 'main@sha1:old'}")
	record(t, line, app, 2, noon, fromGit, ready, "lastAppliedRevision: 'main@sha1:old'")
	step("at the old revision", true)
	line.Expect(func(*unstructured.Unstructured) string { return "sha1:new" })
	step("before the source has the new one", false)
	record(t, line, repo, 3, noon, "url: 'http://tree'", ready, "artifact: {revision: 'main@sha1:new'}")
	step("before the unit has applied it", false)
	record(t, line, app, 4, noon, fromGit, ready, "lastAppliedRevision: 'main@sha1:new'")
	step("at the new revision", true)

	line.Invalidate(app, noon)
	record(t, line, app, 5, noon, fromGit, ready, "lastAppliedRevision: 'main@sha1:new', lastHandledReconcileAt: '2026-01-01T11:00:00Z'")
	step("doubted, with an older request", false)
	record(t, line, app, 6, noon, fromGit, ready, "lastAppliedRevision: 'main@sha1:new', lastHandledReconcileAt: '2026-01-01T12:00:01Z'")
	step("after a new request", true)
}

func TestARollbackThatEndsReadyDoesNotCount(t *testing.T) {
	const spec = "chart: {spec: {sourceRef: {kind: HelmRepository, name: charts}}}"
	for deployed, want := range map[string]bool{"1.0.0": false, "2.0.0": true} {
		line := New()
		record(t, line, object.New(object.HelmChart, "flux-system", "flux-system-app"), 1, noon, "", ready, "artifact: {revision: 2.0.0}")
		record(t, line, release, 2, noon, spec, ready, "lastAttemptedRevision: 2.0.0, history: [{chartVersion: "+deployed+"}]")
		if isReady(line, release) != want {
			t.Errorf("with %s deployed, Ready is %t", deployed, !want)
		}
	}
}

func TestTimesFollowTheStoreWhenWatchesOvertakeEachOther(t *testing.T) {
	line := New()
	record(t, line, app, 11, noon, "", `status: "Unknown"`, "")
	record(t, line, release, 10, noon.Add(time.Second), "", ready, "")
	state := line.State()
	if clock := state.Clock(); !clock(state.Units[release].ReadyAt).Before(*clock(state.Units[app].StartedAt)) {
		t.Error("the release was stored first, and is timed last")
	}
}

func TestWaitingIsNeitherAStartNorAFailure(t *testing.T) {
	line := New()
	record(t, line, app, 1, noon, "", `status: "False", reason: DependencyNotReady`, "")
	if unit := line.State().Units[app]; unit.StartedAt.Seen() || unit.FailedAttempts > 0 {
		t.Errorf("%+v", unit)
	}
	record(t, line, app, 2, noon, "", `status: "False", reason: ReconciliationFailed, message: refused`, "")
	if unit := line.State().Units[app]; !unit.StartedAt.Seen() || unit.FailedAttempts != 1 {
		t.Errorf("%+v", unit)
	}
}
