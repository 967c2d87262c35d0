package diagnose

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

func TestNodesWithoutANetwork(t *testing.T) {
	const offline = `status: "False", message: "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady"`
	for name, c := range map[string]struct {
		ownCNI, fluxOnHost, podOnHost bool
		node, want, says              string
	}{
		"a pod only waits for it":    {true, true, false, offline, NoNetwork, "never arrived"},
		"Flux waits for it":          {true, false, false, offline, NoNetwork, "needs one to run: source-controller"},
		"the CNI may be starting":    {true, true, true, offline, "working " + NoNetwork, ""},
		"it came before Flux":        {true, false, true, offline, "working " + NoNetwork, ""},
		"it has arrived":             {true, true, false, `status: "True"`, "working", ""},
		"the node has another fault": {true, true, false, `status: "Unknown"`, "working", ""},
		"the provider brings it":     {false, false, false, offline, "working", ""},
	} {
		unit := kustomization(t, "app", "", `status: "True"`, "inventory: {entries: [{id: ns_app_apps_Deployment}]}")
		app := parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: app, namespace: ns}, spec: {replicas: 1}}`)
		source := parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: source-controller, namespace: ns},
  spec: {template: {spec: {hostNetwork: %t}}}}`, c.fluxOnHost)
		node, err := object.Typed[corev1.Node](parse(t, `{metadata: {name: one}, status: {conditions: [{type: Ready, %s}]}}`, c.node))
		if err != nil {
			t.Fatal(err)
		}
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "one", HostNetwork: c.podOnHost}}
		pod.Name, pod.Namespace = "app-1", "ns"

		v := view(unit)
		v.Repository.Units = []*repo.Unit{{Object: &repo.Object{Unstructured: unit, ID: object.Of(unit)}}}
		v.Repository.Bootstrap.Namespace, v.OwnCNI, v.Nodes = "ns", c.ownCNI, []*corev1.Node{node}
		v.Objects = map[object.ID]*unstructured.Unstructured{object.Of(app): app, object.Of(source): source}
		v.Pods = map[object.ID][]*corev1.Pod{object.Of(app): {pod}}
		if a := Assess(v); summary(a) != c.want || c.says != "" && !strings.Contains(a.Causes[0].Message, c.says) {
			t.Errorf("%s: got %q, want %q saying %q: %+v", name, summary(a), c.want, c.says, a.Causes)
		}
		if c.says == "never arrived" {
			wantAdvice(t, Assess(withFiles(t, v)).Causes, "error no-network ", "installs a CNI")
		}
	}
}
