package repo

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

const declaredWhy = "declared in " + config.FileName

// readStandIns turns the settings into objects and patches, and lists each for the report.
func (r *reader) readStandIns() error {
	standIns := r.settings.StandIns
	faults := []error{r.readBeforeFlux()}
	// A variable may end up in a Secret, so its value is not shown.
	for _, name := range slices.Sorted(maps.Keys(standIns.Variables)) {
		r.standIn("the variable "+name+" has a test value", declaredWhy)
	}
	r.supplyData(object.ConfigMap, "data", standIns.ConfigMaps)
	r.supplyData(object.Secret, "stringData", standIns.Secrets)
	for _, m := range standIns.Manifests {
		objects, err := r.plain(m.Path, m.Line)
		r.Supplied, faults = append(r.Supplied, objects...), append(faults, err)
		r.standIn("the objects of "+m.Path+" exist without Flux", cmp.Or(m.Why, declaredWhy))
	}
	for _, p := range standIns.Patches {
		faults = append(faults, r.readPatch(p))
	}
	for _, t := range standIns.Terraform {
		r.standIn(fmt.Sprintf("Terraform %s has the outputs %s", t.Name, keys(t.Outputs)), declaredWhy)
	}
	if address := standIns.LoadBalancer.Address; address != "" && address != "none" {
		r.standIn("LoadBalancer Services get the address "+address, declaredWhy)
	}
	for _, o := range slices.Concat(r.Bootstrap.Before, r.Supplied) {
		r.index(o)
	}
	for _, o := range r.Supplied {
		if o.ID.Is(object.ConfigMap, object.Secret) {
			r.standInData[o.ID] = o
		}
	}
	for _, o := range slices.Concat(r.Bootstrap.Before, r.Supplied) {
		if o.ID.IsUnit() && r.units[o.ID] == nil {
			r.addUnit(o, nil)
		}
	}
	if err := errors.Join(faults...); err != nil {
		return config.UsageError{Err: err}
	}
	return nil
}

func keys(values map[string]string) string {
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(values)), ", "), "(none)")
}

// supplyData makes ConfigMaps or Secrets. A later entry for the same object adds to the earlier one.
func (r *reader) supplyData(kind schema.GroupKind, field string, entries []config.Data) {
	for _, d := range entries {
		o := supply(kind, cmp.Or(d.Namespace, r.Bootstrap.Namespace), d.Name, map[string]any{field: map[string]any{}})
		if r.standInData[o.ID] == nil {
			r.Supplied, r.standInData[o.ID] = append(r.Supplied, o), o
		}
		o = r.standInData[o.ID]
		o.File, o.Line = config.FileName, d.Line
		for key, value := range d.Data {
			object.Map(o.Object, field)[key] = value
		}
		if d.Type != "" && kind == object.Secret {
			o.Object["type"] = d.Type
		}
		r.standIn(fmt.Sprintf("%s is supplied, with the keys %s", o.ID, keys(d.Data)), cmp.Or(d.Why, declaredWhy))
	}
}

// plain reads a file or folder that the settings name.
func (r *reader) plain(name string, line int) ([]*Object, error) {
	whole := r.folders["."].whole
	if len(whole.At(build.Clean(name))) == 0 {
		return nil, fmt.Errorf("%s%s is not there. %s", at(line), name, r.missingFix(whole, build.Clean(name)))
	}
	result := whole.Plain(name)
	r.err = cmp.Or(r.err, result.Err)
	for _, file := range result.Read {
		r.noteInputs(whole, whole.At(file))
	}
	var faults []error
	for _, p := range result.Problems {
		faults = append(faults, fmt.Errorf("%s%s:%d: %s", at(line), cmp.Or(p.File, name), max(p.Line, 1), p.Message))
	}
	if len(result.Remote) > 0 {
		faults = append(faults, fmt.Errorf("%s%s has a remote base, which bringup never fetches; keep a copy in the repository", at(line), name))
	}
	if len(faults) == 0 && len(result.Objects) == 0 && result.Err == nil {
		faults = append(faults, fmt.Errorf("%s%s holds no object", at(line), name))
	}
	return whole.objects(result), errors.Join(faults...)
}

func (r *reader) readPatch(p config.Patch) error {
	whole, text := r.folders["."].whole, p.Patch
	if p.Path != "" {
		file, ok := whole.Get(build.Clean(p.Path))
		if !ok {
			return fmt.Errorf("%s%s is not there. %s", at(p.Line), p.Path, r.missingFix(whole, build.Clean(p.Path)))
		}
		r.noteInputs(whole, whole.At(file.Path))
		text = string(file.Data)
	}
	roots, fault := manifest.Parse([]byte(text))
	switch {
	case fault != nil:
		return fmt.Errorf("%sline %d of the patch: %s", at(p.Line), fault.Line, fault.Reason)
	case len(roots) != 1:
		return fmt.Errorf("%sthe patch has %d documents; give each patch its own entry", at(p.Line), len(roots))
	}
	// Every Kustomization gets the patch, and kustomize fails on one with no target where its object is not.
	target := kustomize.Selector{Group: p.Target.Group, Version: p.Target.Version, Kind: p.Target.Kind, Name: p.Target.Name,
		Namespace: p.Target.Namespace, LabelSelector: p.Target.LabelSelector, AnnotationSelector: p.Target.AnnotationSelector}
	if p.Target == (config.Target{}) {
		if target = targetOf(roots[0]); target.Kind == "" || target.Name == "" {
			return fmt.Errorf("%sthe patch names no object; add a target", at(p.Line))
		}
	}
	// One way of writing it serves kustomize and the cluster alike, whatever the file's encoding was.
	clean, err := yaml.Marshal(blockStyle(roots[0]))
	if err != nil {
		return fmt.Errorf("%s%w", at(p.Line), err)
	}
	r.Patches = append(r.Patches, kustomize.Patch{Patch: string(clean), Target: &target})
	r.standIn(describe(target)+" is patched"+strings.TrimSuffix(" by "+p.Path, " by "), cmp.Or(p.Why, declaredWhy))
	return nil
}

// blockStyle keeps kustomize from taking a patch that starts with "[" for JSON.
func blockStyle(root *yaml.Node) *yaml.Node {
	root.Style = 0
	return root
}

func targetOf(patch *yaml.Node) kustomize.Selector {
	kind := schema.FromAPIVersionAndKind(manifest.Text(patch, "apiVersion"), manifest.Text(patch, "kind"))
	return kustomize.Selector{Group: kind.Group, Kind: kind.Kind,
		Name: regexp.QuoteMeta(manifest.Text(patch, "metadata", "name")), Namespace: regexp.QuoteMeta(manifest.Text(patch, "metadata", "namespace"))}
}

func describe(target kustomize.Selector) string {
	parts := slices.DeleteFunc([]string{cmp.Or(target.Kind, "object"), target.Namespace, target.Name}, func(part string) bool { return part == "" })
	text := strings.ReplaceAll(strings.Join(parts, "/"), `\.`, ".")
	if target.Name == "" {
		text = "every " + text
	}
	if selector := strings.TrimSpace(target.LabelSelector + " " + target.AnnotationSelector); selector != "" {
		text += " with " + selector
	}
	return text
}
