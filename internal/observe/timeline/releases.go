package timeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	cliobject "github.com/fluxcd/cli-utils/pkg/object"
	ssautil "github.com/fluxcd/pkg/ssa/utils"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// releases reads a HelmRelease's objects from Helm's storage. Before 2.8, Flux writes no inventory for one.
type releases struct {
	client *kube.Client
	// entries maps each revision that was read to its inventory.
	entries sync.Map
}

// revision locates one revision of a Helm release.
type revision struct {
	owner           types.UID
	namespace, name string
	number          int
}

func newReleases(client *kube.Client) *releases { return &releases{client: client} }

// addInventory writes what Flux 2.8 would, into a HelmRelease that is deployed and has no inventory.
func (r *releases) addInventory(ctx context.Context, u *unstructured.Unstructured) error {
	status := object.Map(u.Object, "status")
	deployed, found := deployedRevision(u)
	if !found || status["inventory"] != nil {
		return nil
	}
	entries, known := r.entries.Load(deployed)
	if !known {
		err := kube.Eventually(ctx, time.Minute, "reading the objects of "+object.Of(u).String(), func(context.Context) (err error) {
			entries, err = r.read(deployed)
			return err
		})
		if err != nil {
			return err
		}
		r.entries.Store(deployed, entries)
	}
	status["inventory"] = map[string]any{"entries": entries}
	return nil
}

func deployedRevision(u *unstructured.Unstructured) (revision, bool) {
	status := object.Map(u.Object, "status")
	at := revision{owner: u.GetUID(), namespace: cmp.Or(object.String(status, "storageNamespace"), flux.SpecOf(u).StorageNamespace())}
	history := object.Maps(status, "history")
	for _, snapshot := range history {
		if state := object.String(snapshot, "status"); state == "deployed" || state == "superseded" {
			at.name, at.number = object.String(snapshot, "name"), int(object.Int(snapshot, "version"))
			return at, true
		}
	}
	// Before 2.2 there is no history either.
	at.name, at.number = flux.SpecOf(u).ReleaseName(), int(object.Int(status, "lastReleaseRevision"))
	return at, len(history) == 0 && at.number > 0
}

func (r *releases) read(at revision) ([]any, error) {
	entries := []any{}
	release, err := storedRelease(r.client, at)
	if release == nil {
		return entries, err
	}
	documents := []string{release.Manifest}
	// Helm stores no subchart, so the CRDs of one are only known by Flux's labels on them.
	for _, crd := range release.Chart.CRDObjects() {
		documents = append(documents, string(crd.File.Data))
	}
	objects, err := parseRelease(r.client, release, documents...)
	for _, u := range objects {
		entries = append(entries, map[string]any{"id": cliobject.UnstructuredToObjMetadata(u).String()})
	}
	return entries, err
}

// Rendered reads from Helm's storage what a HelmRelease has deployed, and which hooks it ran. Any other unit has neither.
func Rendered(client *kube.Client, u *unstructured.Unstructured) (objects []*unstructured.Unstructured, hooks []object.ID, err error) {
	at, deployed := deployedRevision(u)
	if !deployed {
		return nil, nil, nil
	}
	release, err := storedRelease(client, at)
	if release == nil {
		return nil, nil, err
	}
	var documents []string
	for _, hook := range release.Hooks {
		if !hook.LastRun.StartedAt.IsZero() {
			documents = append(documents, hook.Manifest)
		}
	}
	ran, hookErr := parseRelease(client, release, documents...)
	for _, hook := range ran {
		hooks = append(hooks, object.Of(hook))
	}
	objects, err = parseRelease(client, release, release.Manifest)
	return objects, hooks, cmp.Or(err, hookErr)
}

// TestHooks reads from Helm's storage the tests of a HelmRelease, in the order in which Helm runs them.
func TestHooks(client *kube.Client, u *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	at, deployed := deployedRevision(u)
	if !deployed {
		return nil, fmt.Errorf("%s is not installed", object.Of(u))
	}
	release, err := storedRelease(client, at)
	if release == nil {
		return nil, err
	}
	slices.SortStableFunc(release.Hooks, func(a, b *releasev1.Hook) int { return cmp.Or(a.Weight-b.Weight, cmp.Compare(a.Name, b.Name)) })
	var documents []string
	for _, hook := range release.Hooks {
		if slices.Contains(hook.Events, releasev1.HookTest) {
			documents = append(documents, hook.Manifest)
		}
	}
	return parseRelease(client, release, documents...)
}

// storedRelease gives nil for a release that has been uninstalled since, which the next change of its status will say.
func storedRelease(client *kube.Client, at revision) (*releasev1.Release, error) {
	record, err := storage.Init(driver.NewSecrets(client.CoreV1().Secrets(at.namespace))).Get(at.name, at.number)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	release, readable := record.(*releasev1.Release)
	if !readable {
		return nil, fmt.Errorf("the Helm release %s has an unknown format", at.name)
	}
	return release, nil
}

// parseRelease reads manifests of a release, and gives each object the namespace that Helm did.
func parseRelease(client *kube.Client, release *releasev1.Release, documents ...string) ([]*unstructured.Unstructured, error) {
	objects, err := ssautil.ReadObjects(strings.NewReader(strings.Join(documents, "\n---\n")))
	if err != nil {
		// The parser's own words could quote a Secret.
		return nil, fmt.Errorf("the manifest of the Helm release %s cannot be parsed", release.Name)
	}
	for _, u := range objects {
		mapping, err := client.Mapping(u.GroupVersionKind().GroupKind())
		switch {
		case err != nil && !meta.IsNoMatchError(err):
			return nil, err
		case err == nil && mapping.Scope.Name() == meta.RESTScopeNameRoot:
			u.SetNamespace("")
		case u.GetNamespace() == "":
			u.SetNamespace(release.Namespace)
		}
	}
	return objects, nil
}
