// Package timeline watches Flux's objects and records, in the order that the API server stored them,
// when each unit appeared, started, failed and became Ready.
package timeline

import (
	"cmp"
	"errors"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// ErrGap means that a unit moved on while its watch was down, so that the recorded order cannot be trusted.
var ErrGap = errors.New("the watch on the cluster was interrupted while units changed, so their order is not known: run again")

// Moment is when something was first seen. Conditions carry whole seconds and get rewritten, and watches
// on different kinds overtake each other; the resource version is the store's own order.
type Moment struct {
	At      time.Time
	version uint64
}

// Seen reports whether the moment has come.
func (m Moment) Seen() bool { return !m.At.IsZero() }

// Timeline is the record of one cluster. It is safe for concurrent use.
type Timeline struct {
	mu      sync.Mutex
	units   map[object.ID]*Unit
	sources map[object.ID]*unstructured.Unstructured
	served  Digests
	// err is the first reason for which the record cannot be trusted.
	err     error
	changed chan struct{}
	streams map[schema.GroupKind]stream
	// replaced holds the kinds whose CRD has changed, which ends their watch and their history.
	replaced sync.Map
	// releases is nil without a cluster.
	releases *releases
}

// New returns an empty timeline.
func New() *Timeline {
	return &Timeline{
		units: map[object.ID]*Unit{}, sources: map[object.ID]*unstructured.Unstructured{},
		changed: make(chan struct{}, 1), streams: map[schema.GroupKind]stream{},
	}
}

// Changed receives after anything was recorded.
func (t *Timeline) Changed() <-chan struct{} { return t.changed }

// Digests gives the digest that a source must come to hold, or nothing if it is not served.
type Digests func(source *unstructured.Unstructured) string

// Expect says what each served source now holds. Units that are Ready with anything else stop counting
// as Ready, and earlier failures are forgotten.
func (t *Timeline) Expect(served Digests) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.served = served
	for id, old := range t.units {
		unit := *old
		unit.Failure, unit.FailedAttempts, unit.Errors = nil, 0, nil
		t.units[id] = &unit
	}
}

// Invalidate stops a unit from counting as Ready until it has answered a request made since a time.
func (t *Timeline) Invalidate(id object.ID, since time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	old := t.units[id]
	if old == nil || old.Object == nil || answers(old.Object, since) {
		return
	}
	unit := *old
	unit.succeededAt = 0
	unit.invalidatedAt = since.Round(0)
	unit.Since = since
	t.units[id] = &unit
}

// Record takes the new state of a unit or source. It reports whether a unit started or became Ready.
func (t *Timeline) Record(u *unstructured.Unstructured, now time.Time) (advanced bool) {
	return t.record(u, now, false)
}

// record is Record for a state that was watched, or for one that was listed some time after it came about.
func (t *Timeline) record(u *unstructured.Unstructured, now time.Time, listed bool) (advanced bool) {
	u.SetManagedFields(nil)
	id := object.Of(u)
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.signal()
	if !id.IsUnit() {
		t.sources[id] = u
		return false
	}
	old := t.units[id]
	if old == nil {
		old = &Unit{ID: id}
	}
	unit := advance(old, u, Moment{At: now, version: kube.Version(u)})
	if !old.StartedAt.Seen() {
		unit.DependsOn = t.awaitedUnits(unit)
	}
	advanced = unit.StartedAt != old.StartedAt || unit.ReadyAt != old.ReadyAt
	unit.SeenLate = unit.SeenLate || listed && advanced
	t.units[id] = unit
	if !old.CreatedAt.Seen() {
		t.startParent(unit)
	}
	return advanced
}

func (t *Timeline) awaitedUnits(unit *Unit) []object.ID {
	var ids []object.ID
	for _, dependency := range unit.Spec().DependsOn() {
		other := cmp.Or(t.units[dependency.ID], &Unit{})
		if dependency.ID.IsUnit() && dependency.WaitsForReady(other.Object, flux.Behaviour{}) {
			ids = append(ids, dependency.ID)
		}
	}
	return ids
}

// startParent notes that a ResourceSet has begun, which its own status may not say until it ends.
func (t *Timeline) startParent(child *Unit) {
	id, _ := object.AppliedBy(child.Object.GetLabels())
	if old := t.units[id]; id.Is(object.ResourceSet) && old != nil && old.Object != nil && !old.StartedAt.Seen() {
		parent := *old
		parent.Phase, parent.Since, parent.StartedAt = Applying, child.CreatedAt.At, child.CreatedAt
		t.units[id] = &parent
	}
}

// Forget records that an object was deleted. A unit keeps its moments, in case it comes back.
func (t *Timeline) Forget(id object.ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.signal()
	delete(t.sources, id)
	if old := t.units[id]; old != nil {
		t.units[id] = &Unit{ID: id, CreatedAt: old.CreatedAt, StartedAt: old.StartedAt, ReadyAt: old.ReadyAt, SeenLate: old.SeenLate}
	}
}

func (t *Timeline) distrust(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.err = cmp.Or(t.err, err)
}

func (t *Timeline) signal() {
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// State returns the cluster as it was last seen. What it points to is never modified.
func (t *Timeline) State() State {
	t.mu.Lock()
	defer t.mu.Unlock()
	state := State{Units: maps.Clone(t.units), Sources: maps.Clone(t.sources), served: t.served, Err: t.err}
	maps.DeleteFunc(state.Units, func(_ object.ID, unit *Unit) bool { return unit.Object == nil })
	return state
}
