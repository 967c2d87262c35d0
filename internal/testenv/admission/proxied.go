package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/testenv/proxy"
)

// The Secret in Flux's namespace that lets its pods use the proxy, and its keys.
const (
	proxySecret   = "bringup-proxy"
	proxyURLKey   = "url"
	proxyCAKey    = "ca.crt"
	kubeconfigKey = "kubeconfig"

	proxyFolder = "/var/run/bringup"
)

// What Flux reaches without the proxy: the API server, Services, and any address, since that may be a pod's or a node's.
// Sources and Git reach the proxy all the same, since they get names.
const insideCluster = "$(KUBERNETES_SERVICE_HOST),.svc,.svc.,.cluster.local,.cluster.local.,0.0.0.0/0,::/0"

// ProxySecret returns the name and the content of the Secret that Proxied needs.
func ProxySecret(way *proxy.Proxy) (name string, data map[string][]byte, err error) {
	kubeconfig, err := way.Kubeconfig("/var/run/secrets/kubernetes.io/serviceaccount/token")
	return proxySecret, map[string][]byte{proxyURLKey: []byte(way.URL()), proxyCAKey: way.CA(), kubeconfigKey: kubeconfig}, err
}

// Proxied has the pods of Flux and its operator fetch through the proxy, and source-controller read the API through it.
// It changes pods, so that the Deployments stay as they are declared.
func Proxied(namespace string) Policy {
	values := proxy.GitEnvironment()
	values["NO_PROXY"], values["no_proxy"], values["SSL_CERT_FILE"] = insideCluster, insideCluster, proxyFolder+"/"+proxyCAKey
	var env []map[string]any
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, map[string]any{"name": name, "value": values[name]})
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		env = append(env, map[string]any{"name": name, "valueFrom": map[string]any{"secretKeyRef": map[string]any{"name": proxySecret, "key": proxyURLKey}}})
	}
	flux := isOneOf("source-controller", "kustomize-controller", "helm-controller", "flux-operator")
	mount := map[string]any{"name": proxySecret, "mountPath": proxyFolder, "readOnly": true}
	volume := map[string]any{"name": proxySecret, "secret": map[string]any{"secretName": proxySecret}}
	return Policy{
		name: "proxied", resources: resources("", "pods"),
		condition: `request.operation == "CREATE" && request.namespace == ` + Literal(namespace) + " && object.spec.containers.exists(c, " + flux + ")",
		mutations: []string{
			inContainers(flux, "env", env...),
			inContainers(isOneOf("source-controller"), "env", map[string]any{"name": "KUBECONFIG", "value": proxyFolder + "/" + kubeconfigKey}),
			inContainers(flux, "volumeMounts", mount),
			Set("/spec/volumes", withNamed("object.spec", "volumes", volume)),
		},
	}
}

// isOneOf is true for a container c that runs one of the programs, also under the names that other builds give them.
func isOneOf(programs ...string) string {
	return "c.image.matches(" + Literal("(^|[/-])("+strings.Join(programs, "|")+")(-fips|-rhel[0-9]*)?([:@]|$)") + ")"
}

func inContainers(condition, field string, items ...map[string]any) string {
	path := `"/spec/containers/" + string(i) + ` + Literal("/"+field)
	return fmt.Sprintf("object.spec.containers.transformList(i, c, %s, %s)", condition, SetPatch(path, withNamed("c", field, items...)))
}

// withNamed is a list with these items in place of any of the same names.
func withNamed(parent, field string, items ...map[string]any) string {
	var names []any
	for _, item := range items {
		names = append(names, item["name"])
	}
	return fmt.Sprintf("%s.?%s.orValue([]).filter(item, !(item.name in %s)) + %s", parent, field, Literal(names), Literal(items))
}
