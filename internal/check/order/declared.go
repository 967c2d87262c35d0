package order

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// Declared returns the facts that a cluster would have once all of a repository had come up.
func Declared(r *repo.Repository) *Facts {
	manifests := Manifests(r.Facts().Manifests)
	f := &Facts{Repository: r, Present: map[object.ID]Origin{}, Before: r.BeforeFlux(), Resources: map[schema.GroupKind]string{},
		Webhooks: manifests.Webhooks(), Grants: manifests.Grants(), offline: true}
	for id := range maps.Keys(f.Before) {
		f.Present[id] = Origin{}
	}
	for _, o := range r.Objects() {
		f.add(o)
	}
	for _, u := range r.Units {
		if u.Suspended {
			continue
		}
		unit := Unit{Unstructured: u.Unstructured}
		for _, o := range u.Objects {
			if o.IsHook() {
				unit.Hooks = append(unit.Hooks, o.ID)
				continue
			}
			if unit.Inventory = append(unit.Inventory, o.ID); o.Rendered != nil {
				unit.Rendered = append(unit.Rendered, o.Unstructured)
			}
		}
		if namespace, created := u.Spec().CreatedNamespace(); created && !f.has(namespace) {
			f.Present[namespace] = Origin{Labels: map[string]string{corev1.LabelMetadataName: namespace.Name}}
		}
		for _, ref := range slices.Concat(u.Spec().Variables(), u.Spec().Values()) {
			if r.Maker(ref.ID) != nil && !f.has(ref.ID) {
				f.Present[ref.ID] = Origin{}
			}
		}
		f.Units = append(f.Units, unit)
	}
	return f
}

func (f *Facts) add(o *repo.Object) {
	if kind := o.ID.GroupKind(); f.Resources[kind] == "" {
		plural, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
		f.Resources[kind] = plural.Resource
	}
	if o.ID.Is(object.CRD) {
		kind := schema.GroupKind{Group: object.String(o.Object, "spec", "group"), Kind: object.String(o.Object, "spec", "names", "kind")}
		f.Resources[kind] = object.String(o.Object, "spec", "names", "plural")
	}
	if !o.ID.Is(SuppliedKinds...) {
		return
	}
	labels := map[string]string{}
	maps.Copy(labels, f.Present[o.ID].Labels)
	// Without server-side apply, Helm leaves a CRD of the crds folder alone if it is there.
	if o.Rendered == nil || !o.Rendered.Upfront || o.Rendered.Release.AppliesServerSide(f.Repository.Flux.Behaviour) {
		maps.Copy(labels, o.GetLabels())
	}
	if o.ID.Is(object.Namespace) {
		labels[corev1.LabelMetadataName] = o.ID.Name
	}
	f.Present[o.ID] = Origin{Labels: labels}
}

// doubt says why a gap that the files show may be none in a cluster, or returns "".
func (p *prover) doubt(found gap) string {
	r := p.cluster.Repository
	if !p.cluster.offline {
		return ""
	}
	if user := r.Unit(found.user); user != nil && user.Release != nil && user.Release.Lacking != "" {
		return "With all of its values the chart may render otherwise."
	}
	if script := r.UndeclaredBootstrap; script != "" {
		return "If " + script + " installs it before Flux, list that under beforeFlux in bringup.yaml; bringup init proposes the entries."
	}
	if i := slices.IndexFunc(r.Bootstrap.Charts, func(c *repo.Chart) bool { return !c.Known }); i >= 0 {
		return "It may also come from " + r.Bootstrap.Charts[i].String() + ", which was not read."
	}
	for _, u := range r.Units {
		mayBring := !u.ID.Is(object.FluxInstance, object.HelmRelease) || u.ID.Is(object.HelmRelease) && found.supplied.Is(object.CRD)
		if !u.Known && !u.Suspended && mayBring && p.Precedes(graph.Healthy(u.ID), p.BeginsWith(found.user, found.by)) {
			return "It may also come from " + u.ID.String() + ", which was not read."
		}
	}
	return ""
}
