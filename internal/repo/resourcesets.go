package repo

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/resourceset"
)

func (r *reader) readResourceSet(u *Unit) outcome {
	out := outcome{known: true}
	providers, unknown := r.providers(u)
	if len(unknown) > 0 {
		out.skip(u, "only the cluster knows the inputs from %s", strings.Join(unknown, ", "))
		if object.String(u.Object.Object, "spec", "inputStrategy", "name") == "Permute" {
			return out
		}
	}
	// Template functions such as set can change their inputs.
	rendered, err := resourceset.Render(u.DeepCopy().Object, providers)
	switch {
	case err != nil && u.Parent != nil && u.Parent.PostBuild != nil && slices.ContainsFunc(u.Parent.PostBuild.Undefined, func(v VariableUse) bool { return v.Object == u.Object }):
		out.skip(u, "it does not render while a variable has no value")
	case err != nil:
		out.known = false
		out.findings = append(out.findings, u.Finding(BuildError, "the template does not render: "+err.Error(),
			`Correct the template, or give each input the key. For an optional key, write << get inputs "key" >>.`, err.Field...))
	}
	for _, one := range rendered {
		o := newObject(one.Object)
		if strings.Contains(o.ID.String(), resourceset.RuntimeID) {
			if out.known {
				out.skip(u, "it names objects by inputs.id, which the operator works out in the cluster")
			}
			continue
		}
		o.File, o.Line, o.document, o.within = u.File, u.LineOf(one.Field...), u.document, slices.Concat(u.within, one.Field)
		out.objects = append(out.objects, o)
	}
	return out
}

func (r *reader) providersReadiness(u *Unit) readiness {
	for _, ref := range u.Spec().Inputs() {
		if r.objects[ref.ID] == nil {
			return lacksValues
		}
	}
	return complete
}

// providers returns the Static input providers that a ResourceSet selects, and describes the rest.
func (r *reader) providers(u *Unit) (static []map[string]any, unknown []string) {
	for _, ref := range u.Spec().Inputs() {
		selected := r.selectProviders(u.ID.Namespace, ref.Entry)
		if len(selected) == 0 {
			unknown = append(unknown, "a provider that no manifest creates")
		}
		for _, o := range selected {
			if kind := object.String(o.Object, "spec", "type"); kind == "Static" {
				static = append(static, o.DeepCopy().Object)
			} else {
				unknown = append(unknown, fmt.Sprintf("%s (%s)", o.ID, kind))
			}
		}
	}
	return static, unknown
}

func (r *reader) selectProviders(namespace string, ref map[string]any) []*Object {
	if o := r.objects[object.New(object.InputProvider, namespace, object.String(ref, "name"))]; o != nil {
		return []*Object{o}
	}
	var written metav1.LabelSelector
	if ref["selector"] == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Map(ref, "selector"), &written) != nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil {
		return nil
	}
	var selected []*Object
	for id, o := range r.objects {
		if id.Is(object.InputProvider) && id.Namespace == namespace && selector.Matches(labels.Set(o.GetLabels())) {
			selected = append(selected, o)
		}
	}
	slices.SortFunc(selected, func(a, b *Object) int { return object.Compare(a.ID, b.ID) })
	return selected
}
