// Package fetchtest plays a company's network: one server with a password and its own CA, which only a proxy can reach.
package fetchtest

import (
	"crypto/tls"
	"encoding/base64"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	certutil "k8s.io/client-go/util/cert"
)

// The server's name, which no resolver knows, and the logins.
const (
	Host          = "mirror.corp.test"
	User          = "ada"
	Password      = "the-users-own-password"
	ProxyPassword = "the-proxys-own-password"

	// token is what the registry gives for the password.
	token = "the-registrys-bearer-token"
)

// Company is a server, and the proxy that leads to it.
type Company struct {
	// Registry answers below /v2/, once the login has been checked. It may be replaced before the first request.
	Registry http.Handler
	// Files is the folder that is served, and Repositories holds those that Git serves below /git/.
	Files, Repositories string
	// CAFile holds the server's authority. Proxy is a URL with a login.
	CAFile, Proxy string

	t        *testing.T
	mu       sync.Mutex
	requests []string
}

// Start runs both on loopback until the test ends.
func Start(t *testing.T) *Company {
	t.Helper()
	quiet := log.New(io.Discard, "", 0)
	c := &Company{
		t: t, Registry: registry.New(registry.Logger(quiet)), Files: t.TempDir(), Repositories: t.TempDir(), CAFile: filepath.Join(t.TempDir(), "ca.crt"),
	}
	chain, key, err := certutil.GenerateSelfSignedCertKey(Host, nil, nil)
	must(t, err)
	certificate, err := tls.X509KeyPair(chain, key)
	must(t, err)
	must(t, os.WriteFile(c.CAFile, chain, 0o600))
	server := httptest.NewUnstartedServer(http.HandlerFunc(c.serve))
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, quiet
	server.StartTLS()
	t.Cleanup(server.Close)
	proxy := httptest.NewServer(proxyTo(server.Listener.Addr().String()))
	t.Cleanup(proxy.Close)
	c.Proxy = "http://" + User + ":" + ProxyPassword + "@" + proxy.Listener.Addr().String()
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Basic is a login as a header or Docker's settings have it.
func Basic(password string) string {
	return base64.StdEncoding.EncodeToString([]byte(User + ":" + password))
}

// Secrets are what must never be seen in a cluster or a report.
func Secrets() []string {
	return []string{Password, ProxyPassword, token, Basic(Password), Basic(ProxyPassword)}
}

// proxyTo leads to the company's server, and nowhere else.
func proxyTo(server string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic "+Basic(ProxyPassword) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		if r.Method != http.MethodConnect || r.Host != Host+":443" {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		far, err := net.Dial("tcp", server)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(far, near)
			_ = far.Close()
		}()
		_, _ = io.Copy(near, far)
	}
}

// Requests lists what has reached the server, as "METHOD PATH AUTHORIZATION".
func (c *Company) Requests() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append([]string{}, c.requests...)
}

func (c *Company) serve(w http.ResponseWriter, r *http.Request) {
	given := r.Header.Get("Authorization")
	c.mu.Lock()
	c.requests = append(c.requests, r.Method+" "+r.URL.Path+" "+given)
	c.mu.Unlock()
	switch isRegistry := strings.HasPrefix(r.URL.Path, "/v2/"); {
	case isRegistry && given != "Bearer "+token:
		w.Header().Set("WWW-Authenticate", `Bearer realm="https://`+Host+`/token",service="registry"`)
		w.WriteHeader(http.StatusUnauthorized)
	case isRegistry:
		c.Registry.ServeHTTP(w, r)
	case given != "Basic "+Basic(Password):
		w.Header().Set("WWW-Authenticate", `Basic realm="company"`)
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/token":
		_, _ = io.WriteString(w, `{"token": "`+token+`"}`)
	case strings.HasPrefix(r.URL.Path, "/git/"):
		git, _ := exec.LookPath("git") // Without it, the handler answers 500.
		backend := cgi.Handler{
			Path: git, Args: []string{"http-backend"}, Root: "/git", Stderr: io.Discard,
			Env: []string{"GIT_PROJECT_ROOT=" + c.Repositories, "GIT_HTTP_EXPORT_ALL=1"},
		}
		backend.ServeHTTP(w, r)
	default:
		http.SetCookie(w, &http.Cookie{Name: "session", Value: token})
		http.FileServer(http.Dir(c.Files)).ServeHTTP(w, r)
	}
}
