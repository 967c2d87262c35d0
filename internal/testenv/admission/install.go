package admission

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

const patience = time.Minute

// probed has one kind of each API group that the policies change.
var probed = map[schema.GroupKind]string{
	object.ConfigMap: "configmaps", object.GitRepository: "gitrepositories", object.Kustomization: "kustomizations",
	object.HelmRelease: "helmreleases", object.ResourceSet: "resourcesets",
}

// Installed is a set of policies that has been sent to a cluster.
type Installed struct {
	client *kube.Client
	probe  string
}

// Install replaces bringup's policies in the cluster.
func Install(ctx context.Context, client *kube.Client, policies []Policy) (*Installed, error) {
	id := Digest(policies)
	installed := &Installed{client: client, probe: "probe-" + id}
	mapping, err := client.Mapping(policyKind)
	if meta.IsNoMatchError(err) {
		return installed, installWebhook(ctx, client, append(slices.Clone(policies), probePolicy(installed.probe)))
	} else if err != nil {
		return nil, err
	}
	apply := func(policy Policy) error {
		for _, u := range policy.objects(mapping.GroupVersionKind.Version, id) {
			if _, err := client.Apply(ctx, u); err != nil {
				return err
			}
		}
		return nil
	}
	var group errgroup.Group
	group.SetLimit(8)
	for _, policy := range policies {
		group.Go(func() error { return apply(policy) })
	}
	if err := errors.Join(group.Wait(), removeOthers(ctx, client, id)); err != nil {
		return nil, err
	}
	// The API server takes policies up in order, so once this last one works, they all do.
	return installed, apply(probePolicy(installed.probe))
}

// Digest tells one set of policies from another.
func Digest(policies []Policy) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, policies)))[:16]
}

func removeOthers(ctx context.Context, client *kube.Client, id string) error {
	for _, kind := range []schema.GroupKind{bindingKind, policyKind} {
		resource, err := client.Resource(kind, "")
		if err == nil {
			err = resource.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: ownerLabel + "," + ownerLabel + "!=" + id})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func probePolicy(name string) Policy {
	policy := Policy{
		name: name, labels: map[string]any{ownerLabel: name}, condition: "true",
		mutations: []string{Set("/metadata/annotations", `{"seen": "true"}`)},
	}
	for _, kind := range slices.SortedFunc(maps.Keys(probed), func(a, b schema.GroupKind) int { return cmp.Compare(a.Kind, b.Kind) }) {
		policy.resources = append(policy.resources, resources(kind.Group, probed[kind])...)
	}
	return policy
}

// AwaitBuiltIn waits until the policies apply to built-in kinds.
func (i *Installed) AwaitBuiltIn(ctx context.Context) error {
	return kube.Eventually(ctx, patience, "waiting for the admission policies", func(ctx context.Context) error {
		result, err := i.dryRun(ctx, object.ConfigMap)
		if err == nil && len(result.GetAnnotations()) == 0 {
			return errors.New("they have no effect")
		}
		return err
	})
}

// AwaitFlux waits until they also apply to Flux's kinds. The API server looks for new schemas
// every five seconds, and until then refuses what a policy would change.
func (i *Installed) AwaitFlux(ctx context.Context) error {
	if err := i.AwaitBuiltIn(ctx); err != nil {
		return err
	}
	for kind := range probed {
		err := kube.Eventually(ctx, patience, "waiting for admission of "+kind.Kind, func(ctx context.Context) error {
			_, err := i.dryRun(ctx, kind)
			if meta.IsNoMatchError(err) || apierrors.IsInvalid(err) {
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (i *Installed) dryRun(ctx context.Context, kind schema.GroupKind) (*unstructured.Unstructured, error) {
	mapping, err := i.client.Mapper.RESTMapping(kind)
	if err != nil {
		return nil, err
	}
	probe := &unstructured.Unstructured{}
	probe.SetGroupVersionKind(mapping.GroupVersionKind)
	probe.SetNamespace(metav1.NamespaceSystem)
	probe.SetName(i.probe)
	probe.SetLabels(map[string]string{ownerLabel: i.probe})
	// The API server would sleep for two seconds before a plain create of a kind that is this new.
	return i.client.ApplyWith(ctx, probe, metav1.ApplyOptions{FieldManager: kube.FieldManager, DryRun: []string{metav1.DryRunAll}})
}
