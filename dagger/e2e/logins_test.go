package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"dagger.io/dagger"
)

const privateSources = `
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: registry, namespace: flux-system}
spec: {interval: 1h, url: "oci://HOST/manifests", ref: {tag: v1}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: forge, namespace: flux-system}
spec: {interval: 1h, url: "https://HOST/manifests.git", ref: {branch: main}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: registry, namespace: flux-system}
spec: {interval: 1h, prune: true, sourceRef: {kind: OCIRepository, name: registry}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: forge, namespace: flux-system}
spec: {interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: forge}}
`

func selfSigned(t *testing.T, host string) (certificate tls.Certificate, authority string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{host}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestLoginsReachTheirServerAndNoLog(t *testing.T) {
	var got sync.Map
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, given := r.BasicAuth(); given {
			got.Store(password, true)
			http.NotFound(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="private"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()

	repository := string(newFleet(t))
	s := connect(t, repository)
	port := server.Listener.Addr().(*net.TCPAddr).Port
	tunnel, err := s.Host().Service([]dagger.PortForward{{Frontend: port, Backend: port}}, dagger.HostServiceOpts{Host: "127.0.0.1"}).Start(t.Context())
	must(t, err)
	host, err := tunnel.Hostname(t.Context())
	must(t, err)
	certificate, authority := selfSigned(t, host)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	address := fmt.Sprintf("%s:%d", host, port)
	must(t, os.WriteFile(filepath.Join(repository, "clusters", "blue", "private.yaml"), []byte(strings.ReplaceAll(privateSources, "HOST", address)), 0o644))

	// The lab's image names a mirror, which would answer in the registry's place.
	direct := function(s.module(), "withVariable", args{"name": "BRINGUP_MIRROR", "value": ""})
	_, err = s.text(function(direct, "check", nil))
	wantError(t, err, "certificate")

	passwords := map[string]string{"the registry": rand.Text(), "Git": rand.Text()}
	auth := base64.StdEncoding.EncodeToString([]byte("user:" + passwords["the registry"]))
	module := function(direct, "withLogins", args{
		"dockerConfig": s.SetSecret("docker", fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, address, auth)),
		"netrc":        s.SetSecret("netrc", "machine "+host+" login user password "+passwords["Git"]),
		"ca":           s.SetSecret("ca", authority),
	})
	_, err = s.text(function(module, "check", nil))
	wantError(t, err, "private.yaml")
	must(t, s.Close())
	printed := s.log.String() + err.Error()
	for place, password := range passwords {
		if _, arrived := got.Load(password); !arrived {
			t.Errorf("%s did not get its login: %v", place, err)
		}
		if strings.Contains(printed, password) || strings.Contains(printed, auth) {
			t.Errorf("the login for %s was printed", place)
		}
	}
}
