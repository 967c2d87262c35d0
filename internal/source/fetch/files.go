package fetch

import (
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// The files of charts and remote bases. No other path gets the user's logins, since it might hand out a token for them.
var fetchedFiles = []string{".yaml", ".yml", ".tgz", ".gz", ".prov"}

func (f *Fetcher) fromFiles(request *http.Request) (*http.Response, error) {
	declared := request.URL.String()
	location, replaced := f.byPrefix(declared)
	// An index may link to another host, and a chart may depend on another repository. The mirror need not have those.
	isChart := path.Base(request.URL.Path) == "index.yaml" || path.Ext(request.URL.Path) == ".tgz"
	if mirrored := f.Mirrored(Helm, declared); !replaced && isChart && mirrored != declared {
		response, err := f.follow(withoutLogin(request), mirrored, f.file)
		if err != nil || response.StatusCode != http.StatusNotFound {
			return response, err
		}
		if direct, err := f.follow(request, declared, f.file); err == nil {
			_ = response.Body.Close()
			return direct, nil
		}
		return response, nil
	}
	if replaced {
		request = withoutLogin(request)
	}
	// A client with a login of its own, such as a bucket's, has signed this very request, and knows what a refusal means.
	if request.Header.Get("Authorization") != "" {
		response, err := over{Fetcher: f}.RoundTrip(request)
		if err != nil {
			return nil, failure(request.URL.Host, err)
		}
		return response, nil
	}
	return f.follow(request, location, f.file)
}

// withoutLogin copies a request for another host than the one that its own login is for.
func withoutLogin(request *http.Request) *http.Request {
	copied := request.Clone(WithLogin(request.Context(), Login{CA: ownLogin(request.Context()).CA}))
	copied.Header.Del("Authorization")
	return copied
}

// follow follows redirects, with each host's own logins. It keeps the method, as Git does.
func (f *Fetcher) follow(request *http.Request, location string, hop func(*http.Request, *url.URL) (*http.Response, error)) (*http.Response, error) {
	address, err := url.Parse(location)
	if err != nil {
		return nil, err
	}
	for range 10 {
		response, err := hop(request, address)
		if err != nil || response.StatusCode/100 != 3 || response.Header.Get("Location") == "" {
			return response, err
		}
		_ = response.Body.Close()
		next, err := address.Parse(response.Header.Get("Location"))
		if err != nil {
			return nil, failure(address.Host, err)
		}
		if next.Host != address.Host || next.Scheme != address.Scheme {
			request = withoutLogin(request)
		}
		address = next
	}
	return nil, failure(address.Host, errors.New("it redirects in a circle"))
}

func (f *Fetcher) file(request *http.Request, address *url.URL) (*http.Response, error) {
	ctx, own := request.Context(), ownLogin(request.Context())
	users := func(logins func() []credential) func() []credential {
		return func() []credential {
			if !slices.Contains(fetchedFiles, path.Ext(address.Path)) || strings.Contains(address.Path, ";") {
				return nil
			}
			return withheldInTheClear(ctx, address, logins())
		}
	}
	return f.try(attempts{
		address: address, missing: mayBeHidden,
		fix: "log in with: helm repo add NAME " + address.Scheme + "://" + address.Host + "/PATH --username USER",
		credentials: lazily(
			users(func() []credential { return helmRepositoryLogins(address) }),
			just(own.anonymous()),
			users(func() []credential { return f.gitLogins(&url.URL{Scheme: address.Scheme, Host: address.Host}) }),
			// One server is often a company's registry and its Helm repository.
			users(func() []credential {
				registry, err := name.NewRegistry(address.Host)
				if err != nil {
					return nil
				}
				return f.registryLogins(registry)
			}),
			just(own.credentials(address.Host)...),
		),
		send: func(c credential) (*http.Response, error) { return f.send(to(request, address), c) },
	})
}

// send makes one request with one login, to a server that takes it as a header.
func (f *Fetcher) send(request *http.Request, c credential) (*http.Response, error) {
	switch {
	case c.header != "":
		key, value, _ := strings.Cut(c.header, ":")
		request.Header.Set(key, strings.TrimSpace(value))
	case c.auth.RegistryToken != "":
		request.Header.Set("Authorization", "Bearer "+c.auth.RegistryToken)
	case c.auth.Username+c.auth.Password != "":
		request.SetBasicAuth(c.auth.Username, c.auth.Password)
	}
	return over{f, c.route}.RoundTrip(request)
}
