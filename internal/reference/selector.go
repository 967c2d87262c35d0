package reference

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
)

// PodKind is that of a pod.
var PodKind = schema.GroupKind{Kind: "Pod"}

// Selector is a field that picks objects by their labels.
type Selector struct {
	Kind   schema.GroupKind
	Field  []string
	Labels map[string]any
	// Namespaces is empty for all.
	Namespaces []string
}

// selectors maps each kind to the path of its labels, and what they pick.
var selectors = map[string]Selector{
	"Service.":                             {Kind: PodKind, Field: []string{"spec", "selector"}},
	"PodMonitor.monitoring.coreos.com":     {Kind: PodKind, Field: []string{"spec", "selector", "matchLabels"}},
	"ServiceMonitor.monitoring.coreos.com": {Kind: object.Service, Field: []string{"spec", "selector", "matchLabels"}},
}

// SelectorOf returns the selector of an object, if it asks for any label.
func SelectorOf(u *unstructured.Unstructured) (Selector, bool) {
	s, found := entryFor(selectors, u.GroupVersionKind().GroupKind())
	if !found {
		return s, false
	}
	s.Field, s.Labels = slices.Clone(s.Field), object.Map(u.Object, s.Field...)
	if s.Namespaces = object.Strings(u.Object, "spec", "namespaceSelector", "matchNames"); len(s.Namespaces) == 0 {
		s.Namespaces = []string{u.GetNamespace()}
	}
	if object.Bool(u.Object, "spec", "namespaceSelector", "any") {
		s.Namespaces = nil
	}
	return s, len(s.Labels) > 0 && object.String(u.Object, "spec", "type") != "ExternalName"
}

// Unmet lists the keys of a selector that labels lack, or give another value.
func Unmet(selector, labels map[string]any) []string {
	return slices.DeleteFunc(keysOf(selector), func(key string) bool {
		return labels[key] != nil && fmt.Sprint(labels[key]) == fmt.Sprint(selector[key])
	})
}

// podlessGroups are the API groups whose controllers start no lasting pod beside an object.
var podlessGroups = []string{"cert-manager.io", "external-secrets.io", "bitnami.com"}

// MayRunPods reports whether the controller of a kind may make pods and Services that no manifest shows.
func MayRunPods(kind schema.GroupKind) bool {
	podless := slices.ContainsFunc([]string{"Route", "Monitor", "Rule", "Policy", "Grant", "Dashboard"}, func(ending string) bool { return strings.HasSuffix(kind.Kind, ending) })
	return !podless && !object.IsBuiltIn(kind.Group) && !object.IsFlux(kind.Group) && !slices.Contains(podlessGroups, kind.Group)
}
