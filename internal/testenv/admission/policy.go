// Package admission turns a repository into its test cluster without rewriting a file: MutatingAdmissionPolicies
// change objects as Flux applies them, wherever they come from. Every change gives the same result when
// repeated, so Flux sees no drift.
package admission

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	policyGroup = "admissionregistration.k8s.io"
	ownerLabel  = "bringup.dev/policy"
)

var (
	policyKind  = schema.GroupKind{Group: policyGroup, Kind: "MutatingAdmissionPolicy"}
	bindingKind = schema.GroupKind{Group: policyGroup, Kind: "MutatingAdmissionPolicyBinding"}
)

// Policy changes some objects when they are created or updated.
type Policy struct {
	name      string
	resources []schema.GroupResource
	labels    map[string]any
	// condition selects objects; without one, all that have a spec.
	condition string
	// mutations each give a list of JSON patches, and see the result of the one before.
	mutations []string
}

// New makes a policy for some resources of a group, which are given with spaces between them.
func New(name, group, names, condition string, mutations ...string) Policy {
	return Policy{name: name, resources: resources(group, strings.Fields(names)...), condition: condition, mutations: mutations}
}

func resources(group string, names ...string) []schema.GroupResource {
	var list []schema.GroupResource
	for _, name := range names {
		list = append(list, schema.GroupResource{Group: group, Resource: name})
	}
	return list
}

// selection has the fields that choose objects by kind and label. A policy and a webhook differ in their name for the rules.
func (p Policy) selection(rulesField string) map[string]any {
	var rules []any
	for _, resource := range p.resources {
		rules = append(rules, map[string]any{
			"apiGroups": []any{resource.Group}, "apiVersions": []any{"*"}, "resources": []any{resource.Resource},
			"operations": []any{"CREATE", "UPDATE"},
		})
	}
	fields := map[string]any{rulesField: rules}
	if p.labels != nil {
		fields["objectSelector"] = map[string]any{"matchLabels": p.labels}
	}
	return fields
}

func (p Policy) matchConditions() []any {
	return []any{map[string]any{"name": "selected", "expression": cmp.Or(p.condition, "has(object.spec)")}}
}

// objects returns the policy and its binding.
func (p Policy) objects(version, set string) []*unstructured.Unstructured {
	var mutations []any
	for _, expression := range p.mutations {
		mutations = append(mutations, map[string]any{"patchType": "JSONPatch", "jsonPatch": map[string]any{"expression": expression}})
	}
	name := "bringup-" + p.name
	build := func(kind schema.GroupKind, spec map[string]any) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": policyGroup + "/" + version, "kind": kind.Kind, "spec": spec,
			"metadata": map[string]any{"name": name, "labels": map[string]any{ownerLabel: set}},
		}}
	}
	return []*unstructured.Unstructured{
		build(policyKind, map[string]any{
			"failurePolicy": "Fail", "reinvocationPolicy": "Never", "matchConstraints": p.selection("resourceRules"), "mutations": mutations,
			"matchConditions": p.matchConditions(),
		}),
		build(bindingKind, map[string]any{"policyName": name}),
	}
}
