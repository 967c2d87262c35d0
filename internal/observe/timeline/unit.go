package timeline

import (
	"slices"
	"time"

	cliobject "github.com/fluxcd/cli-utils/pkg/object"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

const errorsKept = 5

// Unit is what is known of a unit. A change replaces it, so it can be read without a lock.
type Unit struct {
	ID      object.ID
	Object  *unstructured.Unstructured
	Phase   Phase
	Message string
	// Since is when it entered the phase.
	Since time.Time
	// Stalled is set when Flux has given up until the unit is changed.
	Stalled   bool
	Inventory []object.ID

	// The moments are each the first of their kind.
	CreatedAt, StartedAt, ReadyAt Moment
	// SeenLate is set when one of them was found in a listing, and may have been earlier.
	SeenLate bool
	// DependsOn lists the units that it had to wait for when it started.
	DependsOn []object.ID

	// Failure is the latest, until an attempt gets past it.
	Failure        *Failure
	FailedAttempts int
	Errors         []string

	// succeededAt is the generation of its last success.
	succeededAt int64
	// invalidatedAt makes a success count only if it answers a request made since.
	invalidatedAt time.Time
}

// Spec returns what the unit asks of Flux.
func (unit *Unit) Spec() flux.Spec { return flux.SpecOf(unit.Object) }

// SaysReady reports whether its Ready condition is true, which is all that Flux asks of a dependency.
func (unit *Unit) SaysReady() bool {
	return Condition(unit.Object, meta.ReadyCondition).Status == metav1.ConditionTrue
}

// Failure is how an attempt ended.
type Failure struct {
	Reason, Message string
	At              time.Time
}

// TimedOut reports whether the attempt applied everything, and failed while waiting for it.
func (f *Failure) TimedOut() bool { return f != nil && f.Reason == meta.HealthCheckFailedReason }

func advance(old *Unit, u *unstructured.Unstructured, now Moment) *Unit {
	ready := Condition(u, meta.ReadyCondition)
	unit := *old
	unit.Object, unit.Phase, unit.Message, unit.Inventory = u, phaseOf(u, ready, old.Phase), ready.Message, inventory(u)
	unit.Stalled = unit.Phase == Failed && Condition(u, meta.StalledCondition).Status == metav1.ConditionTrue
	if old.Object == nil || unit.Phase != old.Phase {
		unit.Since = now.At
	}
	if !unit.CreatedAt.Seen() {
		unit.CreatedAt = now
	}
	if !unit.StartedAt.Seen() && unit.Phase >= Applying {
		unit.StartedAt = now
	}

	switch unit.Phase {
	case Succeeded:
		unit.Failure = nil
		if answers(u, unit.invalidatedAt) {
			unit.succeededAt = u.GetGeneration()
		}
		if !unit.ReadyAt.Seen() {
			unit.ReadyAt = now
		}
	case Failed:
		unit.succeededAt = 0
		unit.fail(old, failureOf(u, ready), now.At)
	case CheckingHealth:
		if !unit.Failure.TimedOut() {
			unit.Failure = nil
		}
	case Applying:
	default:
		unit.Failure = nil
	}
	return &unit
}

// fail notes a failed attempt. One that ends at once leaves no trace but the request that it handled.
func (unit *Unit) fail(old *Unit, failure metav1.Condition, now time.Time) {
	unit.Message = failure.Message
	entered := old.Phase != Failed || old.Message != unit.Message
	if !entered && handledRequest(old.Object) == handledRequest(unit.Object) {
		return
	}
	// One attempt is reported in two writes.
	if entered || old.Failure == nil || now.Sub(old.Failure.At) > time.Second {
		unit.FailedAttempts++
	}
	unit.Failure = &Failure{Reason: failure.Reason, Message: failure.Message, At: now}
	if len(unit.Errors) < errorsKept && !slices.Contains(unit.Errors, failure.Message) {
		unit.Errors = append(slices.Clip(unit.Errors), failure.Message)
	}
}

// answers reports whether a unit has handled a request that was made no earlier than a time.
func answers(u *unstructured.Unstructured, since time.Time) bool {
	asked, _ := time.Parse(time.RFC3339Nano, handledRequest(u))
	return !asked.Before(since)
}

func handledRequest(u *unstructured.Unstructured) string {
	return object.String(u.Object, "status", "lastHandledReconcileAt")
}

func inventory(u *unstructured.Unstructured) []object.ID {
	var ids []object.ID
	for _, entry := range object.Maps(u.Object, "status", "inventory", "entries") {
		if parsed, err := cliobject.ParseObjMetadata(object.String(entry, "id")); err == nil {
			ids = append(ids, object.New(parsed.GroupKind, parsed.Namespace, parsed.Name))
		}
	}
	return ids
}
