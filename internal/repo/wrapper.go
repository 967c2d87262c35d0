package repo

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gosimple/slug"

	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/entry"
	"github.com/bringup-dev/bringup/internal/report"
)

// wrap supplies a Kustomization for each layer of each component, as a fleet repository would.
func (r *reader) wrap() {
	r.Wrapped, r.Bootstrap.Namespace = true, fluxSystem
	r.rootSource = r.suppliedSource(object.New(object.GitRepository, fluxSystem, fluxSystem))
	r.index(r.rootSource)
	r.Bootstrap.Sync = []*Object{r.rootSource}
	content := r.source(r.rootSource.ID)
	for _, c := range entry.Components(content.Source) {
		if slices.Contains(c.Overlays(content.Source), r.Env) {
			r.wrapComponent(c, content)
		} else {
			r.NotChecked = append(r.NotChecked, report.NotChecked{What: "the component " + c.Dir, Why: "it has no overlay " + r.Env})
		}
	}
	r.standIn("each component gets a Kustomization for each phase, in an inferred order", "the repository leaves them to a fleet repository")
}

func (r *reader) wrapComponent(c entry.Component, content *source) {
	unitName := func(name, layer string) string { return strings.TrimSuffix(name+"-"+layer, "-") }
	name := cmp.Or(slug.Make(strings.ReplaceAll(path.Base(c.Dir), "_", "-")), "apps")
	if slices.ContainsFunc(c.Layers, func(layer string) bool {
		return r.units[object.New(object.Kustomization, fluxSystem, unitName(name, layer))] != nil
	}) {
		name = slug.Make(strings.ReplaceAll(c.Dir, "_", "-"))
	}
	var previous *Unit
	home := name
	for _, layer := range c.Layers {
		dir := cmp.Or(c.Overlay(content.Source, layer, r.Env), path.Join(c.Dir, layer, "base"))
		if !content.IsDir(dir) {
			continue
		}
		o := suppliedKustomization(unitName(name, layer), "./"+dir, r.rootSource.ID)
		spec := object.Map(o.Object, "spec")
		spec["wait"] = true
		spec["postBuild"] = map[string]any{"substituteStrategy": "Always",
			"substituteFrom": []any{map[string]any{"kind": "ConfigMap", "name": ClusterVars, "optional": true}}}

		// Objects that name no namespace rely on the fleet to give them one.
		objects := content.objects(content.Plain(dir))
		if placed := first(objects, func(o *Object) bool { return o.ID.Namespace != "" }); placed != nil && !Unresolved(placed.ID.Namespace) {
			home = placed.ID.Namespace
		}
		if first(objects, func(o *Object) bool { return o.ID.Namespace != "" && o.ID.Namespace != home }) == nil &&
			first(objects, func(o *Object) bool {
				return o.ID.Namespace == "" && (r.Namespaced(o.ID.GroupKind()) || mayBeNamespaced(o.ID))
			}) != nil {
			spec["targetNamespace"] = home
		}
		r.index(o)
		r.Bootstrap.Sync = append(r.Bootstrap.Sync, o)
		u := r.addUnit(o, nil)
		if layer == "" {
			u.Component = name
		}
		if previous != nil {
			u.waitFor(previous)
		}
		previous = u
	}
}

// mayBeNamespaced is true of a custom kind; the API server ignores a namespace that such a kind does not need.
func mayBeNamespaced(id object.ID) bool {
	return !object.IsBuiltIn(id.Group) && !strings.HasPrefix(id.Kind, "Cluster")
}

func (u *Unit) waitFor(other *Unit) {
	u.DependsOn = append(u.DependsOn, other.ID)
	spec := object.Map(u.Object.Object, "spec")
	list, _ := spec["dependsOn"].([]any)
	spec["dependsOn"] = append(list, map[string]any{"name": other.ID.Name})
}

func (u *Unit) top() *Unit {
	for u.Parent != nil {
		u = u.Parent
	}
	return u
}

// completeWrapper orders the components by who supplies what, and supplies what none of them does.
func (r *reader) completeWrapper() {
	lacking := map[object.ID]bool{}
	g := graph.New(r.Facts())
	for _, u := range r.Units {
		for _, need := range g.Needs(u.ID) {
			if supplier := r.supplier(g, need.ID); supplier != nil {
				r.infer(u.top(), supplier.top(), need.String())
			} else if r.objects[need.ID] == nil && !Unresolved(need.ID.String()) {
				lacking[need.ID] = true
			}
		}
	}
	r.waitForCharts()
	var supplied []*Object
	for _, id := range slices.SortedFunc(maps.Keys(lacking), object.Compare) {
		switch {
		case id.Is(object.Namespace) && id.Name != fluxSystem && !slices.Contains(systemNamespaces, id.Name):
			supplied = append(supplied, supply(object.Namespace, "", id.Name, map[string]any{}))
			r.standIn(id.String()+" is supplied", "the manifests use it, and none creates it")
		case id.Is(object.ServiceAccount):
			supplied = append(supplied, r.supplyAccount(id, supplied)...)
		}
	}
	for _, o := range supplied {
		r.index(o)
	}
	r.Bootstrap.Sync = slices.Concat(supplied, r.Bootstrap.Sync)
}

func (r *reader) supplyAccount(id object.ID, supplied []*Object) []*Object {
	r.standIn(id.String()+" is supplied, as a cluster admin", "Flux impersonates it, and no manifest creates it")
	var objects []*Object
	// The account is made before Flux runs, so it cannot wait for a component to make its namespace.
	if namespace := object.New(object.Namespace, "", id.Namespace); r.owners[namespace] != nil && first(supplied, func(o *Object) bool { return o.ID == namespace }) == nil {
		objects = append(objects, supply(object.Namespace, "", id.Namespace, map[string]any{}))
	}
	return append(objects, supply(object.ServiceAccount, id.Namespace, id.Name, map[string]any{}),
		supply(object.ClusterRoleBinding, "", "bringup-"+id.Namespace+"-"+id.Name, map[string]any{
			"roleRef":  map[string]any{"apiGroup": object.ClusterRole.Group, "kind": "ClusterRole", "name": "cluster-admin"},
			"subjects": []any{map[string]any{"kind": "ServiceAccount", "namespace": id.Namespace, "name": id.Name}},
		}))
}

// waitForCharts makes a layer that uses a kind of unknown origin wait for every chart that could bring it.
func (r *reader) waitForCharts() {
	var withCharts, users []*Unit
	unknownKind := map[*Unit]string{}
	for _, u := range r.Units {
		top := u.top()
		if u.ID.Is(object.HelmRelease) && u.mayBringKinds() && top.Layer == entry.Layers[0] && !slices.Contains(withCharts, top) {
			withCharts = append(withCharts, top)
		}
		if o := first(u.Objects, r.isOfUnknownKind); o != nil && unknownKind[top] == "" {
			users, unknownKind[top] = append(users, top), o.ID.Kind
		}
	}
	for _, u := range users {
		for _, supplier := range withCharts {
			// Between two controllers layers that both lack a kind, a wrong guess would be a deadlock.
			if (u.Layer == entry.Layers[1] || unknownKind[supplier] == "") && !graph.Reachable(supplier.ID, r.dependencies)[u.ID] {
				r.infer(u, supplier, fmt.Sprintf("no manifest defines the kind %s, so it may come from a chart of %s", unknownKind[u], cmp.Or(supplier.Component, supplier.ID.Name)))
			}
		}
	}
}

// mayBringKinds is true of a release that was not read, or whose controller may install CRDs itself.
func (u *Unit) mayBringKinds() bool {
	return !u.Known || slices.ContainsFunc(u.Objects, func(o *Object) bool {
		return o.ID.Is(object.ClusterRole) && object.PathTo(o.Object["rules"], "customresourcedefinitions") != nil
	})
}

func (r *Repository) isOfUnknownKind(o *Object) bool {
	return !object.IsBuiltIn(o.ID.Group) && !object.IsFlux(o.ID.Group) && r.definitions[o.ID.GroupKind()] == nil
}

func (r *reader) infer(u, supplier *Unit, because string) {
	if u != supplier && u.File == "" && supplier.File == "" && !slices.Contains(u.DependsOn, supplier.ID) {
		u.waitFor(supplier)
		r.InferredOrder = append(r.InferredOrder, report.Dependency{Unit: u.ID.String(), Needs: supplier.ID.String(), Because: because})
	}
}

// dependencies lists those of a unit, with the ones that have been inferred so far.
func (r *reader) dependencies(id object.ID) []object.ID {
	if u := r.units[id]; u != nil {
		return u.DependsOn
	}
	return nil
}
