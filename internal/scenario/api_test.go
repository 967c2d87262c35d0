package scenario

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

type fields = map[string]any

// served maps API versions to their kinds; a star marks one that has no namespace.
var served = map[string][]string{
	"v1":                           {"*Namespace", "ConfigMap", "Secret"},
	"apps/v1":                      {"Deployment"},
	"cert-manager.io/v1":           {"*ClusterIssuer", "Certificate"},
	"external-secrets.io/v1":       {"*ClusterSecretStore", "SecretStore", "ExternalSecret"},
	"gateway.networking.k8s.io/v1": {"*GatewayClass", "Gateway", "HTTPRoute"},
	"networking.istio.io/v1":       {"Gateway"},
}

// api is an API server that only stores. Tests play its controllers, to make the faults that real ones rarely have.
// The runs in tests/ and e2e/ put the same steps to real clusters.
type api struct {
	*httptest.Server
	mu sync.Mutex
	// objects and controllers are keyed by lower-case kind; objects then by "namespace/name".
	objects     map[[2]string]fields
	controllers map[string]func(fields)
}

func newAPI(t *testing.T) (*api, World) {
	t.Helper()
	a := &api{objects: map[[2]string]fields{}, controllers: map[string]func(fields){}}
	a.Server = httptest.NewServer(a)
	t.Cleanup(a.Close)
	a.put("Namespace", "default", fields{})
	world := settled()
	var err error
	if world.Client, err = kube.New(&rest.Config{Host: a.URL}); err != nil {
		t.Fatal(err)
	}
	return a, world
}

// on sets what happens to an object of a kind when it is applied, before it is stored.
func (a *api) on(kind string, controller func(fields)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.controllers[strings.ToLower(kind)] = controller
}

func (a *api) put(kind, name string, content fields) {
	u := unstructured.Unstructured{Object: content}
	for version, kinds := range served {
		if u.GetAPIVersion() == "" && (slices.Contains(kinds, kind) || slices.Contains(kinds, "*"+kind)) {
			u.SetAPIVersion(version)
		}
	}
	namespace, short := path.Split(name)
	u.SetKind(kind)
	u.SetNamespace(path.Clean("/" + namespace)[1:])
	u.SetName(short)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.objects[[2]string{strings.ToLower(kind), name}] = content
}

func (a *api) get(kind, name string) fields {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.objects[[2]string{strings.ToLower(kind), name}]
}

// remove deletes an object, and with a namespace all that is in it.
func (a *api) remove(kind, name string) {
	kind = strings.ToLower(kind)
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.objects, func(key [2]string, _ fields) bool {
		return key == [2]string{kind, name} || kind == "namespace" && path.Dir(key[1]) == name
	})
}

// made lists what scenarios have made and not removed.
func (a *api) made() (keys [][2]string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for key, content := range a.objects {
		if object.String(content, "metadata", "labels", ownerLabel) != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

var objectPath = regexp.MustCompile(`/v1/(?:namespaces/([^/]+)/)?(\w+)s/([^/]+)$`)

var listPath = regexp.MustCompile(`/v1/(\w+)s$`)

func (a *api) list(kind string) (items []fields) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for key, content := range a.objects {
		if key[0] == kind {
			items = append(items, content)
		}
	}
	return items
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := discovery(r.URL.Path)
	if parts := objectPath.FindStringSubmatch(r.URL.Path); parts != nil {
		body = a.serveObject(r, parts[2], path.Join(parts[1], parts[3]))
	}
	if parts := listPath.FindStringSubmatch(r.URL.Path); parts != nil {
		body = fields{"apiVersion": "v1", "kind": "List", "items": a.list(parts[1])}
	}
	w.Header().Set("Content-Type", "application/json")
	if status, ok := body.(metav1.Status); ok {
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		body = status
		w.WriteHeader(int(status.Code))
	}
	_ = json.NewEncoder(w).Encode(body)
}

var notFound = metav1.Status{Status: metav1.StatusFailure, Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound}

// serveObject refuses an object that a controller has given the field "refusal".
func (a *api) serveObject(r *http.Request, kind, name string) any {
	content := a.get(kind, name)
	switch {
	case r.Method == http.MethodPatch:
		content = fields{}
		_ = json.NewDecoder(r.Body).Decode(&content)
		a.mu.Lock()
		controller := a.controllers[kind]
		a.mu.Unlock()
		if controller != nil {
			controller(content)
		}
		if refusal := object.String(content, "refusal"); refusal != "" {
			return metav1.Status{Status: metav1.StatusFailure, Code: http.StatusForbidden, Message: refusal}
		}
		if !r.URL.Query().Has("dryRun") {
			a.put(object.String(content, "kind"), name, content)
		}
	case content == nil:
		return notFound
	case r.Method == http.MethodDelete:
		a.remove(kind, name)
	}
	return content
}

func discovery(at string) any {
	var groups metav1.APIGroupList
	for version, kinds := range served {
		if at == "/api/"+version || at == "/apis/"+version {
			list := metav1.APIResourceList{GroupVersion: version}
			for _, written := range kinds {
				kind, clusterWide := strings.CutPrefix(written, "*")
				list.APIResources = append(list.APIResources, metav1.APIResource{
					Kind: kind, Name: strings.ToLower(kind) + "s", SingularName: strings.ToLower(kind), Namespaced: !clusterWide,
				})
			}
			return list
		}
		if parsed, _ := schema.ParseGroupVersion(version); parsed.Group != "" {
			only := metav1.GroupVersionForDiscovery{GroupVersion: version, Version: parsed.Version}
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: parsed.Group, Versions: []metav1.GroupVersionForDiscovery{only}, PreferredVersion: only})
		}
	}
	switch at {
	case "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}
	case "/apis":
		return groups
	}
	return notFound
}

func condition(name, status string) fields {
	return fields{"conditions": []any{fields{"type": name, "status": status, "reason": "Reason", "message": "the message"}}}
}

func ready(content fields) { content["status"] = condition("Ready", "True") }
