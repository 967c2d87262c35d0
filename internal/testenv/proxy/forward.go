package proxy

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/source/fetch"
)

// Fetch is where a request goes.
type Fetch struct {
	URL   *url.URL
	Login fetch.Login
	// Subject is a text that the client will put in its error message, by which Failure finds the cause.
	Subject string
	// Modify may change the answer.
	Modify func(*http.Response) error
	// challenge asks the client for a login of its own when the user's are refused.
	challenge bool
}

// Forward answers a request from outside the cluster.
func (p *Proxy) Forward(w http.ResponseWriter, r *http.Request, to Fetch) {
	forwarder := httputil.ReverseProxy{
		Transport: p.Fetcher, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL, r.Out.Host = to.URL, ""
			// An upgraded connection could carry anything.
			for _, header := range []string{PullHeader, "Connection", "Upgrade"} {
				r.Out.Header.Del(header)
			}
		},
		ModifyResponse: func(response *http.Response) error {
			if status := response.StatusCode; status == http.StatusTooManyRequests || status >= http.StatusInternalServerError {
				p.failures.Store(to.Subject, &fetch.Error{Host: to.URL.Host, Reason: fmt.Sprintf("it answered with status %d %s", status, http.StatusText(status))})
			} else {
				p.failures.Delete(to.Subject)
			}
			// A session would be as good as the login that began it.
			response.Header.Del("Set-Cookie")
			if to.Modify == nil {
				return nil
			}
			return to.Modify(response)
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if errors.Is(err, fetch.ErrNotFetching) {
				err = &fetch.Error{Host: to.URL.Host, Reason: err.Error(), Refused: true}
			}
			if r.Context().Err() == nil {
				p.Fail(w, to, err)
			}
		},
	}
	forwarder.ServeHTTP(w, r.WithContext(fetch.WithLogin(r.Context(), to.Login)))
}

// Fail answers with an error, and keeps it for Failure, since most clients drop the text of an answer.
func (p *Proxy) Fail(w http.ResponseWriter, to Fetch, err error) {
	p.failures.Store(to.Subject, err)
	status := http.StatusFailedDependency // Clients would take a 5xx as a reason to wait and try again.
	if failed := (*fetch.Error)(nil); errors.As(err, &failed) {
		switch {
		case failed.Refused && to.challenge:
			w.Header().Set("WWW-Authenticate", `Basic realm="bringup"`)
			status = http.StatusUnauthorized
		case failed.Refused:
			status = http.StatusForbidden
		}
	}
	http.Error(w, err.Error(), status)
}

// Failure returns why the fetch that a message speaks of has last failed, or nil.
func (p *Proxy) Failure(message string) (failure error) {
	longest := ""
	p.failures.Range(func(key, err any) bool {
		if subject := key.(string); len(subject) > len(longest) && strings.Contains(message, subject) {
			longest, failure = subject, err.(error)
		}
		return true
	})
	return failure
}

// Explain puts the cause of a failed fetch in front of its client's message, unless that has it already.
func (p *Proxy) Explain(message string) string {
	if failure := p.Failure(message); failure != nil && !strings.Contains(message, failure.Error()) {
		return failure.Error() + "\n" + message
	}
	return message
}

// gitService takes Git's requests by plain HTTP, as /SCHEME/HOST/PATH, so that Git needs neither the authority nor a key.
const gitService = "git"

func (p *Proxy) serveGit(w http.ResponseWriter, r *http.Request) {
	scheme, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "/")
	if scheme == "scp" {
		host, path, _ := strings.Cut(rest, ":")
		scheme, rest = "ssh", host+"/"+strings.TrimPrefix(path, "/")
	}
	address, err := url.Parse(scheme + "://" + rest)
	if err != nil || !slices.Contains([]string{"https", "ssh"}, scheme) {
		http.NotFound(w, r)
		return
	}
	address.RawQuery = r.URL.RawQuery
	to := Fetch{URL: address, Subject: address.Host + strings.TrimSuffix(strings.TrimSuffix(address.Path, "/info/refs"), "/git-upload-pack")}
	if scheme == "https" && address.User != nil {
		to.Login.Username = address.User.Username()
		to.Login.Password, _ = address.User.Password()
		address.User = nil
	}
	p.Forward(w, r, to)
}
