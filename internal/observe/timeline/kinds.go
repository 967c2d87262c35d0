package timeline

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

// followKinds keeps the watches in step with Flux's CRDs, which a repository may add or replace as it comes up.
func (t *Timeline) followKinds(ctx context.Context, client *kube.Client) {
	handled := map[string]int64{}
	client.Follow(ctx, kube.Follower{Resource: kube.CRDs, Brief: true, Reconcile: func(brief *unstructured.Unstructured) {
		name := brief.GetName()
		_, group, _ := strings.Cut(name, ".")
		if handled[name] == brief.GetGeneration() || !slices.ContainsFunc(watched, func(kind schema.GroupKind) bool { return kind.Group == group }) {
			return
		}
		// What fails is tried again in a second.
		if crd, err := client.CRD(ctx, name); err == nil && t.adapt(ctx, client, crd) == nil {
			handled[name] = brief.GetGeneration()
		}
	}})
}

// adapt starts a watch on a kind that has none, or whose version is no longer served.
func (t *Timeline) adapt(ctx context.Context, client *kube.Client, crd *apiextensionsv1.CustomResourceDefinition) error {
	kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
	if crd.Generation > 1 {
		t.replaced.Store(kind, true)
	}
	if !slices.Contains(watched, kind) || apihelpers.HasServedCRDVersion(crd, t.watching()[kind].resource.Version) {
		return nil
	}
	version, err := apihelpers.GetCRDStorageVersion(crd)
	if err != nil {
		return err
	}
	return t.start(ctx, client, kind, schema.GroupVersionResource{Group: kind.Group, Version: version, Resource: crd.Spec.Names.Plural})
}
