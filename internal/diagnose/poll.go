package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/timeline"
)

const pollEvery = 300 * time.Millisecond

// polled holds the objects of the kinds that are too many to watch, and are read only while a unit waits for one.
type polled struct {
	kinds      map[schema.GroupKind]listing
	discovered time.Time
}

type listing struct {
	at      time.Time
	objects map[object.ID]*unstructured.Unstructured
}

// polls reports whether an awaited object has to be read. Most built-in kinds are healthy once they are applied.
func (v *View) polls(unit *timeline.Unit, id object.ID) bool {
	if custom, _ := unit.Spec().HealthEvaluator(id); custom != nil {
		return true
	}
	if isWorkload(id) || isSource(id) {
		return v.Objects[id] == nil && v.Sources[id] == nil
	}
	return !object.IsBuiltIn(id.Group) && !id.Is(object.CRD) || id.Is(object.VolumeClaim) || id.Kind == "APIService" || !slices.Contains(unit.Inventory, id)
}

func (o *Observer) poll(ctx context.Context, view *View) {
	view.Health, view.Versions = map[Awaited]Health{}, map[schema.GroupKind][]string{}
	for _, unit := range view.Units {
		var ids []object.ID
		switch {
		case view.Ready(unit):
		case unit.Phase == timeline.CheckingHealth || unit.Failure.TimedOut():
			ids = view.awaited(unit)
		case unit.Phase == timeline.AwaitingDependency:
			for _, dependency := range unit.Spec().DependsOn() {
				ids = append(ids, dependency.ID)
			}
		case unit.Failure != nil:
			o.pollVersions(view, unit.Failure.Message)
		}
		for _, id := range ids {
			if id.IsUnit() || !view.polls(unit, id) {
				continue
			}
			if u, read := o.get(ctx, id); u != nil {
				view.Objects[id], view.Health[Awaited{unit.ID, id}] = u, healthOf(ctx, unit, u)
			} else if read {
				view.Health[Awaited{unit.ID, id}] = Health{Message: notFound}
			}
		}
	}
}

// pollVersions notes which versions the cluster serves of a kind that a unit misses.
func (o *Observer) pollVersions(view *View, message string) {
	match := flux.MissingKind.Find(message)
	if match == nil {
		return
	}
	if time.Since(o.polled.discovered) > time.Second {
		o.client.Mapper.Reset()
		o.polled.discovered = time.Now()
	}
	kind := schema.FromAPIVersionAndKind(match[2], match[1]).GroupKind()
	mappings, _ := o.client.Mapper.RESTMappings(kind) // With none, the fix speaks of a missing kind.
	view.Versions[kind] = nil
	for _, mapping := range mappings {
		view.Versions[kind] = append(view.Versions[kind], mapping.GroupVersionKind.Version)
	}
}

func (o *Observer) remember(kind schema.GroupKind, items []unstructured.Unstructured) {
	objects := map[object.ID]*unstructured.Unstructured{}
	for i := range items {
		objects[object.Of(&items[i])] = &items[i]
	}
	o.polled.kinds[kind] = listing{time.Now(), objects}
}

func (o *Observer) get(ctx context.Context, id object.ID) (u *unstructured.Unstructured, read bool) {
	kind := id.GroupKind()
	if time.Since(o.polled.kinds[kind].at) > pollEvery {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		items, err := o.client.List(ctx, kind, "")
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, false
		}
		o.remember(kind, items)
	}
	objects := o.polled.kinds[kind].objects
	return cmp.Or(objects[id], objects[object.New(kind, "", id.Name)]), true
}

func healthOf(ctx context.Context, unit *timeline.Unit, u *unstructured.Unstructured) Health {
	for _, dependency := range unit.Spec().DependsOn() {
		if dependency.ID == object.Of(u) && !dependency.WaitsForReady(u, flux.Behaviour{}) {
			return Health{Healthy: true}
		}
	}
	result, err := compute(ctx, unit, u)
	if err != nil {
		return Health{Message: describe(u, err.Error())}
	}
	return Health{Healthy: result.Status == kstatus.CurrentStatus, Failed: result.Status == kstatus.FailedStatus, Message: describe(u, result.Message)}
}

func compute(ctx context.Context, unit *timeline.Unit, u *unstructured.Unstructured) (*kstatus.Result, error) {
	evaluator, err := unit.Spec().HealthEvaluator(object.Of(u))
	switch {
	case err != nil:
		return nil, err
	case evaluator == nil:
		return kstatus.Compute(u)
	}
	return evaluator.Evaluate(ctx, u)
}

// describe prefers the object's own words.
func describe(u *unstructured.Unstructured, otherwise string) string {
	var said []string
	for _, c := range object.Maps(u.Object, "status", "conditions") {
		if c["status"] != "True" {
			said = append(said, fmt.Sprintf("%s is %s (%s): %s", c["type"], c["status"], object.String(c, "reason"), object.String(c, "message")))
		}
	}
	return cmp.Or(strings.Join(said, "; "), otherwise, "it does not meet the unit's healthCheckExprs")
}
