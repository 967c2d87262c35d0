package check

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// missing reports a reference to an object that no manifest holds. It warns if something unread could make it.
func (c *checker) missing(o *repo.Object, u *repo.Unit, id object.ID, verb string, field []string) {
	if id.Name == "" || id.Kind == "" || o.ID.Namespace == "" || c.Find(id) != nil || c.Maker(id) != nil {
		return
	}
	if repo.Unresolved(id.String()) {
		c.skip(o.ID.String(), verb+" "+id.String()+", a name that is not known offline")
		return
	}
	f := about(o, fmt.Sprintf("%s %s, which no manifest creates", verb, id), c.referenceFix(o, id), field...)
	if maker := c.possibleMaker(u, id); maker != "" {
		f.Severity, f.Message = finding.Warning, f.Message+", unless "+maker+" does"
	}
	c.add(f)
}

func (c *checker) referenceFix(o *repo.Object, id object.ID) string {
	var names []string
	otherKind := ""
	for _, other := range c.fluxObjects {
		switch related := other.Group == id.Group || other.IsUnit() && id.IsUnit(); {
		case other == o.ID:
		case other.Kind == id.Kind && other.Name == id.Name:
			return fmt.Sprintf("There is %s. Add namespace: %s to the reference.", other, other.Namespace)
		case other.Kind == id.Kind && other.Namespace == id.Namespace:
			names = append(names, other.Name)
		case related && other.Name == id.Name && !id.IsUnit():
			otherKind = fmt.Sprintf("There is %s. Correct the kind.", other)
		case related && other.Name == id.Name && otherKind == "":
			otherKind = fmt.Sprintf("There is %s, but this entry can only name a %s.", other, id.Kind)
			if owner := c.Owner(other); owner != nil && owner.ID.Is(id.GroupKind()) && owner.ID != o.ID {
				otherKind += fmt.Sprintf(" Depend on %s, which applies it.", owner.ID)
			}
		}
	}
	if otherKind != "" {
		return otherKind
	}
	return "Correct the name, or add the " + id.Kind + " to a kustomization." + spelling.Hint(id.Name, names)
}

// possibleMaker names something that is not known offline and could create an object before a unit needs it.
func (c *checker) possibleMaker(waiting *repo.Unit, id object.ID) string {
	if id.Is(object.ExternalArtifact) {
		return "a controller"
	}
	for _, u := range c.active {
		if !u.Known && u != waiting && !c.InstallsFlux(u) && couldApply(u, id) && !c.comesAfter(u, waiting) {
			return u.ID.String()
		}
	}
	for _, other := range c.fluxObjects {
		if other.Kind == id.Kind && repo.Unresolved(other.String()) {
			return other.String()
		}
	}
	return ""
}

func couldApply(u *repo.Unit, id object.ID) bool {
	spec := object.Map(u.Object.Object, "spec")
	mentions := func(value any, word string) bool {
		text, _ := json.Marshal(value)
		return bytes.Contains(text, []byte(word))
	}
	switch {
	case u.Spec().Remote():
		return false
	case u.ID.Is(object.Kustomization):
		target := u.Spec().TargetNamespace()
		return target == "" || target == id.Namespace || repo.Unresolved(target)
	case u.ID.Is(object.ResourceSet):
		return mentions(spec, id.Kind)
	}
	chart := object.String(spec, "chart", "spec", "chart") + object.String(spec, "chartRef", "name")
	// Few charts hold Flux's kinds, and those that do take the names or the manifests from their values.
	return u.ID.Is(object.HelmRelease) && mentions(spec["values"], id.Name) &&
		(mentions(spec["values"], id.Kind) || strings.Contains(chart, "flux"))
}

func (c *checker) comesAfter(u, other *repo.Unit) bool {
	return other != nil && c.graph.Precedes(graph.Healthy(other.ID), graph.Begins(u.ID))
}
