package check

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
)

// labelled is a pod or a Service, as a selector sees it.
type labelled struct {
	*repo.Object
	labels map[string]any
}

// selectors finds the Services and monitors that select nothing.
func (c *checker) selectors(all *catalog) {
	targets := map[schema.GroupKind][]labelled{}
	// open holds the namespaces where a controller may make pods and Services.
	open := map[string]bool{"kube-system": true, "default": true, c.Bootstrap.Namespace: true}
	for _, things := range all.byKind {
		for _, t := range things {
			if pod, isWorkload := reference.PodOf(t.by.Unstructured); isWorkload && !t.isMade() {
				targets[reference.PodKind] = append(targets[reference.PodKind], labelled{t.by, object.Map(pod.Metadata, "labels")})
			} else if t.by.ID.Is(object.Service) {
				targets[object.Service] = append(targets[object.Service], labelled{t.by, object.Map(t.by.Object, "metadata", "labels")})
			}
			open[t.by.ID.Namespace] = open[t.by.ID.Namespace] || reference.MayRunPods(t.by.ID.GroupKind())
		}
	}
	for _, list := range targets {
		slices.SortFunc(list, func(a, b labelled) int { return object.Compare(a.ID, b.ID) })
	}
	for o, u := range c.applied {
		selector, selects := reference.SelectorOf(o.Unstructured)
		if !selects || u == nil || repo.Unresolved(fmt.Sprint(selector.Labels, selector.Namespaces)) || o.Rendered != nil && !o.FromValues(selector.Field...) {
			continue
		}
		nearest, unmet := nearestTarget(selector, targets[selector.Kind])
		if nearest != nil && len(unmet) == 0 {
			continue
		}
		f := about(o, "its selector matches no "+selector.Kind.Kind+" of the repository", "Correct the labels, or remove it.", selector.Field...)
		slip := false
		if nearest != nil && len(unmet) == 1 && nearest.labels[unmet[0]] != nil {
			has := fmt.Sprint(nearest.labels[unmet[0]])
			slip = reference.Misspelt(fmt.Sprint(selector.Labels[unmet[0]]), has)
			f = about(o, f.Message, fmt.Sprintf("The nearest is %s, with %s: %s. Correct the label.", nearest.ID, unmet[0], has), append(selector.Field, unmet[0])...)
		}
		unsure := len(selector.Namespaces) == 0 || slices.ContainsFunc(selector.Namespaces, func(namespace string) bool {
			unread, _ := c.unreadMaker(all, use{Reference: reference.Reference{To: object.New(selector.Kind, namespace, o.ID.Name)}, by: o})
			return unread != "" || open[namespace]
		})
		switch {
		case slip && !unsure:
			c.add(f)
		case slip || !unsure:
			c.warn(f)
		}
	}
}

// nearestTarget returns the one that lacks the fewest of a selector's labels, and those.
func nearestTarget(selector reference.Selector, targets []labelled) (nearest *labelled, unmet []string) {
	slips := func(t labelled, keys []string) bool {
		return len(keys) == 1 && reference.Misspelt(fmt.Sprint(selector.Labels[keys[0]]), fmt.Sprint(t.labels[keys[0]]))
	}
	for _, t := range targets {
		if len(selector.Namespaces) > 0 && !slices.Contains(selector.Namespaces, t.ID.Namespace) {
			continue
		}
		keys := slices.DeleteFunc(reference.Unmet(selector.Labels, t.labels), func(key string) bool { return repo.Unresolved(fmt.Sprint(t.labels[key])) })
		if nearest == nil || len(keys) < len(unmet) || len(keys) == len(unmet) && slips(t, keys) {
			nearest, unmet = &t, keys
		}
	}
	return nearest, unmet
}
