package programs

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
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

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/source/cache"
	"github.com/bringup-dev/bringup/internal/source/fetch"
)

func TestAPatchThatDoesNotFitExactlyOnceFails(t *testing.T) {
	for text, fits := range map[string]bool{"a b": true, "b": false, "a a": false} {
		dir := t.TempDir()
		_ = os.WriteFile(filepath.Join(dir, "file"), []byte(text), 0o600)
		err := patch{"file", "a", "c"}.apply(dir)
		if got, _ := os.ReadFile(filepath.Join(dir, "file")); (err == nil) != fits || fits && string(got) != "c b" {
			t.Errorf("%q became %q: %v", text, got, err)
		}
	}
}

func TestOnlyATagComesFromTheRepository(t *testing.T) {
	if program, err := Published("helm-controller", "v1.3.0"); err != nil || program.Image != "ghcr.io/fluxcd/helm-controller:v1.3.0" {
		t.Errorf("got %v, %v", program, err)
	}
	if program, err := Published("helm-controller", "../../other:v1"); err == nil {
		t.Errorf("got %v", program)
	}
}

func layerWith(content string) []byte {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	_ = archive.WriteHeader(&tar.Header{Name: "./usr/local/bin/helm-controller", Size: int64(len(content))})
	_, _ = io.WriteString(archive, content)
	_ = archive.Close()
	return data.Bytes()
}

func TestAProgramComesFromTheTopLayerOnceAndOnlyWithItsDigest(t *testing.T) {
	t.Setenv(cache.DirVariable, t.TempDir())
	var tampering, away atomic.Bool
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case away.Load():
			t.Errorf("it asked for %s", r.URL)
		case tampering.Load() && strings.Contains(r.URL.Path, "/blobs/"):
			_, _ = w.Write(layerWith("bad"))
		default:
			images.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	image, _ := mutate.AppendLayers(empty.Image, static.NewLayer(layerWith("old"), types.OCIUncompressedLayer), static.NewLayer(layerWith("new"), types.OCIUncompressedLayer))
	tag, _ := name.NewTag(server.Listener.Addr().String() + "/fluxcd/helm-controller:v1.3.0")
	if err := remote.Write(tag, image); err != nil {
		t.Fatal(err)
	}
	via := fetch.New(t.TempDir(), config.Mirrors{Registries: map[string]string{"*": server.URL}})
	program, _ := Published("helm-controller", "v1.3.0")

	tampering.Store(true)
	if _, err := program.Pull(t.Context(), via); err == nil || !strings.Contains(err.Error(), "checksum") || program.Cached(via) {
		t.Errorf("with another layer than the manifest names: %v", err)
	}
	tampering.Store(false)
	for range 2 {
		path, err := program.Pull(t.Context(), via)
		if got, _ := os.ReadFile(path); err != nil || string(got) != "new" {
			t.Errorf("got %q, %v", got, err)
		}
		away.Store(true)
	}
	if program.Cached(fetch.New(t.TempDir(), config.Mirrors{})) {
		t.Error("a mirror's program stands for the published one")
	}
}
