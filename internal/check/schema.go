package check

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/bringup-dev/bringup/internal/check/shape"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/rule"
)

// schemas compares each object with the CRD that the repository has for its kind, or else with its Go type.
func (c *checker) schemas() {
	unchecked := map[string]bool{}
	for o, u := range c.applied {
		kind, unsure := o.GroupVersionKind(), unsureIn(u, o)
		c.name(o, unsure)
		switch crd := c.Definition(kind.GroupKind()); {
		case repo.Unresolved(kind.String()):
		case crd != nil:
			if schema := object.Map(versionOf(crd, kind.Version), "schema", "openAPIV3Schema"); schema != nil {
				c.violations(o, shape.Custom(o.Object, schema, unsure), "")
			}
		case shape.Type(kind) != nil:
			c.violations(o, shape.Typed(o.Object, shape.Type(kind), unsure), c.otherRelease(kind.Group))
		case len(shape.Kinds(kind.Group)) == 0:
			unchecked[cmp.Or(kind.Group, kind.Version)] = true
		}
	}
	if len(unchecked) > 0 {
		c.skip("the schemas of "+strings.Join(slices.Sorted(maps.Keys(unchecked)), ", "), "no manifest holds their CRDs")
	}
}

// unsureIn tells which texts of an object stand for values that only a cluster has.
func unsureIn(u *repo.Unit, o *repo.Object) shape.Unsure {
	for ; u != nil; u = u.Parent {
		if u.PostBuild != nil && (len(u.PostBuild.Undefined) > 0 || len(o.Variables) > 0 && o.Unsubstituted == nil) {
			return repo.Unresolved
		}
	}
	return func(text string) bool { return strings.Contains(text, repo.Placeholder) }
}

// violations reports what breaks the schema. Doubt says why the schema may not be the cluster's, if it may not.
func (c *checker) violations(o *repo.Object, all []shape.Violation, doubt string) {
	for _, v := range all {
		f := o.Finding(rule.Schema, v.Message, v.Fix, v.Path...)
		written, _ := valueAt(o.Unsubstituted, v.Path).(string)
		switch {
		case v.Breach == shape.Missing && mayBePartial(o):
			continue
		case v.Breach == shape.Mistyped && strings.Contains(written, "${"):
			f.Rule, f.Message = rule.MangledVariable, "after substitution, "+v.Message
			f.Fix = `Flux drops the quotes around a variable. Put them inside its value, as in '"8080"', or use a block scalar (|-).`
		case doubt != "" && v.Breach != shape.Mistyped:
			f.Severity, f.Message = finding.Warning, f.Message+", "+doubt
		}
		c.add(f)
	}
}

// mayBePartial is true of an object that may only add fields to one that the cluster already has.
func mayBePartial(o *repo.Object) bool {
	return flux.Policy(o.Unstructured, "ssa") == "merge" || flux.Policy(o.Unstructured, "prune") == "disabled" || o.ID.Namespace == "kube-system"
}

func (c *checker) name(o *repo.Object, unsure shape.Unsure) {
	// Some built-in groups, such as RBAC, allow more.
	strict := !object.IsBuiltIn(o.ID.Group) || slices.Contains([]string{"", "apps", "batch"}, o.ID.Group)
	if strict && !unsure(o.ID.Name) && len(validation.IsDNS1123Subdomain(o.ID.Name)) > 0 {
		c.add(o.Finding(rule.Schema, "metadata.name is not a valid name",
			"Use at most 253 lower-case letters, digits, dashes and dots.", "metadata", "name"))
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

func valueAt(value any, path []string) any {
	for _, step := range path {
		list, isList := value.([]any)
		if i, err := strconv.Atoi(step); isList && err == nil && i < len(list) {
			value = list[i]
		} else {
			fields, _ := value.(map[string]any)
			value = fields[step]
		}
	}
	return value
}
