package repo

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/internal/repo/build"
)

// The charts of the Flux Operator.
const (
	operatorChart = "flux-operator"
	instanceChart = "flux-instance"
)

func isInstance(o *Object) bool { return o.ID.Is(object.FluxInstance) }

// releaseOf returns the HelmRelease by which a unit installs a chart in this cluster, or nil.
func (r *Repository) releaseOf(chart string) *Object {
	for _, u := range r.Units {
		if u.ID.Is(object.HelmRelease) && !u.Suspended && !r.IsIdle(u.ID) && path.Base(r.chartOf(u.Object)) == chart {
			return u.Object
		}
	}
	return nil
}

// parseValues gives nothing for a text that is no mapping, which Flux reports.
func parseValues(text []byte) map[string]any {
	var values map[string]any
	if data, err := yaml.YAMLToJSON(text); err == nil {
		_ = utiljson.Unmarshal(data, &values)
	}
	return values
}

func merge(into, from map[string]any) {
	for key, value := range from {
		inner, isMap := value.(map[string]any)
		if old := object.Map(into, key); isMap && old != nil {
			merge(old, inner)
		} else {
			into[key] = value
		}
	}
}

// instanceOf returns the FluxInstance that the flux-instance chart renders for a release.
func (r *Repository) instanceOf(release *Object) *Object {
	o := instanceOfValues(r.Values(release), release.Spec().TargetNamespace())
	o.File, o.Line = release.File, release.LineOf("spec", "values", "instance")
	return o
}

func instanceOfValues(values map[string]any, namespace string) *Object {
	spec := map[string]any{
		"distribution": map[string]any{"version": "2.x", "registry": "ghcr.io/fluxcd",
			"artifact": "oci://" + strings.TrimSuffix(pins.Manifests, "v"+pins.Operator) + "latest"},
		"components": []any{"source-controller", "kustomize-controller", "helm-controller", "notification-controller"},
		"cluster":    map[string]any{"type": "kubernetes", "domain": "cluster.local", "networkPolicy": true, "multitenant": false, "tenantDefaultServiceAccount": "default"},
		"kustomize":  map[string]any{"patches": []any{}},
		"sync":       map[string]any{"kind": object.GitRepository.Kind, "interval": "1m"},
	}
	given := object.Map(values, "instance")
	for key, needs := range map[string]string{"distribution": "", "components": "", "cluster": "", "commonMetadata": "", "kustomize": "", "sync": "url", "storage": "size", "sharding": "shards"} {
		// The chart drops empty texts, and the sections that lack their main value.
		section := object.Map(given, key)
		for name, value := range section {
			if value == "" {
				delete(section, name)
			}
		}
		shards, isList := section[needs].([]any)
		switch {
		case needs != "" && (section[needs] == nil || isList && len(shards) == 0):
			delete(spec, key)
		case given[key] != nil:
			merge(spec, map[string]any{key: given[key]})
		}
	}
	return supply(object.FluxInstance, cmp.Or(namespace, fluxSystem), "flux", map[string]any{"spec": spec})
}

// declaredInstance returns the FluxInstance of a file that is only applied by hand, or given to Helm by a script.
func (r *reader) declaredInstance(declaration []*Object) *Object {
	if o := first(declaration, isInstance); o != nil {
		return o
	}
	if release := first(declaration, func(o *Object) bool { return object.Map(o.Object, "spec", "values", "instance", "sync") != nil }); release != nil {
		return r.instanceOf(release)
	}
	whole := r.folders["."].whole
	for _, name := range r.entry.Declaration {
		file, _ := whole.Get(name)
		if values := parseValues(file.Data); object.Map(values, "instance", "sync") != nil {
			o := instanceOfValues(values, fluxSystem)
			o.File, o.Line = name, whole.Index(name).Documents[0].LineOf("instance")
			return o
		}
	}
	if r.entry.Path == "." {
		return nil
	}
	for _, f := range whole.Under(r.entry.Path) {
		if build.IsYAML(f.Path) && bytes.Contains(f.Data, []byte(object.FluxInstance.Kind)) {
			if o := first(whole.objects(whole.Plain(f.Path)), isInstance); o != nil {
				r.noteInputs(whole, whole.At(f.Path))
				return o
			}
		}
	}
	return nil
}

// syncOf returns the source and Kustomization that the operator makes of spec.sync.
func (r *reader) syncOf(instance *Object) (source, root *Object) {
	sync := object.Map(instance.Object, "spec", "sync")
	kind := schema.GroupKind{Group: object.SourceGroup, Kind: object.String(sync, "kind")}
	name, dir := cmp.Or(object.String(sync, "name"), r.Bootstrap.Namespace), object.String(sync, "path")
	if Unresolved(dir) {
		dir = r.entryInSource()
	}
	refKey := "name"
	if kind == object.OCIRepository {
		refKey = "tag"
	}
	source = supply(kind, r.Bootstrap.Namespace, name, map[string]any{"spec": map[string]any{
		"interval": "1m", "url": object.String(sync, "url"), "ref": map[string]any{refKey: object.String(sync, "ref")}}})
	root = suppliedKustomization(name, dir, source.ID)

	// Only the patches that can reach these two matter; one that names a controller would find no target here.
	var patches []any
	for _, patch := range object.Maps(instance.Object, "spec", "kustomize", "patches") {
		if text := object.String(patch, "patch"); patch["target"] != nil || strings.Contains(text, ".toolkit.fluxcd.io/v1") {
			patches = append(patches, patch)
		}
	}
	if result := build.Patch([]map[string]any{source.Object, root.Object}, patches); len(result.Objects) == 2 {
		for _, o := range r.folders["."].whole.objects(result) {
			if o.ID.Is(object.Kustomization) {
				root = o
			} else {
				source = o
			}
		}
	}
	for _, o := range []*Object{source, root} {
		o.File, o.Line, o.document = instance.File, instance.LineOf("spec", "sync"), nil
	}
	return source, root
}

// completeInstance settles the FluxInstance, once the whole repository has been read.
func (r *reader) completeInstance() {
	b, all := &r.Bootstrap, r.Objects()
	b.OperatorRelease = r.releaseOf(operatorChart)
	if b.Instance == nil {
		b.Instance = first(all, isInstance)
	}
	if release := r.releaseOf(instanceChart); release != nil && (b.Instance == nil || r.owners[b.Instance.ID] == nil || r.owners[b.Instance.ID].Object == release) {
		b.InstanceRelease, b.Instance = release, cmp.Or(b.Instance, r.instanceOf(release))
	}
	// A Flux that installs itself may run the operator as one more application.
	operatorComesLater := b.OperatorRelease != nil && (len(b.Components) > 0 || slices.ContainsFunc(r.Units, r.InstallsFlux))
	if b.Instance == nil && !operatorComesLater && first(all, func(o *Object) bool { return o.ID.Group == object.OperatorGroup }) != nil {
		b.Instance = suppliedInstance(b.Namespace, first(all, func(o *Object) bool { return o.ID.Group == object.ImageGroup }) != nil)
		r.standIn(b.Instance.ID.String()+" is supplied", "the repository uses the Flux Operator's kinds and declares no FluxInstance")
	}
	if b.Instance != nil && r.units[b.Instance.ID] == nil {
		r.index(b.Instance)
		r.units[b.Instance.ID] = &Unit{Object: b.Instance}
		r.Units = slices.Insert(r.Units, 0, r.units[b.Instance.ID])
	}
}

func suppliedInstance(namespace string, withImages bool) *Object {
	controllers := []any{"source-controller", "kustomize-controller", "helm-controller", "notification-controller"}
	if withImages {
		controllers = append(controllers, "image-reflector-controller", "image-automation-controller")
	}
	return supply(object.FluxInstance, namespace, "flux", map[string]any{"spec": map[string]any{
		"distribution": map[string]any{"version": pins.Flux, "registry": "ghcr.io/fluxcd"}, "components": controllers}})
}
