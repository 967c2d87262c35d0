package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bringup-dev/bringup/internal/check/shape"
	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/internal/repo"
)

// RemovedAPI is a rule.
var RemovedAPI = define(Rule{
	ID:  "removed-api",
	Doc: "An object uses an API version that is no longer served.",
	Run: (*checker).apis,
})

// apis finds the objects whose kind or version the cluster will not serve.
func (c *checker) apis() {
	for o := range c.applied {
		kind, crd := o.GroupVersionKind(), c.Definition(o.ID.GroupKind())
		switch api, isFlux := flux.APIOf(kind); {
		case repo.Unresolved(kind.String()):
		case crd != nil:
			c.customAPI(o, crd)
		case isFlux:
			c.fluxAPI(o, api)
		case object.IsBuiltIn(kind.Group) && shape.RemovedIn(kind) > 0:
			c.retiringAPI(o, shape.RemovedIn(kind))
		case c.unserved(o) && shape.Newest(kind.GroupKind()) != "":
			c.unservedKind(o, fmt.Sprintf("does not serve %s as %s", kind.Kind, kind.GroupVersion()), "apiVersion")
		}
	}
	c.fluxUpgrades()
}

func (c *checker) customAPI(o, crd *repo.Object) {
	var served []string
	for _, version := range object.Maps(crd.Object, "spec", "versions") {
		if object.Bool(version, "served") {
			served = append(served, o.ID.Group+"/"+object.String(version, "name"))
		}
	}
	if len(served) > 0 && !slices.Contains(served, o.GetAPIVersion()) {
		c.fail(o, fmt.Sprintf("the CRD in %s does not serve %s", crd.File, o.GetAPIVersion()),
			"Move to "+strings.Join(served, " or ")+".", "apiVersion")
	}
}

func (c *checker) retiringAPI(o *repo.Object, removed int) {
	fix := "Kubernetes has no successor to it. Remove it."
	if homes := shape.Homes(o.ID.Kind); len(homes) > 0 && !slices.Contains(homes, o.GetAPIVersion()) {
		fix = "Move to " + strings.Join(homes, " or ") + "."
	} else if o.ID.Kind == "APIService" {
		fix = "Move to " + o.ID.Group + "/v1."
	}
	f := about(o, fmt.Sprintf("from Kubernetes 1.%d on, %s is not served as %s", removed, o.ID.Kind, o.GetAPIVersion()), fix, "apiVersion")
	switch {
	case removed <= minor(c.kubernetes()):
		c.add(f)
	case slices.ContainsFunc(c.settings.KubernetesVersions, func(version string) bool { return removed <= minor(version) }):
		c.warn(f)
	}
}

// unserved is true of an object in a group of Kubernetes or Flux, whose kind or version that group has never had.
func (c *checker) unserved(o *repo.Object) bool {
	kind := o.GroupVersionKind()
	_, isFlux := flux.APIOf(kind)
	retired := object.IsBuiltIn(kind.Group) && shape.RemovedIn(kind) > 0
	return shape.Type(kind) == nil && !isFlux && !retired && !repo.Unresolved(kind.String()) &&
		c.Definition(kind.GroupKind()) == nil && len(shape.Kinds(kind.Group)) > 0
}

func (c *checker) unservedKind(o *repo.Object, problem, field string) {
	kind := o.GroupVersionKind()
	server := "Kubernetes " + c.kubernetes()
	if object.IsFlux(kind.Group) {
		server = "Flux " + c.Flux.Release.String()
	}
	fix := "Correct the kind." + spelling.Hint(kind.Kind, shape.Kinds(kind.Group))
	if homes := shape.Homes(kind.Kind); len(homes) > 0 {
		fix = "Move to " + strings.Join(homes, " or ") + "."
	}
	if caveat := c.otherRelease(kind.Group); caveat != "" {
		c.warn(about(o, fmt.Sprintf("%s is not served as %s, %s", kind.Kind, kind.GroupVersion(), caveat), fix, field))
		return
	}
	c.fail(o, server+" "+problem, fix, field)
}

func (c *checker) kubernetes() string {
	return strings.TrimPrefix(cmp.Or(c.settings.KubernetesVersion, pins.KindKubernetes), "v")
}

// otherRelease says why the Go types may not describe the cluster's version of an API group, or returns "".
func (c *checker) otherRelease(group string) string {
	if !object.IsFlux(group) {
		if minor(c.kubernetes()) > minor(pins.KindKubernetes) {
			return fmt.Sprintf("going by Kubernetes %s; %s may differ", pins.KindKubernetes, c.kubernetes())
		}
		return ""
	}
	// An older Flux has no field that the same API version lacks today.
	if c.Flux.Release > flux.Newest {
		return fmt.Sprintf("going by Flux %s; the repository pins %s, which may differ", pins.Flux, c.Flux.Version)
	}
	return ""
}

// minor reads the second number of a version, or gives 0.
func minor(version string) int {
	_, rest, _ := strings.Cut(version, ".")
	digits, _, _ := strings.Cut(rest, ".")
	n, _ := strconv.Atoi(digits)
	return n
}
