package fetch

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// registryPath matches what a pull asks for, and nothing else that a registry's login would open, such as its tokens.
var registryPath = regexp.MustCompile(`^/v2/([a-z0-9][a-z0-9._/-]*)/((?:manifests|blobs|referrers)/[\w.:+=-]+|tags/list)$`)

// Pulled splits the path of a pull into the repository and what is asked of it, such as manifests/TAG.
func Pulled(path string) (repository, object string, isPull bool) {
	parts := registryPath.FindStringSubmatch(path)
	if parts == nil {
		return "", "", false
	}
	return parts[1], parts[2], true
}

type registrySession struct {
	repository string
	credential
}

func (f *Fetcher) fromRegistry(request *http.Request) (*http.Response, error) {
	asked, object, _ := Pulled(request.URL.Path)
	own := ownLogin(request.Context())
	declared := "oci://" + request.URL.Host + "/" + asked
	location := request.URL.Scheme + "://" + request.URL.Host + "/" + asked
	if mirrored := f.Mirrored(Helm, declared); mirrored != declared {
		location, own = mirrored, Login{}
	}
	scheme, rest, _ := strings.Cut(location, "://")
	host, path, _ := strings.Cut(rest, "/")
	options := []name.Option{name.WeakValidation}
	if scheme == "http" {
		options = append(options, name.Insecure)
	}
	registry, err := name.NewRegistry(host, options...)
	if err != nil {
		return nil, err
	}
	repository := registry.Repo(path)
	address := &url.URL{
		Scheme: registry.Scheme(), Host: registry.RegistryStr(), RawQuery: request.URL.RawQuery,
		Path: "/v2/" + repository.RepositoryStr() + "/" + object,
	}
	request.Header.Del("Authorization")
	response, err := f.try(attempts{
		address: address, fix: "log in with: docker login " + host,
		// A login comes first, since it raises the rate limit. A stale one is refused even for what is public.
		credentials: lazily(
			func() []credential {
				if request.Context().Value(anonymousKey{}) != nil {
					return nil
				}
				return withheldInTheClear(request.Context(), address, f.registryLogins(repository))
			},
			just(own.anonymous()), just(own.credentials(host)...),
		),
		send: func(c credential) (*http.Response, error) { return f.pull(to(request, address), repository, c) },
	})
	if err == nil {
		relinkNextPage(response.Header, request.URL.Path)
	}
	return response, err
}

// pull sends one request with one login.
func (f *Fetcher) pull(request *http.Request, repository name.Repository, c credential) (*http.Response, error) {
	session, err := f.registries.get(registrySession{repository.Name(), c}, func() (http.RoundTripper, error) {
		login := authn.Anonymous
		if c.from != "" {
			login = authn.FromConfig(c.auth)
		}
		return transport.NewWithContext(request.Context(), repository.Registry, login, over{f, c.route}, []string{repository.Scope(transport.PullScope)})
	})
	var response *http.Response
	if err == nil {
		response, err = (&http.Client{Transport: session}).Do(request)
	}
	// A registry at a private address is also tried by plain HTTP, whose answer must not hide this.
	if untrusted := (*tls.CertificateVerificationError)(nil); errors.As(err, &untrusted) {
		return nil, untrusted
	}
	// The answer of the token service stands for the registry's.
	if answered := (*transport.Error)(nil); errors.As(err, &answered) {
		body, err := json.Marshal(map[string]any{"errors": answered.Errors})
		return answer(answered.StatusCode, "application/json", string(body)), err
	}
	return response, err
}

var nextPage = regexp.MustCompile(`^<[^?>]*`)

// relinkNextPage makes the link to more tags lead to the name that was asked for, and not to the mirror's.
func relinkNextPage(header http.Header, path string) {
	if link := header.Get("Link"); link != "" {
		header.Set("Link", nextPage.ReplaceAllLiteralString(link, "<"+path))
	}
}

type anonymousKey struct{}

// Public reports whether a registry gives what an address names to someone with no login.
func (f *Fetcher) Public(ctx context.Context, address *url.URL) bool {
	repository, _, _ := Pulled(address.Path)
	public, _ := f.public.get(address.Host+"/"+repository, func() (bool, error) {
		request, err := http.NewRequestWithContext(context.WithValue(WithLogin(ctx, Login{}), anonymousKey{}, true), http.MethodHead, address.String(), nil)
		if err != nil {
			return false, err
		}
		response, err := f.RoundTrip(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK, nil
	})
	return public
}
