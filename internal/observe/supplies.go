package observe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/bringup-dev/bringup/internal/check/order"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

// Present lists the objects of a cluster that one unit may supply to another.
func Present(ctx context.Context, client *kube.Client) (map[object.ID]order.Origin, error) {
	present := map[object.ID]order.Origin{}
	for _, kind := range order.SuppliedKinds {
		objects, err := client.ListMetadata(ctx, kind)
		if err != nil {
			return nil, fmt.Errorf("listing %s objects: %w", kind.Kind, err)
		}
		for id, metadata := range objects {
			origin := order.Origin{Labels: metadata.Labels}
			for _, owner := range metadata.OwnerReferences {
				origin.Owners = append(origin.Owners, object.New(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), id.Namespace, owner.Name))
			}
			present[id] = origin
		}
	}
	return present, nil
}

// CompleteFacts reads those facts for the order proof that the timeline does not have.
func CompleteFacts(ctx context.Context, client *kube.Client, f *order.Facts) (err error) {
	if f.Present, err = Present(ctx, client); err != nil {
		return err
	}
	_, lists, err := client.Discovery().ServerGroupsAndResources()
	// An aggregated API whose pod is down has no CRD to wait for.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return err
	}
	f.Resources = map[schema.GroupKind]string{}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				f.Resources[schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind).GroupKind()] = resource.Name
			}
		}
	}
	for i, unit := range f.Units {
		if f.Units[i].Rendered, f.Units[i].Hooks, err = timeline.Rendered(client, unit.Unstructured); err != nil {
			return err
		}
	}
	manifests := order.Manifests{}
	for _, kind := range slices.Concat(order.RightsKinds, order.WebhookKinds, order.ServerKinds) {
		list, err := client.List(ctx, kind, "")
		if err != nil {
			return err
		}
		for _, u := range list {
			manifests[object.Of(&u)] = &u
		}
	}
	f.Grants, f.Webhooks = manifests.Grants(), manifests.Webhooks()
	return nil
}
