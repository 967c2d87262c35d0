package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/bringup-dev/bringup/internal/check/shape"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// Schema is a rule.
var Schema = define(Rule{
	ID:  "schema",
	Doc: "An object breaks the schema of its kind.",
	Run: (*checker).schemas,
})

func (c *checker) schemas() {
	for o, u := range c.applied {
		c.name(o, repo.Unsure(u, o))
		if kind := o.GroupVersionKind(); c.unserved(o) && shape.Newest(kind.GroupKind()) == "" {
			c.unservedKind(o, fmt.Sprintf("has no kind %s in %s", kind.Kind, kind.GroupVersion()), "kind")
		}
	}
	for _, v := range c.violations() {
		whole := v.Breach == shape.Missing || v.Breach == shape.Inconsistent
		if v.retyped() || whole && mayBePartial(v.object) {
			continue
		}
		f := about(v.object, v.Message, v.Fix, v.Path...)
		switch {
		case v.caveat != "" && v.Breach != shape.Mistyped:
			c.warn(withCaveat(f, v.caveat))
		case v.Breach == shape.Unknown && v.object.Rendered != nil && !v.object.Rendered.Release.AppliesServerSide(c.Flux.Behaviour):
			c.warn(withCaveat(f, "and the API server drops it"))
		case whole && c.mayBeMutated(v.object):
			c.warn(withCaveat(f, "unless a mutating webhook sees to that"))
		default:
			c.add(f)
		}
	}
}

func withCaveat(f finding.Finding, caveat string) finding.Finding {
	f.Message += ", " + caveat
	return f
}

// violation is a field of an object that breaks the schema of its kind.
type violation struct {
	shape.Violation
	object *repo.Object
	// caveat says why the schema may not be the cluster's, if it may not.
	caveat string
}

// validate compares each object with the CRD that the repository has for its kind, or else with its Go type.
func (c *checker) validate() []violation {
	var all []violation
	unchecked := map[string]bool{}
	crds := map[schema.GroupVersionKind]*shape.CRD{}
	for o, u := range c.applied {
		kind := o.GroupVersionKind()
		var found []shape.Violation
		caveat := ""
		switch crd := c.Definition(kind.GroupKind()); {
		case repo.Unresolved(kind.String()):
		case crd != nil:
			version := versionOf(crd, kind.Version)
			if _, compiled := crds[kind]; !compiled {
				crds[kind] = shape.Compile(object.Map(version, "schema", "openAPIV3Schema"))
			}
			if crds[kind] != nil {
				found = crds[kind].Validate(o.Object, repo.Unsure(u, o))
			} else if version != nil {
				c.skip("the schema of "+kind.GroupKind().String(), "its CRD has none that the API server would take")
			}
		case shape.Type(kind) != nil:
			found = shape.Typed(o.Object, shape.Type(kind), repo.Unsure(u, o))
			caveat = c.otherRelease(kind.Group)
		case len(shape.Kinds(kind.Group)) == 0:
			unchecked[cmp.Or(kind.Group, kind.Version)] = true
		}
		for _, v := range found {
			all = append(all, violation{v, o, caveat})
		}
	}
	if len(unchecked) > 0 {
		c.skip("the schemas of "+strings.Join(slices.Sorted(maps.Keys(unchecked)), ", "), "no manifest or chart that was read holds their CRDs")
	}
	return all
}

// mayBeMutated is true of a custom resource whose group a mutating webhook names. That runs before validation.
func (c *checker) mayBeMutated(o *repo.Object) bool {
	if object.IsBuiltIn(o.ID.Group) {
		return false
	}
	for other := range c.applied {
		for _, webhook := range object.Maps(other.Object, "webhooks") {
			namesGroup := func(rule map[string]any) bool { return slices.Contains(object.Strings(rule, "apiGroups"), o.ID.Group) }
			if other.ID.Kind == "MutatingWebhookConfiguration" && slices.ContainsFunc(object.Maps(webhook, "rules"), namesGroup) {
				return true
			}
		}
	}
	return false
}

// mayBePartial is true of an object that may only add fields to one that the cluster already has.
func mayBePartial(o *repo.Object) bool {
	return flux.Policy(o.Unstructured, "ssa") == "merge" || flux.Policy(o.Unstructured, "prune") == "disabled" || o.ID.Namespace == "kube-system"
}

func (c *checker) name(o *repo.Object, unsure shape.Unsure) {
	// Some built-in groups, such as RBAC, allow more.
	strict := !object.IsBuiltIn(o.ID.Group) || slices.Contains([]string{"", "apps", "batch"}, o.ID.Group)
	if strict && o.ID.Name != "" && !unsure(o.ID.Name) && len(validation.IsDNS1123Subdomain(o.ID.Name)) > 0 {
		c.fail(o, "metadata.name is not a valid name",
			"Use at most 253 lower-case letters, digits, dashes and dots.", "metadata", "name")
	}
}

func versionOf(crd *repo.Object, name string) map[string]any {
	for _, version := range object.Maps(crd.Object, "spec", "versions") {
		if version["name"] == name {
			return version
		}
	}
	return nil
}
