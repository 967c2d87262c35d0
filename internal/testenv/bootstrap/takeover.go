package bootstrap

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// What is applied under the name of the controller that will take it over keeps no field that the repository lacks.
const (
	helmManager      = "helm-controller"
	kustomizeManager = "kustomize-controller"
)

const operatorName = "flux-operator"

// shapeForChart gives the operator's manifests the names and selector of its chart, so that the repository's
// release takes them over. A Deployment's selector cannot be changed, and under another name two operators would run.
func shapeForChart(objects []*unstructured.Unstructured, release *repo.Object, values map[string]any) {
	instance := release.Spec().ReleaseName()
	name := cmp.Or(object.String(values, "nameOverride"), operatorName)
	fullName := instance
	if !strings.Contains(instance, name) {
		fullName = instance + "-" + name
	}
	fullName = cmp.Or(object.String(values, "fullnameOverride"), fullName)
	fullName = strings.TrimSuffix(fullName[:min(len(fullName), 63)], "-")
	account := cmp.Or(object.String(values, "serviceAccount", "name"), fullName)
	selector := map[string]any{"app.kubernetes.io/name": name, "app.kubernetes.io/instance": instance}

	for _, u := range objects {
		spec := object.Map(u.Object, "spec")
		switch id := object.Of(u); {
		case id.Is(object.Namespace):
			continue
		case id.Is(object.Deployment):
			u.SetName(fullName)
			spec["selector"] = map[string]any{"matchLabels": maps.Clone(selector)}
			maps.Copy(object.Map(spec, "template", "metadata", "labels"), selector)
			object.Map(spec, "template", "spec")["serviceAccountName"] = account
		case id.Is(object.Service):
			u.SetName(fullName)
			spec["selector"] = maps.Clone(selector)
		case id.Is(object.ServiceAccount):
			u.SetName(account)
		}
		for _, subject := range object.Maps(u.Object, "subjects") {
			subject["name"] = account
		}
		markAsReleased(u, release)
	}
}

// leaveTo prepares a generated Flux for the Kustomization or HelmRelease that installs the repository's own.
func (p *Plan) leaveTo(unit *repo.Object) {
	p.manager = kustomizeManager
	if !unit.ID.Is(object.HelmRelease) {
		return
	}
	p.manager = helmManager
	for _, u := range p.objects {
		markAsReleased(u, unit)
	}
}

// takesFluxOver reports whether the repository applies manifests of Flux that bringup could not read, and so start with.
func takesFluxOver(r *repo.Repository) bool {
	b := r.Bootstrap
	if b.Instance != nil {
		return b.InstanceRelease != nil || b.OperatorRelease != nil
	}
	return len(b.Components) == 0 && (r.Flux.Version != "" || slices.ContainsFunc(r.Units, r.InstallsFlux))
}

// markAsReleased lets a release take an object over even where it may not take what is another's.
func markAsReleased(u *unstructured.Unstructured, release *repo.Object) {
	u.SetLabels(config.Overlaid(u.GetLabels(), map[string]string{"app.kubernetes.io/managed-by": "Helm"}))
	u.SetAnnotations(config.Overlaid(u.GetAnnotations(), map[string]string{
		"meta.helm.sh/release-name":      release.Spec().ReleaseName(),
		"meta.helm.sh/release-namespace": release.Spec().TargetNamespace(),
	}))
}

// Start applies the objects that start the reconciliation. A FluxInstance that a chart makes is left for its release to take over.
func Start(ctx context.Context, client *kube.Client, b repo.Bootstrap) error {
	if b.Instance != nil {
		instance, manager := b.Instance.DeepCopy(), kube.FieldManager
		if b.InstanceRelease != nil {
			manager = helmManager
			markAsReleased(instance, b.InstanceRelease)
		}
		if err := apply(ctx, client, manager, []*unstructured.Unstructured{instance}); err != nil {
			return err
		}
	}
	return Apply(ctx, client, b.Sync)
}
