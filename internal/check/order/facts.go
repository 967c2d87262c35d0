// Package order proves that whoever uses a CRD, namespace, webhook, permission or substituted value is made to wait
// for whoever supplies it. It goes by what the units declare, so the race's winner makes no difference.
package order

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// Facts are what a cluster holds once it has come to rest.
type Facts struct {
	Repository *repo.Repository
	Units      []Unit
	// Present holds the cluster's CRDs, namespaces, ConfigMaps, Secrets, roles, bindings and webhook configurations.
	Present map[object.ID]Origin
	// Before holds those of them that were there before Flux.
	Before map[object.ID]bool
	// Resources maps each kind that the cluster serves to its plural.
	Resources map[schema.GroupKind]string
	Webhooks  []Webhook
	Grants    []Grant

	// offline is set when they come from the files alone.
	offline bool
}

// Unit is a unit as Flux left it.
type Unit struct {
	*unstructured.Unstructured
	Inventory []object.ID
	// Errors are those that it met; they name what a unit that never applied anything was missing.
	Errors []string
	// Rendered holds what a release's chart made. Hooks lists the hooks that ran, which no inventory has.
	Rendered []*unstructured.Unstructured
	Hooks    []object.ID
}

// Origin is what an object says about who made it.
type Origin struct {
	Labels map[string]string
	Owners []object.ID
}

// Webhook is an admission webhook that refuses what it matches while its pods do not answer.
type Webhook struct {
	admissionv1.ValidatingWebhook
	Configuration object.ID
	// Servers are the workloads behind its Service.
	Servers []object.ID
}

// Grant is a binding with the rules of its role.
type Grant struct {
	Binding, Role object.ID
	Subjects      []rbacv1.Subject
	Rules         []rbacv1.PolicyRule
}

// graph lays what the cluster showed over what the repository declares.
func (f *Facts) graph() *graph.Graph {
	all := f.Repository.Facts()
	all.Units, all.Given = nil, f.given()
	for _, unit := range f.Units {
		all.Units = append(all.Units, f.node(unit))
		all.Manifests[object.Of(unit.Unstructured)] = unit.Unstructured
	}
	clear(all.Definitions)
	for kind, plural := range f.Resources {
		if crd := object.New(object.CRD, "", plural+"."+kind.Group); f.has(crd) {
			all.Definitions[kind] = crd
		}
	}
	for id, origin := range f.Present {
		if len(origin.Owners) > 0 {
			all.Makers[id] = origin.Owners
		}
	}
	f.addLabelled(all)
	return graph.New(all)
}

func (f *Facts) has(id object.ID) bool {
	_, present := f.Present[id]
	return present
}

// given holds what a real cluster has before Flux too. A stand-in for what a unit or a controller makes is there
// early only in a test.
func (f *Facts) given() map[object.ID]bool {
	given := map[object.ID]bool{}
	for id, before := range f.Before {
		given[id] = before
	}
	for _, o := range f.Repository.Supplied {
		given[o.ID] = f.Repository.Owner(o.ID) == nil && f.Repository.Maker(o.ID) == nil
	}
	return given
}

// node takes a unit's inventory, or the repository's word for one that never got as far as writing it.
func (f *Facts) node(unit Unit) graph.Unit {
	node := graph.Unit{Spec: flux.SpecOf(unit.Unstructured), Objects: slices.Concat(unit.Inventory, unit.Hooks)}
	if declared := f.Repository.Unit(node.ID); declared != nil {
		read := declared.Node()
		node.Step = read.Step
		// A ResourceSet writes its inventory only once it has stopped waiting.
		if len(node.Objects) == 0 && (len(unit.Errors) > 0 || node.ID.Is(object.ResourceSet)) {
			node.Objects = read.Objects
		}
	}
	return node
}

// addLabelled gives each unit the objects that only Flux's labels show to be its own, such as the CRDs of a subchart.
func (f *Facts) addLabelled(all graph.Facts) {
	listed, position := map[object.ID]bool{}, map[object.ID]int{}
	for i, unit := range all.Units {
		position[unit.ID] = i
		for _, id := range unit.Objects {
			listed[id] = true
		}
	}
	for id, origin := range f.Present {
		unit, _ := object.AppliedBy(origin.Labels)
		if i, known := position[unit]; known && !listed[id] && all.Makers[id] == nil {
			all.Units[i].Objects = append(all.Units[i].Objects, id)
		}
	}
}
