package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/repo/repotest"
)

func bothWays(t *testing.T, code int, fixture, env string) (tuned, untuned *fixturetest.Run) {
	t.Helper()
	return fixturetest.BothWays(t, code, "test", fixturetest.Path(t, fixture), "--env", env, "--provider", "embedded", "--timeout", "4m", skipCheck)
}

func TestADeadlockOfProductionsWorkersIsFoundBothWays(t *testing.T) {
	t.Parallel()
	tuned, _ := bothWays(t, 1, "fixtures/workers", "broken")
	tuned.WantErrors(fixturetest.Culprit{
		Rule: diagnose.TooFewWorkers, Object: kustomization + "billing", Says: []string{"has 4 workers", kustomization + "shop-app", "teams/teams.yaml", "--concurrent"},
	})
}

// The fixture's scenarios look at Flux's own Deployments.
func TestOneMoreWorkerPassesBothWays(t *testing.T) {
	t.Parallel()
	dir := fixturetest.Path(t, "fixtures/workers")
	tuned := fixturetest.Embedded(t, "test", dir, "--env", "sound", "--tags", "@tuned", "--features", "tuning.feature").WantCode(0)
	if listed := fmt.Sprint(tuned.Report.StandIns); !strings.Contains(listed, "CancelHealthCheckOnNewRevision") || !strings.Contains(listed, "source-controller's pod") {
		t.Errorf("a difference is not reported: %s", listed)
	}
	fixturetest.Embedded(t, "test", dir, "--env", "sound", "--tags", "@untuned", "--features", "tuning.feature", "--untuned").WantCode(0)
}

func TestARaceFailsBothWays(t *testing.T) {
	t.Parallel()
	bothWays(t, 1, "fixtures/failures", "03-broken")
}

// Beside outside trouble, a fault that nothing could cure still counts.
func TestOnlyARemoteBaseThatIsNotThereIsTheRepositorysFault(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(strings.Split(r.URL.Path, "/")[1])
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	dir := t.TempDir()
	for name, path := range map[string]string{"gone": "404", "limited": "429", "down": "503/base", "unreached": "522/base", "private": "401/base"} {
		fixturetest.Write(t, dir, "clusters/test/"+name+".yaml", repotest.Kustomization(name, ""))
		fixturetest.Write(t, dir, name+"/kustomization.yaml", fmt.Sprintf("resources: [%q]\n", server.URL+"/"+path))
	}
	run := fixturetest.Embedded(t, "test", dir, "--env", "test", skipCheck).WantCode(1)
	run.WantErrors(fixturetest.Culprit{Rule: repo.BuildError, Object: kustomization + "gone", Says: []string{"404"}})
	run.WantOutput("Run again later", strings.TrimPrefix(server.URL, "http://")+" wants a login")
}
