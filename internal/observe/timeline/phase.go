package timeline

import (
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// Phase is what a unit's controller last said about the unit's current generation.
type Phase int

// The phases. From Applying on, the unit has started.
const (
	Pending Phase = iota
	Suspended
	AwaitingDependency
	AwaitingSource
	Applying
	CheckingHealth
	Failed
	Succeeded
)

// Condition returns a condition of one of Flux's objects; one that is absent is empty.
func Condition(u *unstructured.Unstructured, name string) metav1.Condition {
	var condition metav1.Condition
	for _, fields := range object.Maps(u.Object, "status", "conditions") {
		if fields["type"] == name && runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &condition) == nil {
			return condition
		}
	}
	return metav1.Condition{}
}

func phaseOf(u *unstructured.Unstructured, ready metav1.Condition, before Phase) Phase {
	switch {
	case flux.SpecOf(u).Suspended():
		return Suspended
	case ready.Type == "" || ready.ObservedGeneration != u.GetGeneration() || u.GetDeletionTimestamp() != nil:
		return Pending
	case ready.Status == metav1.ConditionTrue:
		return Succeeded
	case Condition(u, meta.StalledCondition).Status == metav1.ConditionTrue && ready.Status == metav1.ConditionFalse:
		return Failed
	case ready.Reason == meta.DependencyNotReadyReason:
		return AwaitingDependency
	case ready.Reason == "SourceNotReady" || ready.Reason == meta.ArtifactFailedReason && flux.SourceNotThere.In(ready.Message):
		return AwaitingSource
	case ready.Status == metav1.ConditionFalse && ready.Reason != meta.HealthCheckCanceledReason:
		return Failed
	// The operator marks a new object as progressing before it has looked at its dependencies.
	case object.Of(u).Is(object.ResourceSet) && before == Pending && len(flux.SpecOf(u).DependsOn()) > 0:
		return Pending
	case flux.HealthCheckRunning.In(Condition(u, meta.ReconcilingCondition).Message):
		return CheckingHealth
	default:
		return Applying
	}
}

// failureOf prefers what Helm said about the release to what it said about the rollback that followed.
func failureOf(u *unstructured.Unstructured, ready metav1.Condition) metav1.Condition {
	if Condition(u, "Remediated").Reason == ready.Reason {
		for _, name := range []string{"Released", "TestSuccess"} {
			if condition := Condition(u, name); condition.Status == metav1.ConditionFalse {
				return condition
			}
		}
	}
	return ready
}
