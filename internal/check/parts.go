package check

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

// parts checks the key, port or listener that a reference names in an object that is there.
func (c *checker) parts(all *catalog, u use, found []thing) {
	target := found[0]
	sure := len(found) == 1 && !target.isMade() && target.unit != nil && !target.unit.Release.Partial()
	switch {
	case u.Optional || repo.Unresolved(u.Key+u.Port):
	case u.To.Is(object.Secret, object.ConfigMap) && u.Key != "":
		c.key(u, found)
	case u.To.Is(object.Service) && u.Port != "" && sure:
		c.port(u, target.by)
	case u.To.Is(reference.Gateway) && sure:
		c.listener(u, target.by)
	}
	if u.by.ID.Group == reference.Gateway.Group && u.To.Is(object.Service, object.Secret) && u.To.Namespace != u.by.ID.Namespace {
		c.grant(all, u)
	}
}

func (c *checker) key(u use, found []thing) {
	var keys []string
	for _, t := range found {
		if keys = append(keys, t.Keys...); !t.Exact || slices.ContainsFunc(t.Keys, repo.Unresolved) {
			return
		}
	}
	if !slices.Contains(keys, u.Key) && len(keys) > 0 {
		c.fail(u.by, fmt.Sprintf("it reads the key %s of %s, which has no such key", u.Key, u.To),
			fmt.Sprintf("The nearest is %s. Name that, or add the key to %s.", spelling.Nearest(u.Key, keys), found[0].by.ID), u.KeyField...)
	}
}

func (c *checker) port(u use, service *repo.Object) {
	var numbers []string
	for _, port := range object.Maps(service.Object, "spec", "ports") {
		number := fmt.Sprint(port["port"])
		if numbers = append(numbers, number); number == u.Port || port["name"] == u.Port || repo.Unresolved(number) {
			return
		}
		// Most Ingress controllers also take the port of the pods.
		if u.by.ID.Is(reference.Ingress) && fmt.Sprint(port["targetPort"]) == u.Port {
			return
		}
	}
	if len(numbers) > 0 && object.String(service.Object, "spec", "type") != "ExternalName" {
		c.fail(u.by, fmt.Sprintf("it sends to the port %s of %s, which has no such port", u.Port, u.To),
			"Name one of the Service's own: "+report.Some(numbers, 5)+".", u.PortField...)
	}
}

// listener checks that a Gateway has the listener that a route names, and that it takes the route.
func (c *checker) listener(u use, gateway *repo.Object) {
	var names []string
	named := false
	for _, listener := range object.Maps(gateway.Object, "spec", "listeners") {
		name := object.String(listener, "name")
		if names = append(names, name); repo.Unresolved(name) {
			return
		}
		if cmp.Or(u.Key, name) == name && cmp.Or(u.Port, fmt.Sprint(listener["port"])) == fmt.Sprint(listener["port"]) {
			if named = true; c.allows(object.Map(listener, "allowedRoutes"), gateway.ID.Namespace, u.by.ID) {
				return
			}
		}
	}
	switch {
	case len(names) == 0:
	case named:
		c.fail(u.by, fmt.Sprintf("the allowedRoutes of %s take no %s from the namespace %s, so the route gets no traffic", u.To, u.by.ID.Kind, u.by.ID.Namespace),
			"Allow that namespace and kind under the listener's allowedRoutes, or attach the route to another listener.", u.Field...)
	case u.Key != "" && !slices.Contains(names, u.Key):
		c.fail(u.by, fmt.Sprintf("it attaches to the listener %s of %s, which has no such listener", u.Key, u.To),
			fmt.Sprintf("The nearest is %s. Name that, or add the listener.", spelling.Nearest(u.Key, names)), u.KeyField...)
	default:
		c.fail(u.by, fmt.Sprintf("it attaches to the port %s of %s, where no listener that it names is", u.Port, u.To), "Correct the port, or leave it out.", u.PortField...)
	}
}

func (c *checker) allows(allowed map[string]any, home string, route object.ID) bool {
	kinds := object.Maps(allowed, "kinds")
	if len(kinds) > 0 && !slices.ContainsFunc(kinds, func(kind map[string]any) bool { return kind["kind"] == route.Kind }) {
		return false
	}
	switch cmp.Or(object.String(allowed, "namespaces", "from"), "Same") {
	case "Same":
		return route.Namespace == home || repo.Unresolved(route.Namespace+home)
	case "Selector":
		namespace := c.Find(object.New(object.Namespace, "", route.Namespace))
		written, err := object.Typed[metav1.LabelSelector](&unstructured.Unstructured{Object: object.Map(allowed, "namespaces", "selector")})
		if namespace == nil || err != nil || repo.Unresolved(fmt.Sprint(allowed, namespace.GetLabels())) {
			return true
		}
		selector, err := metav1.LabelSelectorAsSelector(written)
		return err != nil || selector.Matches(labels.Merge(namespace.GetLabels(), labels.Set{"kubernetes.io/metadata.name": route.Namespace}))
	}
	return true
}

// grant checks that a namespace lets a route or a Gateway of another use its object.
func (c *checker) grant(all *catalog, u use) {
	from := func(entry map[string]any) bool {
		return entry["kind"] == u.by.ID.Kind && (entry["namespace"] == u.by.ID.Namespace || repo.Unresolved(object.String(entry, "namespace")))
	}
	to := func(entry map[string]any) bool {
		name := cmp.Or(object.String(entry, "name"), u.To.Name)
		return entry["kind"] == u.To.Kind && (name == u.To.Name || repo.Unresolved(name))
	}
	for _, t := range all.byKind[reference.ReferenceGrant] {
		if t.ID.Namespace == u.To.Namespace && slices.ContainsFunc(object.Maps(t.by.Object, "spec", "from"), from) && slices.ContainsFunc(object.Maps(t.by.Object, "spec", "to"), to) {
			return
		}
	}
	if slices.Contains(u.Field, "parentRefs") || u.by.ID.Namespace == "" {
		return
	}
	f := about(u.by, fmt.Sprintf("it names %s in another namespace, and no ReferenceGrant there allows that", u.To),
		fmt.Sprintf("Add a ReferenceGrant to the namespace %s, from the kind %s in %s to the kind %s.", u.To.Namespace, u.by.ID.Kind, u.by.ID.Namespace, u.To.Kind), u.Field...)
	u.To = object.New(reference.ReferenceGrant, u.To.Namespace, reference.ReferenceGrant.Kind)
	if unread, _ := c.unreadMaker(all, u); unread != "" {
		c.warn(withCaveat(f, "unless "+unread+" makes one"))
	} else {
		c.add(f)
	}
}
