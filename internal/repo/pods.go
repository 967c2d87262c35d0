package repo

import (
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
)

// Images lists those that a bring-up pulls for all but some units, in the order in which they are needed.
func (r *Repository) Images(without func(*Unit) bool) (images []string) {
	ahead := map[*Unit]int{}
	for _, u := range r.Units {
		ahead[u] = len(graph.Reachable(u, func(u *Unit) []*Unit {
			before := []*Unit{u.Parent}
			for _, id := range u.DependsOn {
				before = append(before, r.units[id])
			}
			return slices.DeleteFunc(before, func(u *Unit) bool { return u == nil })
		}))
	}
	for _, u := range slices.SortedStableFunc(slices.Values(r.Units), func(a, b *Unit) int { return ahead[a] - ahead[b] }) {
		if u.Suspended || r.IsIdle(u.ID) || without(u) {
			continue
		}
		for _, o := range u.Objects {
			pod, _ := reference.PodOf(o.Unstructured)
			for _, container := range pod.Containers() {
				if image := object.String(container, "image"); image != "" && !Unresolved(image) && container["imagePullPolicy"] != "Never" &&
					!reference.Idle(o.Unstructured) && !slices.Contains(images, image) {
					images = append(images, image)
				}
			}
		}
	}
	return images
}

// MayCreate reports whether a unit has a role that lets its pods create a resource.
func (u *Unit) MayCreate(resource string) bool {
	return slices.ContainsFunc(u.Objects, func(o *Object) bool {
		return o.ID.Is(object.Role, object.ClusterRole) && slices.ContainsFunc(object.Maps(o.Object, "rules"), func(rule map[string]any) bool {
			has := func(field, wanted string) bool {
				return slices.Contains(object.Strings(rule, field), wanted) || slices.Contains(object.Strings(rule, field), "*")
			}
			return has("resources", resource) && has("verbs", "create")
		})
	})
}

// MakesForItself reports whether a unit's own Job or controller may make what one of its pods names, and no manifest holds.
// A webhook's certificate is often made so.
func (r *Repository) MakesForItself(u *Unit, pod *Object, ref reference.Reference) bool {
	if !ref.Start || !ref.To.Is(object.Secret, object.ConfigMap) || r.Find(ref.To) != nil || r.Maker(ref.To) != nil || !u.MayCreate(strings.ToLower(ref.To.Kind)+"s") {
		return false
	}
	if pod.Rendered != nil {
		return object.PathTo(u.Release.Values, ref.To.Name) == nil
	}
	return slices.ContainsFunc(u.Objects, func(o *Object) bool { return o.ID.Is(object.Job) })
}
