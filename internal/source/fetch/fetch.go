// Package fetch gets images, charts and sources as the user's own tools would: from their mirrors, with their logins,
// through their proxy, and trusting their authorities. It only reads, and it knows no cluster.
package fetch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

// Fetcher is an http.RoundTripper for registries, Git servers and files. Ask it by the public name, with no login:
// it chooses the mirror, logs in and follows redirects. It also answers Git's HTTP requests for an ssh:// URL.
type Fetcher struct {
	dir     string
	mirrors config.Mirrors
	// environment and proxy are as they were at the start, since a provider may hide them from the programs that it runs.
	environment []string
	proxy       func(*url.URL) (*url.URL, error)

	transports memo[route, *http.Transport]
	registries memo[registrySession, http.RoundTripper]
	logins     memo[string, []credential]
	remotes    memo[string, gitRemote]
	public     memo[string, bool]
	// refusals spares an account from being locked by retries with one wrong password.
	refusals memo[attempt, error]
}

// New makes a fetcher. Git's settings are those that apply in dir.
func New(dir string, mirrors config.Mirrors) *Fetcher {
	proxies := httpproxy.FromEnvironment()
	for _, proxy := range []string{proxies.HTTPProxy, proxies.HTTPSProxy} {
		if address, err := url.Parse(proxy); err == nil {
			password, _ := address.User.Password()
			redact.Add(password)
		}
	}
	return &Fetcher{dir: dir, mirrors: mirrors, environment: os.Environ(), proxy: proxies.ProxyFunc()}
}

// Error is a fetch that failed for a reason outside the repository: a login, a certificate or the network.
type Error struct {
	Host, Reason string
	// Refused is set when the host wants another login.
	Refused bool
}

func (e *Error) Error() string { return "bringup cannot fetch from " + e.Host + ": " + e.Reason }

// ErrNotFetching is the answer to a request that could change something.
var ErrNotFetching = errors.New("only the fetching of images, charts and sources leaves a test cluster")

// maxRequest bounds what Git may send, which is a list of commits.
const maxRequest = 8 << 20

// RoundTrip fetches. A server's own answer, such as 404 or 429, is returned as a response; a refused login is an *Error.
func (f *Fetcher) RoundTrip(asked *http.Request) (*http.Response, error) {
	request, err := replayable(asked)
	if err != nil {
		return nil, err
	}
	var response *http.Response
	switch repository, isGit := gitRepository(request); {
	case isGit:
		response, err = f.fromGit(request, repository)
	case request.Method != http.MethodGet && request.Method != http.MethodHead:
		return nil, ErrNotFetching
	case request.URL.Path == "/v2/" || request.URL.Path == "/v2":
		// Clients ask this to learn how to log in, which they need not.
		response = answer(http.StatusOK, "application/json", "{}")
	case registryPath.MatchString(request.URL.Path):
		response, err = f.fromRegistry(request)
	default:
		response, err = f.fromFiles(request)
	}
	if response != nil {
		response.Request = asked
	}
	return response, err
}

// replayable copies a request so that it can be sent once for each login.
func replayable(asked *http.Request) (*http.Request, error) {
	var body []byte
	if asked.Body != nil {
		defer asked.Body.Close()
		var err error
		if body, err = io.ReadAll(io.LimitReader(asked.Body, maxRequest)); err != nil {
			return nil, err
		}
	}
	// A server would resolve these, and so let a login reach a path that it is not meant for.
	if slices.Contains(strings.Split(asked.URL.Path, "/"), "..") {
		return nil, ErrNotFetching
	}
	request, err := http.NewRequestWithContext(asked.Context(), asked.Method, asked.URL.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header = asked.Header.Clone()
	if request.Header == nil {
		request.Header = http.Header{}
	}
	if request.Method == http.MethodPost {
		request.ContentLength = int64(len(body))
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	}
	return request, nil
}

// to copies a replayable request for an address.
func to(request *http.Request, address *url.URL) *http.Request {
	copied := request.Clone(request.Context())
	copied.URL, copied.Host = new(*address), ""
	if request.GetBody != nil {
		copied.Body, _ = request.GetBody() // It reads from memory.
	}
	return copied
}

func answer(status int, mediaType, body string) *http.Response {
	return &http.Response{
		Status: fmt.Sprintf("%d %s", status, http.StatusText(status)), StatusCode: status, ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{"Content-Type": {mediaType}}, ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body)),
	}
}
