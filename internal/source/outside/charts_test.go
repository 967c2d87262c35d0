package outside

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	helmregistry "helm.sh/helm/v4/pkg/registry"
	helmrepo "helm.sh/helm/v4/pkg/repo/v1"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/repo/helm"
	"github.com/bringup-dev/bringup/internal/source/fetch"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFetchChoosesTheVersionThatFluxWould(t *testing.T) {
	dir, routes := t.TempDir(), http.NewServeMux()
	routes.Handle("/v2/", registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	routes.Handle("/", http.FileServer(http.Dir(dir)))
	var refusing atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refusing.Load() {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	defer server.Close()
	oci := "oci://" + strings.TrimPrefix(server.URL, "http://") + "/app"
	digests := map[string]string{}
	for _, version := range []string{"1.9.0", "v1.10.0", "1.11.0-rc.1", "2.0.0+up1"} {
		file := must(chartutil.Save(&helmchart.Chart{Metadata: &helmchart.Metadata{APIVersion: "v2", Name: "app", Version: version}}, dir))
		artifact := must(mutate.AppendLayers(empty.Image, static.NewLayer(must(os.ReadFile(file)), helmregistry.ChartLayerMediaType)))
		must(0, remote.Write(must(name.NewTag(oci[len("oci://"):]+":"+strings.ReplaceAll(version, "+", "_"))), artifact))
		digests[version] = must(artifact.Digest()).String()
	}
	must(0, must(helmrepo.IndexDirectory(dir, "")).WriteFile(dir+"/index.yaml", 0o644))

	version := func(source repo.ChartSource) (string, error) {
		source.Chart = "app"
		fetched, err := New(Options{Via: fetch.New(dir, config.Mirrors{})}).Chart(t.Context(), source)
		if err != nil {
			return "", err
		}
		return must(helm.Open(fetched)).Metadata.Version, nil
	}
	for _, address := range []string{oci, server.URL} {
		for asked, want := range map[string]string{"": "2.0.0+up1", "1.x": "v1.10.0", "1.9.0": "1.9.0", "1.10.0": "v1.10.0", "<2.0.0-0": "1.11.0-rc.1", "3.x": ""} {
			got, err := version(repo.ChartSource{URL: address, Version: asked})
			if got != want || want == "" && !errors.Is(err, repo.ErrNotFound) {
				t.Errorf("%s %q: got %q (%v), want %q", address, asked, got, err, want)
			}
		}
	}
	for want, source := range map[string]repo.ChartSource{
		"1.9.0":       {URL: oci, Pin: digests["1.9.0"], Version: "2.x"},
		"v1.10.0":     {URL: oci, Pin: "v1.10.0"},
		"1.11.0-rc.1": {URL: oci, Version: ">=0.0.0-0", TagFilter: "-rc"},
		"":            {URL: oci, Pin: "7.0.0"},
	} {
		if got, err := version(source); got != want || want == "" && !errors.Is(err, repo.ErrNotFound) {
			t.Errorf("%+v: got %q (%v), want %q", source, got, err, want)
		}
	}

	refusing.Store(true)
	for _, address := range []string{oci, server.URL} {
		if _, err := version(repo.ChartSource{URL: address}); err == nil || errors.Is(err, repo.ErrNotFound) || errors.As(err, &config.UsageError{}) {
			t.Errorf("a refusal by %s was taken for the user's fault: %v", address, err)
		}
	}
}
