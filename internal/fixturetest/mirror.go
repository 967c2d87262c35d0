package fixturetest

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	helmregistry "helm.sh/helm/v4/pkg/registry"
	helmrepo "helm.sh/helm/v4/pkg/repo/v1"
)

// Mirror stands for every registry, and for the Helm repository https://charts.example/stable.
type Mirror struct {
	t *testing.T
	// URL is for --mirror and --chart-mirror.
	URL    string
	stable string
}

// NewMirror serves nothing yet, on loopback, until the test ends.
func NewMirror(t *testing.T) *Mirror {
	t.Helper()
	m := &Mirror{t: t, stable: t.TempDir()}
	routes := http.NewServeMux()
	routes.Handle("/v2/", registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	routes.Handle("/charts.example/stable/", http.StripPrefix("/charts.example/stable", http.FileServer(http.Dir(m.stable))))
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// AddChart packs a folder, and serves it in the Helm repository and as oci://HOST/charts/NAME.
func (m *Mirror) AddChart(dir string) {
	m.t.Helper()
	chart, err := loader.LoadDir(dir)
	m.must(err)
	file, err := chartutil.Save(chart, m.stable)
	m.must(err)
	index, err := helmrepo.IndexDirectory(m.stable, "")
	m.must(err)
	m.must(index.WriteFile(filepath.Join(m.stable, "index.yaml"), 0o644))
	packed, err := os.ReadFile(file)
	m.must(err)
	tag := strings.ReplaceAll(chart.Metadata.Version, "+", "_")
	m.AddArtifact("charts/"+chart.Name()+":"+tag, helmregistry.ConfigMediaType, helmregistry.ChartLayerMediaType, packed)
}

// AddArtifact serves one layer as PATH:TAG.
func (m *Mirror) AddArtifact(reference string, configType, layerType types.MediaType, layer []byte) {
	m.t.Helper()
	artifact := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), configType)
	artifact, err := mutate.AppendLayers(artifact, static.NewLayer(layer, layerType))
	m.must(err)
	tag, err := name.NewTag(strings.TrimPrefix(m.URL, "http://") + "/" + reference)
	m.must(err)
	m.must(remote.Write(tag, artifact))
}

func (m *Mirror) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}
