package tests

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/bringup-dev/bringup/internal/fixturetest"
)

func TestNoDockerIsReportedBeforeAnyDownload(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	charts, _ := chartMirror(t)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		charts.Config.Handler.ServeHTTP(w, r)
	}))
	defer mirror.Close()
	dir := fixturetest.Copy(t, "fixtures/remote-charts")
	user := fixturetest.NewUser(t)
	user.Env = []string{"DOCKER_HOST=unix:///nonexistent"}
	run := func(args ...string) *fixturetest.Run {
		return user.Run(append(args, dir, "--env", "sound", "--mirror", mirror.URL, "--chart-mirror", mirror.URL)...)
	}

	run("test").WantCode(3).WantOutput("needs Docker", "--provider embedded", "test sound on kind")
	run("preview", "up").WantCode(3).WantOutput("needs Docker")
	run("test", "--kubernetes-version", "1.20").WantCode(2)
	user.WantNothingLeft()
	if sent := requests.Load(); sent > 0 {
		t.Errorf("the mirror got %d requests", sent)
	}

	// A fault needs no Docker to be named, and its report covers the charts too.
	fixturetest.Edit(t, dir, "clusters/sound/releases.yaml", "kind: HelmRepository\nmetadata", "kind: HelmRepositry\nmetadata")
	run("test").WantCode(1).WantOutput("HelmRepositry")
	if requests.Load() == 0 {
		t.Error("no chart was downloaded")
	}
}
