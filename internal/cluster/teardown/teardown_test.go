package teardown_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/embedded"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/cluster/teardown"
	"github.com/bringup-dev/bringup/internal/object"
)

var volumes = schema.GroupVersionResource{Version: "v1", Resource: "persistentvolumes"}

const (
	balancer = `{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default, finalizers: [cloud.example/cleanup]},
  spec: {type: LoadBalancer, ports: [{port: 80}]}}`
	podTemplate = `selector: {matchLabels: {app: NAME}}, template: {metadata: {labels: {app: NAME}}, spec: {containers: [{name: a, image: a}]}}`
)

func workload(kind, name, labels, more string) string {
	return "{apiVersion: apps/v1, kind: " + kind + ", metadata: {namespace: default, name: " + name + ", labels: {" + labels + "}}, spec: {" +
		strings.ReplaceAll(podTemplate, "NAME", name) + more + "}}"
}

// playCloud is a cloud's controllers, which work only for as long as the pod of theirs runs.
func playCloud(t *testing.T, client *kube.Client) {
	ctx := t.Context()
	running := func(app string) bool {
		pods, err := client.CoreV1().Pods("default").List(ctx, metav1.ListOptions{LabelSelector: "app=" + app})
		return err == nil && len(pods.Items) > 0
	}
	client.Follow(ctx, kube.Follower{Resource: kube.Services, Reconcile: func(u *unstructured.Unstructured) {
		if u.GetDeletionTimestamp() != nil && running("cloud") {
			if running("flux") || running("operator") {
				t.Error("a load balancer was deleted while Flux could have put it back")
			}
			_ = client.Merge(ctx, object.Of(u), map[string]any{"metadata": map[string]any{"finalizers": nil}})
		}
	}})
	client.Follow(ctx, kube.Follower{Resource: volumes, Reconcile: func(u *unstructured.Unstructured) {
		claims, err := client.List(ctx, object.VolumeClaim, "")
		if err == nil && len(claims) == 0 && running("cloud") && object.String(u.Object, "spec", "persistentVolumeReclaimPolicy") == "Delete" {
			_ = client.CoreV1().PersistentVolumes().Delete(ctx, u.GetName(), metav1.DeleteOptions{})
		}
	}})
}

func names(t *testing.T, client *kube.Client, kinds ...schema.GroupKind) (found []string) {
	t.Helper()
	for _, kind := range kinds {
		items, err := client.List(t.Context(), kind, "default")
		clustertest.Must(t, err)
		for _, item := range items {
			found = append(found, item.GetName())
		}
	}
	return found
}

func TestRun(t *testing.T) {
	client := clustertest.Start(t, &embedded.Provider{CallWebhooks: true}, cluster.Spec{})
	clustertest.Apply(t, client,
		clustertest.CRD("gateway.networking.k8s.io", "Gateway"), clustertest.CRD("karpenter.sh", "NodeClaim"), balancer,
		workload("Deployment", "flux", "app.kubernetes.io/part-of: flux", ""),
		workload("Deployment", "operator", "app.kubernetes.io/name: flux-operator", ""),
		workload("Deployment", "cloud", "", ""),
		workload("StatefulSet", "db", "", ", volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"),
		`{apiVersion: v1, kind: Service, metadata: {name: inner, namespace: default}, spec: {ports: [{port: 80}]}}`,
		`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: site, namespace: default}, spec: {defaultBackend: {service: {name: inner, port: {number: 80}}}}}`,
		`{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge, namespace: default}}`,
		`{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: extra, namespace: default}}`,
		clustertest.Volume("1", "disk.example", "disk-1"),
		// The repository declares this one, so its data is older than the run.
		strings.NewReplacer("{name: pvc-2}", "{name: pvc-2, labels: {kustomize.toolkit.fluxcd.io/name: apps}}", "Retain", "Delete").
			Replace(clustertest.Volume("2", "disk.example", "disk-2")),
	)
	clustertest.Await(t, "the pods", func() bool { return len(names(t, client, object.Pod)) == 4 })

	// The run that served this has ended.
	clustertest.Apply(t, client, `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: `+kube.WebhookName+`},
  webhooks: [{name: a.bringup.dev, clientConfig: {url: "https://127.0.0.1:1/"}, sideEffects: None, admissionReviewVersions: [v1],
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [services], operations: [CREATE, UPDATE]}]}]}`)

	t.Run("lists what no controller removes", func(t *testing.T) {
		left, err := teardown.Run(t.Context(), client.Config, 3*time.Second)
		clustertest.Says(t, err, "Service/default/web, held by cloud.example/cleanup", "pvc-1 (disk-1)")
		if want := []teardown.Volume{{Name: "pvc-1", Driver: "disk.example", Handle: "disk-1"}}; !slices.Equal(left, want) {
			t.Errorf("left %v, want %v", left, want)
		}
	})

	t.Run("waits for the controllers", func(t *testing.T) {
		playCloud(t, client)
		left, err := teardown.Run(t.Context(), client.Config, time.Minute)
		if err != nil || len(left) > 0 {
			t.Fatalf("left %v: %v", left, err)
		}
		got := names(t, client, object.Service, object.VolumeClaim, schema.GroupKind{Kind: "PersistentVolume"},
			schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}, schema.GroupKind{Group: "gateway.networking.k8s.io", Kind: "Gateway"},
			schema.GroupKind{Group: "karpenter.sh", Kind: "NodeClaim"})
		if got, want := slices.DeleteFunc(got, func(name string) bool { return name == "kubernetes" }), []string{"inner", "pvc-2"}; !slices.Equal(got, want) {
			t.Errorf("the cluster holds %q, want %q", got, want)
		}
	})
}

func TestRunOnAClusterThatDoesNotAnswer(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if _, err := teardown.Run(t.Context(), &rest.Config{Host: server.URL}, time.Millisecond); !errors.Is(err, teardown.ErrUnreachable) {
		t.Errorf("got %v", err)
	}
}
