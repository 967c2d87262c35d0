package proxy_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/source/cache"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/source/fetch/fetchtest"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
)

func TestALayerIsDownloadedOnceAndATagIsAlwaysAskedFor(t *testing.T) {
	var downloads, questions atomic.Int32
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.Split(r.URL.Path, "/")[2]
		if _, _, loggedIn := r.BasicAuth(); !loggedIn && (name == "private" || name == "") {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else if strings.Contains(r.URL.Path, "/manifests/") {
			questions.Add(1)
		} else if r.Method == http.MethodGet {
			downloads.Add(1)
			_, _ = io.WriteString(w, name)
		}
	}))
	defer registry.Close()
	logins := t.TempDir()
	t.Setenv("DOCKER_CONFIG", logins)
	must(t, os.WriteFile(filepath.Join(logins, "config.json"),
		[]byte(`{"auths": {"`+registry.Listener.Addr().String()+`": {"username": "user", "password": "`+fetchtest.Password+`"}}}`), 0o600))
	way, err := proxy.New(t.Context(), fetch.New(t.TempDir(), config.Mirrors{Registries: map[string]string{"*": registry.URL}}))
	must(t, err)
	must(t, way.ListenOnLoopback())
	way.Layers = cache.New(t.TempDir(), 1<<20)
	pull := func(method, path string) string {
		_, _, body := ask(t, way, "", method, "http://"+way.Address()+"/v2/"+path+"?ns=registry.example", proxy.PullHeader, way.PullToken())
		return body
	}
	// The last has another digest than its content.
	for _, c := range []struct {
		name, content string
		downloads     int32
	}{{"public", "public", 1}, {"private", "private", 1}, {"damaged", "whole", 2}} {
		downloads.Store(0)
		questions.Store(0)
		for range 2 {
			pull(http.MethodHead, c.name+"/manifests/v1")
			if got := pull(http.MethodGet, c.name+"/blobs/"+cache.Digest([]byte(c.content))); got != c.name {
				t.Errorf("%s: got %q", c.name, got)
			}
		}
		if downloads.Load() != c.downloads || questions.Load() != 2 {
			t.Errorf("%s: %d downloads, %d questions", c.name, downloads.Load(), questions.Load())
		}
	}
	parts := map[int64]cache.Part{}
	for _, entry := range way.Layers.Entries() {
		parts[entry.Size] = entry.Part
	}
	if parts[int64(len("public"))] != cache.Images || parts[int64(len("private"))] != cache.PrivateImages {
		t.Errorf("by size, the entries are in %v", parts)
	}
}
