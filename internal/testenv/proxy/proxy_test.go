package proxy_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/source/fetch/fetchtest"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
)

const index = "https://" + fetchtest.Host + "/charts/index.yaml"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, password string) (*proxy.Proxy, *fetchtest.Company) {
	t.Helper()
	company := fetchtest.Start(t)
	company.AddChart("charts")
	for _, variable := range company.Environment(fetchtest.Everywhere(password)) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	way, err := proxy.New(t.Context(), fetch.New(t.TempDir(), config.Mirrors{}))
	must(t, err)
	must(t, way.ListenOnLoopback())
	return way, company
}

// ask makes a request through a proxy, or straight to its address if that is empty. The headers alternate names and values.
func ask(t *testing.T, way *proxy.Proxy, through, method, address string, headers ...string) (status int, header http.Header, body string) {
	t.Helper()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(way.CA())
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	if through != "" {
		parsed, err := url.Parse(through)
		must(t, err)
		transport.Proxy = http.ProxyURL(parsed)
	}
	request, err := http.NewRequestWithContext(t.Context(), method, address, nil)
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err.Error()
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, response.Header, string(data)
}

func TestOnlyFluxGetsOutAndOnlyToFetch(t *testing.T) {
	way, company := start(t, fetchtest.Password)
	for _, stranger := range []string{"http://" + way.Address(), "http://flux:" + way.PullToken() + "@" + way.Address()} {
		if _, _, said := ask(t, way, stranger, http.MethodGet, index); !strings.Contains(said, "Proxy Authentication Required") {
			t.Errorf("without the token: %s", said)
		}
	}
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodDelete} {
		if status, _, _ := ask(t, way, way.URL(), method, index); status != http.StatusForbidden {
			t.Errorf("%s: status %d", method, status)
		}
	}
	if seen := company.Requests(); len(seen) > 0 {
		t.Errorf("these got out: %q", seen)
	}
	status, header, body := ask(t, way, way.URL(), http.MethodGet, index)
	if status != http.StatusOK || !strings.Contains(body, "app-1.0.0.tgz") || header.Get("Set-Cookie") != "" {
		t.Errorf("Flux got %d %v %s", status, header, body)
	}
}

func TestTheNodesTokenOpensOnlyPulls(t *testing.T) {
	way, _ := start(t, fetchtest.Password)
	for _, c := range []struct {
		path, token string
		want        int
	}{
		{"/v2/charts/app/manifests/1.0.0", way.PullToken(), http.StatusOK},
		{"/v2/charts/app/manifests/9.9.9", way.PullToken(), http.StatusNotFound},
		{"/v2/charts/app/manifests/1.0.0", "", http.StatusProxyAuthRequired},
		{"/charts/index.yaml", way.PullToken(), http.StatusForbidden},
	} {
		if status, _, _ := ask(t, way, "", http.MethodGet, "http://"+way.Address()+c.path+"?ns="+fetchtest.Host, proxy.PullHeader, c.token); status != c.want {
			t.Errorf("%s: status %d, want %d", c.path, status, c.want)
		}
	}
}

func TestARefusedPullIsExplainedUntilAPullSecretOpensIt(t *testing.T) {
	way, _ := start(t, "a-stale-password")
	pull := "http://" + way.Address() + "/v2/charts/app/manifests/1.0.0?ns=" + fetchtest.Host
	const said = `failed to resolve reference "` + fetchtest.Host + `/charts/app:1.0.0"`
	if status, header, _ := ask(t, way, "", http.MethodHead, pull, proxy.PullHeader, way.PullToken()); status != http.StatusUnauthorized || header.Get("WWW-Authenticate") == "" {
		t.Errorf("status %d, %v", status, header)
	}
	if explained := way.Explain(said); !strings.Contains(explained, fetchtest.Host+": it refused the login") {
		t.Error(explained)
	}
	if other := strings.Replace(said, "1.0.0", "9.9.9", 1); way.Explain(other) != other {
		t.Error(way.Explain(other))
	}
	status, _, _ := ask(t, way, "", http.MethodHead, pull, proxy.PullHeader, way.PullToken(), "Authorization", "Basic "+fetchtest.Basic(fetchtest.Password))
	if status != http.StatusOK || way.Explain(said) != said {
		t.Errorf("with a pull secret: status %d, %s", status, way.Explain(said))
	}
}

func TestAnOutageIsExplained(t *testing.T) {
	way, company := start(t, fetchtest.Password)
	company.Registry = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) })
	const address = "https://" + fetchtest.Host + "/v2/app/manifests/1"
	if status, _, _ := ask(t, way, way.URL(), http.MethodGet, address); status != http.StatusTooManyRequests || !strings.Contains(way.Explain(address), "status 429") {
		t.Errorf("status %d, %s", status, way.Explain(address))
	}
}

func TestTLSToTheProxyItselfReachesOnlyTheDirectHandler(t *testing.T) {
	way, _ := start(t, fetchtest.Password)
	way.HandleDirect(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "direct") }))
	if _, _, body := ask(t, way, "", http.MethodPost, "https://"+way.Address()+"/hook"); body != "direct" {
		t.Error(body)
	}
}
