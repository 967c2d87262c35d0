package tests

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/object"
)

// The status is the one that kustomize-controller leaves when the API server restarts under it.
func TestAnAttemptThatFluxAbandonedIsNotTheRepositorysFault(t *testing.T) {
	t.Parallel()
	user := fixturetest.NewUser(t)
	run := user.Start("test", fixturetest.Held(t), "--env", "staging", "--provider", "embedded", "--timeout", "4m").Await("the settings are there")
	client := user.Connect(run.Cluster())
	const inProgress = `{"status": {"observedGeneration": -1, "conditions": [{"type": "Ready", "status": "Unknown", "reason": "Progressing",
		"message": "Reconciliation in progress", "observedGeneration": 1, "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`
	units, err := client.Resource(object.Kustomization, "flux-system")
	if err == nil {
		_, err = units.Patch(t.Context(), "shop", types.MergePatchType, []byte(inProgress), metav1.PatchOptions{}, "status")
	}
	if err != nil {
		t.Fatal(err)
	}
	fixturetest.Release(t, client)
	run.Wait().WantCode(0)
	user.WantNothingLeft()
}
