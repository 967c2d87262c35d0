package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
)

// Login is one that came with a request, as from a source's own Secret. It is often a placeholder, so it is tried last.
type Login struct {
	Username, Password, Token string
	// DockerConfig is the text of a config.json.
	DockerConfig string
	// CA, Certificate and Key are PEM.
	CA, Certificate, Key string
	// Insecure accepts any certificate.
	Insecure bool
	// Identity and KnownHosts are for SSH.
	Identity, KnownHosts string
}

type loginKey struct{}

// LoginOf reads the keys that Flux reads in a source's Secret.
func LoginOf(data map[string]string) Login {
	return Login{
		Username: data["username"], Password: data["password"], Token: data["bearerToken"],
		DockerConfig: data[".dockerconfigjson"], Identity: data["identity"], KnownHosts: data["known_hosts"],
		CA: cmp.Or(data["ca.crt"], data["caFile"]), Certificate: cmp.Or(data["tls.crt"], data["certFile"]), Key: cmp.Or(data["tls.key"], data["keyFile"]),
	}
}

// WithLogin gives the requests of a context one more login for their host.
func WithLogin(ctx context.Context, login Login) context.Context {
	return context.WithValue(ctx, loginKey{}, login)
}

func ownLogin(ctx context.Context) Login {
	login, _ := ctx.Value(loginKey{}).(Login)
	return login
}

// credential is one way to be let in.
type credential struct {
	// from says whose it is. It is empty for no login at all.
	from string
	auth authn.AuthConfig
	// header is a whole line, such as Git's http.extraHeader.
	header string
	// route has the certificates that belong to it. The user's logins never go to a server that only the repository trusts.
	route route
	// unusable says why a login could not be read.
	unusable string
}

// anonymous is no login, over the connection that the request's own login describes.
func (l Login) anonymous() credential {
	return credential{route: route{ca: l.CA, certificate: l.Certificate, key: l.Key, insecure: l.Insecure}}
}

// credentials has one entry, or none.
func (l Login) credentials(host string) []credential {
	own := l.anonymous()
	own.from = "the repository's own"
	own.auth = authn.AuthConfig{Username: l.Username, Password: l.Password, RegistryToken: l.Token}
	if l.DockerConfig != "" {
		own.auth = inlineDockerLogin(l.DockerConfig, host)
	}
	if own.auth == (authn.AuthConfig{}) {
		return nil
	}
	return []credential{own}
}

type attempt struct {
	url string
	credential
}

// missing says what a 404 means when other logins are left.
type missing int

const (
	// isMissing takes it at its word.
	isMissing missing = iota
	// mayBeHidden tries the other logins, and believes it if none does better.
	mayBeHidden
	// hiddenIfRefused does not believe it from a server that has asked for a login.
	hiddenIfRefused
)

// attempts is a request with the logins that might let it through.
type attempts struct {
	address     *url.URL
	credentials iter.Seq[credential]
	send        func(credential) (*http.Response, error)
	missing     missing
	// fix says how the user logs in.
	fix string
}

var errRefused = errors.New("refused")

// try returns the first answer that is not a refusal.
func (f *Fetcher) try(a attempts) (*http.Response, error) {
	var notFound *http.Response
	var untrusted error
	var refused []credential
	for c := range a.credentials {
		key := attempt{a.address.String(), c}
		if c.unusable != "" || f.refusals.peek(key) != nil {
			refused = append(refused, c)
			continue
		}
		response, err := a.send(c)
		switch {
		case isHandshakeFailure(err):
			untrusted = err
		case err != nil:
			return nil, failure(a.address.Host, err)
		case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
			_ = response.Body.Close()
			refused = append(refused, c)
			if c.from != "" {
				f.refusals.put(key, errRefused)
			}
		case response.StatusCode == http.StatusNotFound && a.missing != isMissing:
			text, _ := io.ReadAll(io.LimitReader(response.Body, 4096)) // The status says enough.
			_ = response.Body.Close()
			notFound = answer(http.StatusNotFound, response.Header.Get("Content-Type"), string(text)) //nolint:bodyclose // The caller closes it.
			if a.missing == hiddenIfRefused && len(refused) > 0 {
				refused = append(refused, c)
			}
		default:
			return response, nil
		}
	}
	challenged := slices.ContainsFunc(refused, func(c credential) bool { return c.from == "" })
	switch {
	case notFound != nil && (a.missing == mayBeHidden || !challenged):
		return notFound, nil
	case untrusted != nil && !challenged:
		return nil, failure(a.address.Host, untrusted)
	}
	return nil, refusal(a.address.Host, refused, a.fix)
}

// isHandshakeFailure is true for what another login's certificates may cure.
func isHandshakeFailure(err error) bool {
	return err != nil && (errors.As(err, new(*tls.CertificateVerificationError)) || strings.Contains(err.Error(), "tls: "))
}

func failure(host string, err error) error {
	if address := (*url.Error)(nil); errors.As(err, &address) {
		err = address.Err // The URL of a redirect may be signed.
	}
	reason := err.Error()
	if strings.Contains(reason, "x509: ") {
		reason += "; to trust a private CA, add it to this machine's store, or name its file in SSL_CERT_FILE"
	}
	return &Error{Host: host, Reason: reason}
}

func refusal(host string, refused []credential, fix string) error {
	var tried []string
	for _, c := range refused {
		if c.unusable != "" {
			tried = append(tried, c.from+", which was not sent: "+c.unusable)
		} else if c.from != "" {
			tried = append(tried, c.from)
		}
	}
	reason := "it refused the request, and there is no login for it"
	if len(tried) > 0 {
		reason = fmt.Sprintf("it refused the login (%s)", strings.Join(slices.Compact(tried), "; "))
	}
	return &Error{Host: host, Refused: true, Reason: reason + ". Check the name, or " + fix}
}

// lazily joins lists that are only made when they are reached, since making one may run a program or open a keychain.
func lazily(lists ...func() []credential) iter.Seq[credential] {
	return func(yield func(credential) bool) {
		for _, list := range lists {
			for _, c := range list() {
				if !yield(c) {
					return
				}
			}
		}
	}
}

func just(credentials ...credential) func() []credential {
	return func() []credential { return credentials }
}
