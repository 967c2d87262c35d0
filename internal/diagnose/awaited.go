package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

// ToRead lists the objects that a unit is waiting for, and that no watch covers.
func (v *View) ToRead(unit *timeline.Unit) []object.ID {
	var ids []object.ID
	switch {
	case v.Ready(unit):
		return v.reporters(unit)
	case unit.Phase == timeline.CheckingHealth || unit.Failure.TimedOut():
		ids = v.awaited(unit)
	case unit.Phase == timeline.AwaitingDependency:
		for _, dependency := range unit.Spec().DependsOn() {
			ids = append(ids, dependency.ID)
		}
	}
	return slices.DeleteFunc(ids, func(id object.ID) bool { return id.IsUnit() || !v.polls(unit, id) })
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

// AddAwaited takes in an object that was read for a unit, with its health. It is nil if it does not exist.
func (v *View) AddAwaited(ctx context.Context, unit *timeline.Unit, id object.ID, u *unstructured.Unstructured) {
	health := Health{Message: notFound}
	if u != nil {
		v.Objects[id] = u
		health = healthOf(ctx, unit, u)
	}
	v.Health[Awaited{unit.ID, id}] = health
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
