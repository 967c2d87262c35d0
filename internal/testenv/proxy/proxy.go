// Package proxy is a test cluster's only way out: an HTTP proxy in bringup, which serves nothing but fetching, and
// nobody but Flux and the container runtime. The user's logins are added on this side, and never enter the cluster.
package proxy

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bringup-dev/bringup/internal/source/cache"

	"github.com/bringup-dev/bringup/internal/report/redact"
	"github.com/bringup-dev/bringup/internal/source/fetch"
)

// Domain ends the names of what bringup itself serves. No resolver knows them, so only the proxy's clients get there.
const Domain = ".bringup.invalid"

// Proxy serves the connections that it is handed.
type Proxy struct {
	// Fetcher does the fetching.
	Fetcher *fetch.Fetcher
	// Layers keeps what the nodes pull. It may be nil.
	Layers *cache.Cache

	lifetime context.Context
	// token lets Flux in. pullToken lies on the nodes, and opens only the pulling of images.
	token, pullToken string
	authority        *authority
	arrivals         *arrivals
	address          string
	services         sync.Map // name → http.Handler
	direct           atomic.Pointer[http.Handler]
	failures         sync.Map // subject → error
	downloads        sync.Map // digest → *sync.Mutex
}

// New makes a proxy that serves until the lifetime ends.
func New(lifetime context.Context, fetcher *fetch.Fetcher) (*Proxy, error) {
	authority, err := newAuthority()
	if err != nil {
		return nil, err
	}
	p := &Proxy{
		Fetcher: fetcher, lifetime: lifetime, token: rand.Text(), pullToken: rand.Text(), authority: authority,
		arrivals: &arrivals{lifetime: lifetime, conns: make(chan net.Conn)},
	}
	redact.Add(p.token)
	redact.Add(p.pullToken)
	p.Handle(gitService, http.HandlerFunc(p.serveGit))
	// An idle connection holds on to the processes that relay it.
	server := &http.Server{Handler: http.HandlerFunc(p.serve), ConnContext: withTunnel, IdleTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(p.arrivals) }() // It only ends with the lifetime.
	context.AfterFunc(lifetime, func() { _ = server.Close() })
	return p, nil
}

// Lifetime ends when the proxy does.
func (p *Proxy) Lifetime() context.Context { return p.lifetime }

// Address is the host and port at which the cluster reaches the proxy. It is empty until something leads there.
func (p *Proxy) Address() string { return p.address }

// SetAddress says where the connections that are handed to Accept have been dialled.
func (p *Proxy) SetAddress(address string) { p.address = address }

// Handle serves the host NAME.bringup.invalid, and those below it, to Flux.
func (p *Proxy) Handle(name string, handler http.Handler) { p.services.Store(name, handler) }

// HandleDirect serves whoever speaks TLS to the proxy's own address, with no token. It returns the authority to trust.
func (p *Proxy) HandleDirect(handler http.Handler) (caPEM []byte) {
	p.direct.Store(&handler)
	return p.authority.pem
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	switch through := tunnelOf(r.Context()); {
	case through != nil && through.host == "":
		p.serveDirect(w, r)
	case through != nil:
		r.URL.Scheme, r.URL.Host = "https", strings.TrimSuffix(through.host, ":443")
		p.serveFlux(w, r)
	case equal(r.Header.Get(PullHeader), p.pullToken):
		p.serveImage(w, r)
	case !equal(r.Header.Get("Proxy-Authorization"), "Basic "+base64.StdEncoding.EncodeToString([]byte(user+":"+p.token))):
		w.Header().Set("Proxy-Authenticate", `Basic realm="bringup"`)
		http.Error(w, "This proxy serves only Flux.", http.StatusProxyAuthRequired)
	case r.Method == http.MethodConnect:
		p.connect(w, r)
	default:
		p.serveFlux(w, r)
	}
}

func equal(given, wanted string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(wanted)) == 1
}

func (p *Proxy) serveDirect(w http.ResponseWriter, r *http.Request) {
	if handler := p.direct.Load(); handler != nil {
		(*handler).ServeHTTP(w, r)
	} else {
		http.NotFound(w, r)
	}
}

func (p *Proxy) serveFlux(w http.ResponseWriter, r *http.Request) {
	name, own := strings.CutSuffix(r.URL.Hostname(), Domain)
	if !own {
		p.Forward(w, r, Fetch{URL: r.URL, Subject: r.URL.Host + r.URL.Path})
	} else if handler, found := p.services.Load(name[strings.LastIndex(name, ".")+1:]); found {
		handler.(http.Handler).ServeHTTP(w, r)
	} else {
		http.NotFound(w, r)
	}
}
