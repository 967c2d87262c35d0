package tests

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/repo"
)

// chartMirror serves the chart of fixtures/remote-charts by OCI and by HTTP. Once down, it limits every request.
func chartMirror(t *testing.T) (server *httptest.Server, down *atomic.Bool) {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	// Its tag and its index entry spell the version without the v.
	const manifest = "apiVersion: v2\nname: app\nversion: v1.0.0\n"
	err := files.WriteHeader(&tar.Header{Name: "app/Chart.yaml", Size: int64(len(manifest)), Mode: 0o644})
	_, writeErr := io.WriteString(files, manifest)
	if err := errors.Join(err, writeErr, files.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	routes := http.NewServeMux()
	routes.Handle("/v2/", registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	routes.HandleFunc("/charts.example/stable/app-1.0.0.tgz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive.Bytes()) })
	routes.HandleFunc("/charts.example/stable/index.yaml", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "{apiVersion: v1, entries: {app: [{apiVersion: v2, name: app, version: 1.0.0, urls: [app-1.0.0.tgz]}]}}")
	})
	down = &atomic.Bool{}
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			http.Error(w, "slow down", http.StatusTooManyRequests)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)

	chart := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), "application/vnd.cncf.helm.config.v1+json")
	chart, err = mutate.AppendLayers(chart, static.NewLayer(archive.Bytes(), "application/vnd.cncf.helm.chart.content.v1.tar+gzip"))
	tag, tagErr := name.NewTag(strings.TrimPrefix(server.URL, "http://") + "/charts/app:1.0.0")
	if err := errors.Join(err, tagErr, remote.Push(tag, mutate.Annotations(chart, map[string]string{"dev.bringup.stand-in": "an empty chart ran"}))); err != nil {
		t.Fatal(err)
	}
	return server, down
}

func TestChartsComeByHTTPAndOCIAndAMissingVersionIsNamed(t *testing.T) {
	t.Parallel()
	mirror, _ := chartMirror(t)
	run := fixturetest.Embedded(t, "test", fixturetest.Path(t, "fixtures/remote-charts"), "--env", "broken", skipCheck, "--mirror", mirror.URL, "--chart-mirror", mirror.URL)
	run.WantCode(1).WantErrors(
		fixturetest.Culprit{Rule: repo.ChartNotFound, Object: release + "no-such-version", Says: []string{"9.9.9", "broken/releases.yaml"}},
		fixturetest.Culprit{Rule: repo.ChartNotFound, Object: release + "no-such-tag", Says: []string{"8.8.8", "broken/releases.yaml"}},
	)
	run.WantOutput("an empty chart ran: the artifact that OCIRepository/flux-system/by-oci-repository got says so")
	for _, sound := range []string{"by-http", "by-oci", "by-oci-repository"} {
		if !run.Unit(release + sound).Ready {
			t.Errorf("%s is not Ready:\n%s", sound, run.Output())
		}
	}
}

func TestARateLimitIsNotTheRepositorysFault(t *testing.T) {
	t.Parallel()
	mirror, down := chartMirror(t)
	down.Store(true)
	run := fixturetest.Embedded(t, "test", fixturetest.Path(t, "fixtures/remote-charts"), "--env", "sound", "--mirror", mirror.URL, "--chart-mirror", mirror.URL)
	run.WantCode(3).WantErrors().WantOutput("429", "Run again later")
}

func TestAMirrorThatGoesAwayGivesNoVerdict(t *testing.T) {
	t.Parallel()
	mirror, _ := chartMirror(t)
	user := fixturetest.NewUser(t)
	run := user.Start("test", fixturetest.Path(t, "fixtures/remote-charts"), "--env", "sound", "--provider", "embedded",
		"--mirror", mirror.URL, "--chart-mirror", mirror.URL).Await("installing Flux")
	mirror.Close()
	run.Wait().WantCode(3).WantErrors().WantOutput("connection refused", "Run again later")
	user.WantNothingLeft()
}
