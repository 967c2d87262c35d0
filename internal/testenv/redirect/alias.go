package redirect

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/gosimple/slug"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
)

const aliasService = "sources"

// aliasHost matches the host of an alias in a message, with the scheme that it was given.
var aliasHost = regexp.MustCompile(`(https?://)?([a-z0-9-]+\.` + aliasService + regexp.QuoteMeta(proxy.Domain) + `)`)

// alias is a host of the proxy that stands for one source's server, whatever that speaks. It tells bringup whose request it has.
type alias struct {
	host string
	// server is the real URL, without its path.
	server url.URL
	// The source's own credentials, in its namespace.
	namespace, secret, certSecret, account string
	inURL                                  fetch.Login
}

func (r *Redirector) alias(id object.ID, spec map[string]any, address *url.URL) *alias {
	a := &alias{
		server: url.URL{Scheme: address.Scheme, Host: address.Host}, namespace: id.Namespace, account: object.String(spec, "serviceAccountName"),
		secret: object.String(spec, "secretRef", "name"), certSecret: object.String(spec, "certSecretRef", "name"),
		inURL: fetch.Login{Insecure: object.Bool(spec, "insecure")},
	}
	switch {
	case address.Scheme == "ssh":
		a.server.User = address.User
	case address.Scheme == "oci" && a.inURL.Insecure:
		a.server.Scheme = "http"
	case address.Scheme == "oci":
		a.server.Scheme = "https"
	default:
		a.inURL.Username = address.User.Username()
		a.inURL.Password, _ = address.User.Password()
	}
	sum := sha256.Sum256(fmt.Append(nil, id, address.String(), a.secret, "/", a.certSecret, "/", a.account, a.inURL.Insecure))
	name := slug.Make(strings.ReplaceAll(address.Hostname(), "_", "-"))
	a.host = fmt.Sprintf("%.40s-%x.%s%s", name, sum[:8], aliasService, proxy.Domain)
	r.aliases.Store(a.host, a)
	return a
}

// restore gives a message of source-controller's the real names, or replaces it with what bringup knows of the failure.
func (r *Redirector) restore(message string) string {
	if failure := r.proxy.Failure(message); failure != nil {
		return failure.Error()
	}
	return aliasHost.ReplaceAllStringFunc(message, func(match string) string {
		parts := aliasHost.FindStringSubmatch(match)
		found, known := r.aliases.Load(parts[2])
		if !known {
			return match
		}
		if parts[1] == "" {
			return found.(*alias).server.Host
		}
		return found.(*alias).server.String()
	})
}

type aliasServer struct{ *Redirector }

func (s aliasServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	found, known := s.aliases.Load(r.URL.Hostname())
	if !known {
		http.NotFound(w, r)
		return
	}
	a := found.(*alias)
	to := proxy.Fetch{URL: new(a.server), Subject: a.host}
	to.URL.Path, to.URL.RawPath, to.URL.RawQuery = r.URL.Path, r.URL.RawPath, r.URL.RawQuery
	if path.Base(r.URL.Path) == "index.yaml" {
		r.Header.Del("Accept-Encoding")
		to.Modify = a.relink
	}
	// A registry's client first asks only for this, and makes little of a failure.
	if r.URL.Path != "/v2/" {
		var err error
		if to.Login, err = s.login(r.Context(), a); err != nil {
			s.proxy.Fail(w, to, err)
			return
		}
	}
	s.proxy.Forward(w, r, to)
}

// relink makes an index's links to its own server lead to the alias too.
func (a *alias) relink(response *http.Response) error {
	defer response.Body.Close()
	const limit = 256 << 20 // Flux refuses far smaller ones.
	index, err := io.ReadAll(io.LimitReader(response.Body, limit))
	index = bytes.ReplaceAll(index, []byte(a.server.String()+"/"), []byte("http://"+a.host+"/"))
	setBody(response, index)
	return err
}

func setBody(response *http.Response, body []byte) {
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header.Set("Content-Length", strconv.Itoa(len(body)))
}

// login reads the source's own credentials. A Secret that is not there fails the source, as it would in production.
func (r *Redirector) login(ctx context.Context, a *alias) (fetch.Login, error) {
	names := []string{a.secret, a.certSecret}
	if a.account != "" {
		// Without pull secrets it stands for a cloud identity, which a test cluster does not have.
		if account, err := r.client.CoreV1().ServiceAccounts(a.namespace).Get(ctx, a.account, metav1.GetOptions{}); err == nil && len(account.ImagePullSecrets) > 0 {
			names[0] = cmp.Or(a.secret, account.ImagePullSecrets[0].Name)
		}
	}
	data := map[string]string{}
	for _, name := range names {
		if name == "" {
			continue
		}
		secret, err := r.client.CoreV1().Secrets(a.namespace).Get(ctx, name, metav1.GetOptions{})
		if _, bootstrapped := r.bootstrapSecrets.Load(object.New(object.Secret, a.namespace, name)); bootstrapped && apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return fetch.Login{}, fmt.Errorf("failed to get secret '%s/%s': %w", a.namespace, name, err)
		}
		for key, value := range secret.Data {
			if !bytes.HasPrefix(value, []byte(repo.Placeholder)) {
				data[key] = string(value)
			}
		}
	}
	login := fetch.LoginOf(data)
	login.Username, login.Password, login.Insecure = cmp.Or(login.Username, a.inURL.Username), cmp.Or(login.Password, a.inURL.Password), a.inURL.Insecure
	return login, nil
}
