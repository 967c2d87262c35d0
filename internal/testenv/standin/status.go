package standin

import (
	"context"
	"slices"
	"strings"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

const standInReason = "StandIn"

var (
	// No controller runs for these groups in any test cluster.
	idleGroups = []string{object.NotificationGroup, object.ImageGroup, object.ExtensionsGroup, object.Terraform.Group}
	fluxGroups = []string{object.SourceGroup, object.KustomizeGroup, object.HelmGroup, object.OperatorGroup}
)

// followStatuses marks objects Ready that would hold a health check up for ever, as their kinds appear.
func (r *Runner) followStatuses(ctx context.Context) {
	followed, read := map[schema.GroupVersionResource]bool{}, map[revision]bool{}
	r.client.Follow(ctx, kube.Follower{Resource: kube.CRDs, Brief: true, Reconcile: func(brief *unstructured.Unstructured) {
		crd := r.definition(ctx, brief, read)
		if crd == nil {
			return
		}
		kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
		for _, version := range crd.Spec.Versions {
			resource := schema.GroupVersionResource{Group: kind.Group, Version: version.Name, Resource: crd.Spec.Names.Plural}
			if followed[resource] || !version.Storage || version.Subresources == nil || version.Subresources.Status == nil {
				continue
			}
			if mark := r.markerFor(kind, version); mark != nil {
				followed[resource] = true
				r.client.Follow(ctx, kube.Follower{Resource: resource, Reconcile: func(u *unstructured.Unstructured) { mark(ctx, u) }})
			}
		}
	}})
}

// revision is one spec of one CRD.
type revision struct {
	uid        types.UID
	generation int64
}

// definition fetches each revision of a CRD once, and only if it may need a stand-in: schemas are most of a cluster's bytes.
func (r *Runner) definition(ctx context.Context, brief *unstructured.Unstructured, read map[revision]bool) *apiextensionsv1.CustomResourceDefinition {
	_, group, _ := strings.Cut(brief.GetName(), ".")
	this := revision{brief.GetUID(), brief.GetGeneration()}
	if read[this] || !r.Plan.Idle(object.ID{Group: group}) && !slices.Contains(idleGroups, group) && !slices.Contains(fluxGroups, group) {
		return nil
	}
	crd, err := r.client.CRD(ctx, brief.GetName())
	if read[this] = err == nil; err != nil {
		return nil
	}
	return crd
}

func (r *Runner) markerFor(kind schema.GroupKind, version apiextensionsv1.CustomResourceDefinitionVersion) func(context.Context, *unstructured.Unstructured) {
	switch {
	case kind == object.Terraform:
		return r.applyTerraform
	case slices.Contains(idleGroups, kind.Group):
		return r.markReady
	case slices.ContainsFunc(r.Repository.Excluded, func(id object.ID) bool { return id.Is(kind) }):
		return func(ctx context.Context, u *unstructured.Unstructured) {
			if slices.Contains(r.Repository.Excluded, object.Of(u)) {
				r.markReady(ctx, u)
			}
		}
	// An object with no status at all counts as healthy, so only a default status can hold a wait up.
	case r.Plan.Idle(object.New(kind, "", "")) && !slices.Contains(fluxGroups, kind.Group) && hasDefaultStatus(version):
		return func(ctx context.Context, u *unstructured.Unstructured) {
			if !current(u) {
				r.note(object.Of(u).String()+" was marked Ready, and is not proved healthy", "its controller does not run here")
				r.markReady(ctx, u)
			}
		}
	}
	return nil
}

func hasDefaultStatus(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
	return version.Schema != nil && version.Schema.OpenAPIV3Schema != nil && version.Schema.OpenAPIV3Schema.Properties["status"].Default != nil
}

func current(u *unstructured.Unstructured) bool {
	result, err := kstatus.Compute(u)
	return err == nil && result.Status == kstatus.CurrentStatus
}

func (r *Runner) markReady(ctx context.Context, u *unstructured.Unstructured) {
	// With no controller, nothing would take its finalizers off.
	if u.GetDeletionTimestamp() != nil {
		_ = r.client.Merge(ctx, object.Of(u), map[string]any{"metadata": map[string]any{"finalizers": nil}})
	} else if !marked(u) {
		_ = r.client.Merge(ctx, object.Of(u), map[string]any{"status": readyStatus(u)}, "status")
	}
}

func marked(u *unstructured.Unstructured) bool {
	return current(u) && slices.ContainsFunc(object.Maps(u.Object, "status", "conditions"), func(condition map[string]any) bool {
		return condition["reason"] == standInReason
	})
}

func readyStatus(u *unstructured.Unstructured) map[string]any {
	return map[string]any{
		"observedGeneration": u.GetGeneration(),
		"conditions": []any{map[string]any{
			"type": "Ready", "status": "True", "reason": standInReason, "message": "bringup stands in for this object's controller",
			"observedGeneration": u.GetGeneration(), "lastTransitionTime": time.Now().UTC().Format(time.RFC3339),
		}},
	}
}
