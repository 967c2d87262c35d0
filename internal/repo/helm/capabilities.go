package helm

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/bringup-dev/bringup/internal/object"
)

// capabilities are Helm's, with a list of APIs that notes what it is asked.
type capabilities struct {
	common.Capabilities
	APIVersions apiVersions
}

type apiVersions []string

// asked belongs to the pass that is running. A template may copy the list, so the list cannot hold it.
var asked map[string]bool

// Has reports whether the cluster serves group/version, or group/version/Kind.
func (a apiVersions) Has(api string) bool {
	if group, _, _ := strings.Cut(api, "/"); strings.Contains(group, ".") && !object.IsBuiltIn(group) {
		asked[api] = true
	}
	return slices.Contains(a, api)
}

func (w *world) capabilities() *capabilities {
	asked = w.asked
	all := &capabilities{Capabilities: *common.DefaultCapabilities}
	if version, err := common.ParseKubeVersion(w.kubernetes); err == nil {
		all.KubeVersion = *version
	}
	all.HelmVersion.Version = "v4.2.4"
	minor, _ := strconv.Atoi(all.KubeVersion.Minor)
	if builtIn[minor] == nil {
		builtIn[minor] = builtInAPIs(minor)
	}
	all.APIVersions = slices.Concat(builtIn[minor], w.served)
	return all
}

var builtIn = map[int][]string{}

// lastOpenBeta is the last minor version whose new beta APIs were on by default.
const lastOpenBeta = 23

// builtInAPIs lists what a minor version of Kubernetes serves by default.
func builtInAPIs(minor int) []string {
	apis := map[string]bool{}
	add := func(version, kind string) { apis[version], apis[version+"/"+kind] = true, true }
	add("apiextensions.k8s.io/v1", "CustomResourceDefinition")
	add("apiregistration.k8s.io/v1", "APIService")
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		sample := reflect.New(goType).Interface()
		since, until := 0, minor+1
		if dated, ok := sample.(interface{ APILifecycleIntroduced() (int, int) }); ok {
			_, since = dated.APILifecycleIntroduced()
		}
		if dated, ok := sample.(interface{ APILifecycleRemoved() (int, int) }); ok {
			_, until = dated.APILifecycleRemoved()
		}
		_, isObject := sample.(metav1.Object)
		off := strings.Contains(kind.Version, "alpha") || strings.Contains(kind.Version, "beta") && (since == 0 || since > lastOpenBeta)
		if isObject && !off && since <= minor && minor < until {
			add(kind.GroupVersion().String(), kind.Kind)
		}
	}
	return slices.Sorted(maps.Keys(apis))
}
