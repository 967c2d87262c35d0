package proxy

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/bringup-dev/bringup/internal/source/cache"
	"github.com/bringup-dev/bringup/internal/source/fetch"
)

// PullHeader carries PullToken in the requests of a container runtime.
const PullHeader = "X-Bringup-Pull"

// PullToken lets a container runtime use the proxy as the mirror of every registry.
func (p *Proxy) PullToken() string { return p.pullToken }

func (p *Proxy) serveImage(w http.ResponseWriter, r *http.Request) {
	// containerd names the registry in this parameter.
	query := r.URL.Query()
	registry := query.Get("ns")
	query.Del("ns")
	repository, object, isPull := fetch.Pulled(r.URL.Path)
	if !isPull || registry == "" || r.Method != http.MethodGet && r.Method != http.MethodHead {
		http.Error(w, "This address only serves images.", http.StatusForbidden)
		return
	}
	address := &url.URL{Scheme: "https", Host: registry, Path: r.URL.Path, RawQuery: query.Encode()}
	if host := address.Hostname(); (host == "localhost" || host == "127.0.0.1" || fetch.InCluster(host)) && p.Fetcher.RegistryMirror(registry) == nil {
		// That is the node's own address, or a Service.
		address.Scheme = "http"
		http.Redirect(w, r, address.String(), http.StatusTemporaryRedirect)
		return
	}
	// A pod's own pull secret arrives after a challenge.
	username, password, _ := r.BasicAuth()
	subject := registry + "/" + repository
	if _, tag, _ := strings.Cut(object, "/"); !strings.Contains(tag, ":") {
		subject += ":" + tag
	}
	to := Fetch{URL: address, Login: fetch.Login{Username: username, Password: password}, Subject: subject, challenge: true}
	// A runtime first asks with HEAD whether an image exists, and that always reaches the registry.
	if digest := path.Base(object); r.Method == http.MethodGet && strings.HasPrefix(digest, "sha256:") && !strings.HasPrefix(object, "referrers/") {
		p.serveBlob(w, r, to, digest)
	} else {
		p.Forward(w, r, to)
	}
}

// serveBlob answers with a layer or a manifest from the cache, or else fetches and keeps it.
func (p *Proxy) serveBlob(w http.ResponseWriter, r *http.Request, to Fetch, digest string) {
	// Nodes that want the same one at once share its download.
	turn, _ := p.downloads.LoadOrStore(digest, new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	done := sync.OnceFunc(turn.(*sync.Mutex).Unlock)
	defer done()
	if file := p.Layers.Blob(digest); file != nil {
		defer file.Close()
		done()
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(w, r, "", time.Time{}, file)
		return
	}
	r.Header.Set("Accept-Encoding", "identity")
	to.Modify = func(response *http.Response) error {
		response.Body = p.Layers.KeepBlob(digest, response.Body, func() cache.Part {
			if p.Fetcher.Public(p.lifetime, to.URL) {
				return cache.Images
			}
			return cache.PrivateImages
		})
		return nil
	}
	p.Forward(w, r, to)
}
