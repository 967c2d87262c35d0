package order

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
)

// use is one thing that a unit cannot do without.
type use struct {
	// by is the unit's object that needs it, or the unit itself.
	by object.ID
	// supplied is what a unit has to provide, and need the event to wait for.
	supplied object.ID
	need     graph.Event
	what     string
	// caveat says why the use may be harmless, which makes it a warning.
	caveat string
}

func (p *prover) uses(unit Unit) []use {
	id := object.Of(unit.Unstructured)
	var list []use
	for _, o := range p.Objects(id) {
		for _, needed := range p.ToCreate(o) {
			needs := plainUse(o, needed)
			if declared := p.cluster.Repository.Find(o); declared != nil && declared.Rendered != nil && declared.Rendered.IfServed && needed.Is(object.CRD) {
				needs.caveat = "If the CRD comes later, the chart leaves the object out until its next upgrade."
			}
			list = append(list, needs)
		}
		for _, hook := range p.cluster.Webhooks {
			if matches, caveat := p.intercepts(hook, o); matches {
				list = append(list, p.webhookUse(hook, o, caveat))
			}
		}
	}
	if declared := p.cluster.Repository.Unit(id); declared != nil && declared.Release != nil {
		for _, crd := range declared.Release.Demands {
			list = append(list, plainUse(id, crd))
		}
	}
	// A release that failed for want of something has no inventory to show it.
	for _, message := range unit.Errors {
		if match := flux.MissingKind.Find(message); match != nil {
			if crd, present := p.Definitions[schema.FromAPIVersionAndKind(match[2], match[1]).GroupKind()]; present {
				list = append(list, plainUse(id, crd))
			}
		}
		if match := flux.MissingNamespace.Find(message); match != nil {
			list = append(list, plainUse(id, object.New(object.Namespace, "", match[1])))
		}
	}
	spec := flux.SpecOf(unit.Unstructured)
	for _, ref := range spec.Variables() {
		list = append(list, plainUse(id, ref.ID))
	}
	for _, ref := range spec.Values() {
		values := plainUse(id, ref.ID)
		if !ref.Optional {
			// No dependsOn fits between a release and what is applied beside it, and it needs none.
			if slices.ContainsFunc(p.Suppliers(ref.ID), func(unit object.ID) bool { return slices.Contains(p.Lineage(id), unit) }) {
				continue
			}
			values.caveat = "Flux retries the release, and installs nothing, until its values are there."
		}
		list = append(list, values)
	}
	return append(list, p.rightsUses(spec)...)
}

func plainUse(by, supplied object.ID) use {
	return use{by: by, supplied: supplied, need: graph.Exists(supplied), what: graph.Need{By: by, ID: supplied}.What()}
}

// webhookUse needs the webhook's server to be healthy: its configuration alone makes matters worse.
func (p *prover) webhookUse(hook Webhook, by object.ID, caveat string) use {
	u := use{by: by, supplied: hook.Configuration, need: graph.Exists(hook.Configuration), what: fmt.Sprintf("the admission webhook %s", hook.Name), caveat: caveat}
	for _, server := range hook.Servers {
		if p.Appliers(server) != nil {
			u.supplied, u.need = server, graph.Healthy(server)
		}
	}
	return u
}

func (p *prover) intercepts(hook Webhook, id object.ID) (matches bool, caveat string) {
	i := slices.IndexFunc(hook.Rules, func(r admissionv1.RuleWithOperations) bool {
		creates := slices.Contains(r.Operations, admissionv1.Create) || slices.Contains(r.Operations, admissionv1.OperationAll)
		return creates && fits(r.APIGroups, id.Group) && fits(r.Resources, p.cluster.Resources[id.GroupKind()])
	})
	// What is sure to be there before the webhook never meets it.
	if i < 0 || p.Given[id] || p.Given[hook.Configuration] || p.Precedes(graph.Exists(id), graph.Exists(hook.Configuration)) {
		return false, ""
	}
	if namespace := object.New(object.Namespace, "", id.Namespace); id.Namespace != "" && !selects(hook.NamespaceSelector, p.cluster.Present[namespace].Labels) {
		return false, ""
	}
	manifest := p.cluster.Repository.Find(id)
	if manifest != nil && !selects(hook.ObjectSelector, manifest.GetLabels()) || id.Is(object.Namespace) && !selects(hook.NamespaceSelector, p.cluster.Present[id].Labels) {
		return false, ""
	}
	_, custom := p.Definitions[id.GroupKind()]
	switch {
	case len(hook.MatchConditions) > 0 || manifest == nil && hook.ObjectSelector.Size() > 0:
		caveat = "The webhook's conditions may leave this object out."
	case !slices.Contains(hook.Rules[i].APIGroups, id.Group) || !custom && !slices.Contains(hook.Rules[i].Resources, p.cluster.Resources[id.GroupKind()]):
		caveat = "The webhook matches by a wildcard, so it may not be meant for this object."
	}
	return true, caveat
}

func selects(selector *metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err != nil || parsed.Matches(labels.Set(set))
}
