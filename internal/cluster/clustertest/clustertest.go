// Package clustertest has what the tests of several providers share.
package clustertest

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/embedded"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
)

// Notes is a Progress that keeps what it is told.
type Notes struct {
	mu   sync.Mutex
	text strings.Builder
}

// Note keeps a line.
func (n *Notes) Note(format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	fmt.Fprintf(&n.text, format+"\n", args...)
}

// Meter does nothing.
func (*Notes) Meter(string, float64) {}

func (n *Notes) String() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.text.String()
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Says checks that the text of a value, such as an error, has the parts in this order.
func Says(t *testing.T, value any, parts ...string) {
	t.Helper()
	rest := fmt.Sprint(value)
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%v", part, value)
		}
	}
}

// Await waits until a condition holds.
func Await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

// Entry begins an entry in a ledger of its own.
func Entry(t *testing.T, provider string) *ledger.Entry {
	t.Helper()
	entry, err := ledger.Ledger{Dir: t.TempDir()}.Begin(provider, "staging", time.Hour)
	Must(t, err)
	t.Cleanup(func() { _ = entry.Release() })
	return entry
}

// Embedded starts a real API server, which ends with the test.
func Embedded(t *testing.T) *kube.Client {
	t.Helper()
	return Start(t, &embedded.Provider{}, cluster.Spec{})
}

// Start makes a cluster that ends with the test.
func Start(t *testing.T, provider cluster.Provider, spec cluster.Spec) *kube.Client {
	t.Helper()
	spec.Progress, spec.Images = &Notes{}, func() (_, _ []string) { return nil, nil }
	spec.HeadStart = func(context.Context, *kube.Client) {}
	var err error
	spec.Proxy, err = proxy.New(t.Context(), fetch.New(spec.Dir, spec.Settings.Mirrors))
	Must(t, err)
	_, err = provider.Preflight(t.Context(), spec)
	Must(t, err)
	entry := Entry(t, "test")
	t.Cleanup(func() { Must(t, provider.Delete(context.Background(), entry)) })
	made, err := provider.Create(t.Context(), entry, spec)
	Must(t, err)
	client, err := kube.New(made.Config)
	Must(t, err)
	return client
}

// Apply applies objects, each given as YAML, as soon as the cluster accepts them. It returns the last.
func Apply(t *testing.T, client *kube.Client, documents ...string) (applied *unstructured.Unstructured) {
	t.Helper()
	for _, document := range documents {
		var u unstructured.Unstructured
		Must(t, yaml.Unmarshal([]byte(document), &u))
		Must(t, kube.Eventually(t.Context(), 30*time.Second, "applying", func(ctx context.Context) (err error) {
			applied, err = client.Apply(ctx, &u)
			return err
		}))
	}
	return applied
}

// CRD is the definition of a namespaced kind, in version v1, that accepts any field.
func CRD(group, kind string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: %[3]s.%[1]s, annotations: {api-approved.kubernetes.io: unapproved}},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]s}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group, kind, strings.ToLower(kind)+"s")
}

// Volume is a CSI volume, named as its provisioner would name it for the claim with this UID.
func Volume(claimUID, driver, handle string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-%[1]s},
  spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], persistentVolumeReclaimPolicy: Retain,
    claimRef: {namespace: default, name: data, uid: "%[1]s"}, csi: {driver: %[2]s, volumeHandle: "%[3]s"}}}`, claimUID, driver, handle)
}
