// Package redirect points source-controller at the working tree, the mirrors and the user's logins. That controller reads
// the API through bringup, which rewrites each source on the way. So the stored objects stay as the repository declares
// them, and its admission policies and webhooks judge those.
package redirect

import (
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/net/publicsuffix"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
	"github.com/bringup-dev/bringup/internal/testenv/serve"
)

// Redirector rewrites the sources of one cluster.
type Redirector struct {
	proxy  *proxy.Proxy
	client *kube.Client
	files  serve.Files

	revision atomic.Pointer[revision]
	aliases  sync.Map // host → *alias
	// bootstrapSecrets are those of the served sources, which a real cluster gets from its bootstrap.
	bootstrapSecrets sync.Map // object.ID → true
	// unproved is set once the credentials of a source have been set aside.
	unproved atomic.Bool
}

type revision struct {
	repository *repo.Repository
	packed     *serve.Packed
}

// New adds its services to the proxy. Call Route and Publish before Flux starts.
func New(way *proxy.Proxy, client *kube.Client) (*Redirector, error) {
	r := &Redirector{proxy: way, client: client}
	view, err := newView(r)
	way.Handle(proxy.APIService, view)
	way.Handle(serve.Service, &r.files)
	way.Handle(aliasService, aliasServer{r})
	return r, err
}

// Route decides by a revision which sources are the working tree, from when Flux next reads them.
func (r *Redirector) Route(repository *repo.Repository, packed *serve.Packed) {
	r.revision.Store(&revision{repository, packed})
}

// Publish gives the trees the content of the revision that was last routed.
func (r *Redirector) Publish() { r.files.Publish(r.revision.Load().packed) }

// StandIns says what the redirection leaves unproved.
func (r *Redirector) StandIns() []report.StandIn {
	if !r.unproved.Load() {
		return nil
	}
	return []report.StandIn{{
		What: "private sources were fetched by bringup",
		Why:  "it uses your logins and your proxy, so the credentials, cloud identities and proxies that the sources name are not proved",
	}}
}

// These say how production reaches a source.
var accessFields = []string{"secretRef", "certSecretRef", "proxySecretRef", "provider", "serviceAccountName"}

// rewrite changes a source into what source-controller is to see.
func (r *Redirector) rewrite(source *unstructured.Unstructured) {
	id, spec, current := object.Of(source), object.Map(source.Object, "spec"), r.revision.Load()
	if bucket := (&url.URL{Host: object.String(spec, "endpoint")}); id.Kind == "Bucket" && isService(bucket, current.repository) {
		spec["endpoint"] = withServiceDomain(bucket.Host, bucket)
	}
	if !id.Is(object.GitRepository, object.OCIRepository, object.HelmRepository) || spec == nil {
		return
	}
	if tree := current.packed.TreeOf(source); tree != nil {
		r.bootstrapSecrets.Store(object.New(object.Secret, id.Namespace, object.String(spec, "secretRef", "name")), true)
		toTree(spec, tree)
		return
	}
	kind, declared := fetch.Helm, object.String(spec, "url")
	if id.Is(object.GitRepository) {
		kind = fetch.Git
	}
	location := r.proxy.Fetcher.Mirrored(kind, declared)
	address, err := url.Parse(location)
	if err != nil || address.Host == "" {
		return // Flux says what is wrong with it.
	}
	if location != declared {
		// Credentials and signatures belong to the server that a source names, not to the one that replaces it.
		drop(spec, append(accessFields, "verify", "insecure")...)
	} else if fetch.InCluster(address.Hostname()) {
		return
	} else if isService(address, current.repository) {
		spec["url"] = withServiceDomain(declared, address)
		return
	}
	own := r.alias(id, spec, address)
	if own.secret+own.certSecret+own.account+object.String(spec, "proxySecretRef", "name") != "" || !isGeneric(spec) {
		r.unproved.Store(true)
	}
	drop(spec, accessFields...)
	// A Notation policy names the repository, so that keeps its URL. It still goes through the proxy.
	if object.String(spec, "verify", "provider") == "notation" {
		return
	}
	address.Scheme, address.User, address.Host = "http", nil, own.host
	if strings.HasPrefix(declared, "oci://") {
		address.Scheme, spec["insecure"] = "oci", true
	}
	spec["url"] = address.String()
}

func toTree(spec map[string]any, tree *serve.Tree) {
	drop(spec, append(accessFields, "verify", "recurseSubmodules", "layerSelector")...)
	spec["url"] = tree.URL
	if tree.Kind == object.GitRepository {
		spec["ref"] = map[string]any{"branch": serve.Branch}
	} else {
		spec["ref"], spec["insecure"] = map[string]any{"tag": serve.Tag}, true
	}
}

func drop(spec map[string]any, fields ...string) {
	for _, field := range fields {
		delete(spec, field)
	}
}

func isGeneric(spec map[string]any) bool {
	provider := object.String(spec, "provider")
	return provider == "" || provider == "generic"
}

// isService reports whether a host has the form NAME.NAMESPACE. A namespace that is also a top-level domain counts only with a port.
func isService(address *url.URL, repository *repo.Repository) bool {
	_, namespace, _ := strings.Cut(address.Hostname(), ".")
	if _, public := publicsuffix.PublicSuffix(address.Hostname()); namespace == "" || public && address.Port() == "" {
		return false
	}
	return namespace == "default" || namespace == repository.Bootstrap.Namespace || repository.Find(object.New(object.Namespace, "", namespace)) != nil
}

// withServiceDomain lengthens a Service's name in a text, so that Flux's pods know not to ask the proxy for it.
func withServiceDomain(text string, address *url.URL) string {
	return strings.Replace(text, address.Hostname(), address.Hostname()+".svc", 1)
}
