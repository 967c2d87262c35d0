package flux

import (
	"cmp"
	"context"
	"slices"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
)

// Dependency is one entry of dependsOn.
type Dependency struct {
	Reference
	// ReadyExpr takes the place of Flux's own check.
	ReadyExpr string
	// checked is false when a ResourceSet only waits for the object to exist.
	checked bool
	of      Spec
}

// DependsOn lists units, or objects of any kind for a ResourceSet.
func (s Spec) DependsOn() []Dependency {
	isSet := s.ID.Is(object.ResourceSet)
	refs := s.references(func(entry map[string]any) object.ID {
		if isSet {
			return object.Referenced(entry, "")
		}
		return object.New(s.ID.GroupKind(), cmp.Or(object.String(entry, "namespace"), s.ID.Namespace), object.String(entry, "name"))
	}, "dependsOn")
	var list []Dependency
	for _, ref := range refs {
		dependency := Dependency{Reference: ref, checked: !isSet || object.Bool(ref.Entry, "ready"), of: s}
		if dependency.checked {
			dependency.ReadyExpr = object.String(ref.Entry, "readyExpr")
		}
		list = append(list, dependency)
	}
	return list
}

// WaitsForReady is false if the entry is met while its target is still on the way to Ready. Target may be nil.
func (d Dependency) WaitsForReady(target *unstructured.Unstructured, b Behaviour) bool {
	if d.ReadyExpr == "" || b.AdditiveReadyExpr && !d.of.ID.Is(object.ResourceSet) {
		return d.checked
	}
	expression, err := d.compile()
	return err != nil || !slices.ContainsFunc(beforeReady(d.ID, target), func(state map[string]any) bool {
		if !d.of.ID.Is(object.ResourceSet) {
			state = map[string]any{"self": d.of.manifest.Object, "dep": state}
		}
		// Flux goes on waiting when an expression fails.
		met, _ := expression.EvaluateBoolean(context.Background(), state)
		return met
	})
}

// WaitsForAll reports whether a unit checks the health of what it applied before it is Ready.
func (s Spec) WaitsForAll() bool {
	if s.ID.Is(object.HelmRelease) {
		return !object.Bool(s.fields, "install", "disableWait")
	}
	return object.Bool(s.fields, "wait")
}

// HealthChecks lists those of a Kustomization. Flux ignores them with wait: true, and a check of the unit itself.
func (s Spec) HealthChecks() []Reference {
	if s.WaitsForAll() {
		return nil
	}
	checks := s.references(func(entry map[string]any) object.ID {
		id := object.Referenced(entry, "")
		if object.String(entry, "apiVersion") == "" {
			id.Group = object.Deployment.Group
		}
		return id
	}, "healthChecks")
	return slices.DeleteFunc(checks, func(check Reference) bool { return check.ID == s.ID })
}

// Steps counts those of a ResourceSet. It waits for the objects of each step before it begins the next.
func (s Spec) Steps() int { return max(len(object.Maps(s.fields, "steps")), 1) }

// AppliesFirst reports whether a unit applies an object before its workloads and custom objects, such as other units.
func AppliesFirst(id object.ID) bool {
	return id.Is(object.CRD, object.Namespace, object.ConfigMap, object.Secret,
		object.ServiceAccount, object.Role, object.RoleBinding, object.ClusterRole, object.ClusterRoleBinding)
}

// Heeds is false if the unit's health check passes an object that is not healthy yet. Target may be nil.
func (s Spec) Heeds(id object.ID, target *unstructured.Unstructured, b Behaviour) bool {
	strategy := object.String(s.fields, "waitStrategy", "name")
	if s.ID.Is(object.HelmRelease) && (strategy == "legacy" || strategy == "" && b.Helm3Wait) {
		return object.IsBuiltIn(id.Group)
	}
	evaluator, err := s.HealthEvaluator(id)
	return evaluator == nil || err != nil || !slices.ContainsFunc(beforeReady(id, target), func(state map[string]any) bool {
		result, err := evaluator.Evaluate(context.Background(), &unstructured.Unstructured{Object: state})
		return err == nil && result.Status == kstatus.CurrentStatus
	})
}

// beforeReady gives the states that an object passes through before it is first Ready. Of a kind that is no unit,
// only the first is known: the one without a status.
func beforeReady(id object.ID, target *unstructured.Unstructured) []map[string]any {
	fresh := &unstructured.Unstructured{Object: map[string]any{"kind": id.Kind, "metadata": map[string]any{"name": id.Name, "namespace": id.Namespace}}}
	if target != nil {
		fresh = target.DeepCopy()
	}
	fresh.SetGeneration(1)
	delete(fresh.Object, "status")
	if !id.IsUnit() {
		return []map[string]any{fresh.Object}
	}
	condition := func(name, status, reason string) any {
		return map[string]any{"type": name, "status": status, "reason": reason, "message": "", "observedGeneration": int64(1)}
	}
	var states []map[string]any
	for _, conditions := range [][]any{
		nil,
		{condition("Ready", "False", "DependencyNotReady")},
		{condition("Reconciling", "True", "Progressing"), condition("Ready", "Unknown", "Progressing")},
	} {
		status := map[string]any{}
		if conditions != nil {
			status["conditions"] = conditions
		}
		// Flux's controllers raise this only once a reconciliation has ended for good.
		if id.Is(object.Kustomization, object.HelmRelease) {
			status["observedGeneration"] = int64(-1)
		}
		state := fresh.DeepCopy().Object
		state["status"] = status
		states = append(states, state)
	}
	return states
}
