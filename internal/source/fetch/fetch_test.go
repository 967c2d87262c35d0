package fetch_test

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/source/fetch/fetchtest"
)

const (
	server   = "https://" + fetchtest.Host
	manifest = server + "/v2/charts/app/manifests/1.0.0"
	index    = server + "/charts/index.yaml"
	refs     = "/git/app/info/refs?service=git-upload-pack"
	bySSH    = "ssh://git@" + fetchtest.Host + refs
	right    = fetchtest.Password
	wrong    = "a-stale-password"
)

func company(t *testing.T) *fetchtest.Company {
	t.Helper()
	c := fetchtest.Start(t)
	c.AddChart("charts")
	c.AddRepository("app", map[string]string{"file": "text"})
	return c
}

func fetcher(t *testing.T, mirrors config.Mirrors, environment ...string) *fetch.Fetcher {
	t.Helper()
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return fetch.New(t.TempDir(), mirrors)
}

func do(ctx context.Context, f *fetch.Fetcher, method, address string) (status int, body string, err error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return 0, "", err
	}
	response, err := f.RoundTrip(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, string(data), err
}

func wantStatus(t *testing.T, f *fetch.Fetcher, address string, want int) {
	t.Helper()
	if status, _, err := do(t.Context(), f, http.MethodGet, address); status != want {
		t.Errorf("%s: status %d (%v), want %d", address, status, err, want)
	}
}

func wantFailure(t *testing.T, f *fetch.Fetcher, address string, refused bool, says string) {
	t.Helper()
	status, _, err := do(t.Context(), f, http.MethodGet, address)
	var failed *fetch.Error
	if !errors.As(err, &failed) || failed.Host != fetchtest.Host || failed.Refused != refused || !strings.Contains(err.Error(), says) {
		t.Fatalf("%s: status %d, error %v; want one that says %q", address, status, err, says)
	}
	for _, secret := range append(fetchtest.Secrets(), wrong) {
		if strings.Contains(err.Error(), secret) {
			t.Errorf("the error holds a password: %v", err)
		}
	}
}

func TestEachStoreOfLoginsIsUsedAndAWrongOneIsNamed(t *testing.T) {
	c := company(t)
	for _, store := range []struct {
		name, address, says string
		with                func(password string) fetchtest.Logins
	}{
		{"docker login", manifest, "(Docker's)", func(p string) fetchtest.Logins { return fetchtest.Logins{Docker: p} }},
		{"a helper", manifest, "(Docker's)", func(p string) fetchtest.Logins { return fetchtest.Logins{DockerHelper: p} }},
		{"helm registry login", manifest, "(Helm's)", func(p string) fetchtest.Logins { return fetchtest.Logins{HelmRegistry: p} }},
		{"helm repo add", index, "(Helm's)", func(p string) fetchtest.Logins { return fetchtest.Logins{HelmRepository: p} }},
		{"docker login for charts", index, "(Docker's)", func(p string) fetchtest.Logins { return fetchtest.Logins{Docker: p} }},
		{"git credential", server + refs, "(Git's)", func(p string) fetchtest.Logins { return fetchtest.Logins{Git: p} }},
		{"netrc", server + refs, ".netrc", func(p string) fetchtest.Logins { return fetchtest.Logins{Netrc: p} }},
		{"ssh", bySSH, "Permission denied", func(p string) fetchtest.Logins { return fetchtest.Logins{SSH: p == right} }},
		{"https in place of ssh", bySSH, "Permission denied", func(p string) fetchtest.Logins { return fetchtest.Logins{Git: p} }},
	} {
		t.Run(store.name, func(t *testing.T) {
			wantStatus(t, fetcher(t, config.Mirrors{}, c.Environment(store.with(right))...), store.address, http.StatusOK)
			wantFailure(t, fetcher(t, config.Mirrors{}, c.Environment(store.with(wrong))...), store.address, true, store.says)
		})
	}
}

func TestARequestsOwnLoginComesAfterTheUsers(t *testing.T) {
	c := company(t)
	for _, address := range []string{manifest, index, server + refs} {
		for _, passwords := range [][2]string{{right, wrong}, {wrong, right}, {"", right}} {
			f := fetcher(t, config.Mirrors{}, c.Environment(fetchtest.Everywhere(passwords[0]))...)
			ctx := fetch.WithLogin(t.Context(), fetch.Login{Username: fetchtest.User, Password: passwords[1]})
			if status, _, err := do(ctx, f, http.MethodGet, address); status != http.StatusOK {
				t.Errorf("%s with %q: status %d, %v", address, passwords, status, err)
			}
		}
		wantFailure(t, fetcher(t, config.Mirrors{}, c.Environment(fetchtest.Logins{})...), address, true, "there is no login for it")
	}
}

func TestWhatIsMissingIsNoRefusal(t *testing.T) {
	f := fetcher(t, config.Mirrors{}, company(t).Environment(fetchtest.Everywhere(right))...)
	wantStatus(t, f, server+"/v2/charts/app/manifests/9.9.9", http.StatusNotFound)
	wantStatus(t, f, server+"/charts/app-9.9.9.tgz", http.StatusNotFound)
	// A Git server says the same of a repository that the login may not see.
	wantFailure(t, f, server+"/git/other/info/refs?service=git-upload-pack", true, "Check the name")
}

func TestAWrongPasswordIsSentOnce(t *testing.T) {
	c := company(t)
	f := fetcher(t, config.Mirrors{}, c.Environment(fetchtest.Logins{Docker: wrong})...)
	for range 3 {
		wantFailure(t, f, manifest, true, "docker login "+fetchtest.Host)
	}
	if sent := strings.Count(strings.Join(c.Requests(), "\n"), fetchtest.Basic(wrong)); sent != 1 {
		t.Errorf("it was sent %d times", sent)
	}
}

func TestTheAuthorityAndTheProxyAreTheUsers(t *testing.T) {
	c := company(t)
	environment := c.Environment(fetchtest.Everywhere(right))
	wrongProxy := "HTTPS_PROXY=" + strings.Replace(c.Proxy, fetchtest.ProxyPassword, wrong, 1)
	wantFailure(t, fetcher(t, config.Mirrors{}, append(environment, wrongProxy)...), manifest, false, "407")

	// Another company's authority does not vouch for this one.
	other := fetchtest.Start(t)
	f := fetcher(t, config.Mirrors{}, append(other.Environment(fetchtest.Everywhere(right)), "SSL_CERT_FILE="+c.CAFile)...)
	wantFailure(t, f, manifest, false, "SSL_CERT_FILE")

	// The repository's does, but not for the user's logins.
	authority, err := os.ReadFile(other.CAFile)
	if err != nil {
		t.Fatal(err)
	}
	for _, address := range []string{manifest, index, server + refs} {
		_, _, _ = do(fetch.WithLogin(t.Context(), fetch.Login{CA: string(authority)}), f, http.MethodGet, address)
	}
	if seen := strings.Join(other.Requests(), "\n"); !strings.Contains(seen, "/index.yaml") || strings.Contains(seen, fetchtest.Basic(right)) {
		t.Errorf("the server that only the repository trusts saw:\n%s", seen)
	}
}

func TestAMirrorGetsItsOwnLogin(t *testing.T) {
	c := company(t)
	c.AddChart("charts/public.test/stable")
	f := fetcher(t, config.Mirrors{
		Registries: map[string]string{"*": server + "/charts"},
		Charts:     map[string]string{"*": server + "/charts", "ssh://git@forge.test/": server + "/git/"},
	}, c.Environment(fetchtest.Everywhere(right))...)
	wantStatus(t, f, "https://registry.test/v2/app/manifests/1.0.0", http.StatusOK)
	wantStatus(t, f, "https://public.test/stable/index.yaml", http.StatusOK)
	wantStatus(t, f, "https://public.test/other/index.yaml", http.StatusNotFound)
	wantStatus(t, f, "ssh://git@forge.test/app/info/refs?service=git-upload-pack", http.StatusOK)
	// What is on the mirror already stays there.
	wantStatus(t, f, manifest, http.StatusOK)
}

func TestALoginOpensNothingButFetching(t *testing.T) {
	c := company(t)
	f := fetcher(t, config.Mirrors{}, c.Environment(fetchtest.Everywhere(right))...)
	for _, request := range [][2]string{
		{http.MethodPut, manifest}, {http.MethodDelete, manifest}, {http.MethodPost, server + "/git/app/git-receive-pack"},
		{http.MethodGet, server + "/charts/../index.yaml"},
	} {
		if _, _, err := do(t.Context(), f, request[0], request[1]); !errors.Is(err, fetch.ErrNotFetching) {
			t.Errorf("%s: %v", request, err)
		}
	}
	wantFailure(t, f, server+"/token", true, "no login")
	if seen := c.Requests(); !slices.Equal(seen, []string{"GET /token "}) {
		t.Errorf("the server saw %q", seen)
	}
}

func TestARedirectDoesNotCarryALoginAway(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "got:"+r.Header.Get("Authorization"))
	}))
	defer storage.Close()
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != right {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.Redirect(w, r, storage.URL+"/app.tgz", http.StatusFound)
	}))
	defer origin.Close()
	f := fetcher(t, config.Mirrors{}, fetchtest.Start(t).Environment(fetchtest.Logins{})...)
	ctx := fetch.WithLogin(t.Context(), fetch.Login{Username: fetchtest.User, Password: right})
	if _, body, err := do(ctx, f, http.MethodGet, origin.URL+"/app.tgz"); body != "got:" {
		t.Errorf("the answer is %q, %v", body, err)
	}
}

func TestARequestThatIsSignedAlreadyGoesAsItIs(t *testing.T) {
	c := company(t)
	f := fetcher(t, config.Mirrors{}, c.Environment(fetchtest.Everywhere(right))...)
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, index, nil)
	request.Header.Set("Authorization", "Signature abc")
	response, err := f.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if seen := c.Requests(); response.StatusCode != http.StatusUnauthorized || !slices.Equal(seen, []string{"GET /charts/index.yaml Signature abc"}) {
		t.Errorf("%s, after %q", response.Status, seen)
	}
}

func TestAnUntrustedRegistryOnAPrivateAddressSaysSo(t *testing.T) {
	registry := httptest.NewUnstartedServer(http.NotFoundHandler())
	registry.Config.ErrorLog = log.New(io.Discard, "", 0)
	registry.StartTLS()
	defer registry.Close()
	f := fetcher(t, config.Mirrors{}, fetchtest.Start(t).Environment(fetchtest.Logins{})...)
	if status, _, err := do(t.Context(), f, http.MethodGet, registry.URL+"/v2/app/manifests/1"); err == nil || !strings.Contains(err.Error(), "SSL_CERT_FILE") {
		t.Errorf("status %d, %v", status, err)
	}
}

func TestGitLogsInWhenItIsSentToALoginPageAndFollowsARename(t *testing.T) {
	forge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != right:
			http.Redirect(w, r, "/sign-in", http.StatusFound)
		case strings.HasPrefix(r.URL.Path, "/old/"):
			http.Redirect(w, r, "/new/git-upload-pack", http.StatusMovedPermanently)
		default:
			_, _ = io.WriteString(w, r.Method+" "+r.URL.Path)
		}
	}))
	defer forge.Close()
	f := fetcher(t, config.Mirrors{}, fetchtest.Start(t).Environment(fetchtest.Logins{})...)
	ctx := fetch.WithLogin(t.Context(), fetch.Login{Username: fetchtest.User, Password: right})
	if _, body, err := do(ctx, f, http.MethodPost, forge.URL+"/old/git-upload-pack"); body != "POST /new/git-upload-pack" {
		t.Errorf("the answer is %q, %v", body, err)
	}
}
