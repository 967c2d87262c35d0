package run

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

// admissionLag is how long a new policy takes to have effect: the API server reads them once a second.
const admissionLag = 1500 * time.Millisecond

// reconcileAgain has the units of a rollout that is up reconcile once more, as Flux would at their interval.
// Each now meets the policies, rights and variables that came with it or after it.
func (r *Rollout) reconcileAgain(ctx context.Context, record *Record) (Outcome, error) {
	record.Stage("reconciling once more")
	before := r.timeline.State()
	time.Sleep(min(time.Until(admissionChangedAt(before).Add(admissionLag)), admissionLag))
	var again []object.ID
	for _, unit := range before.Sorted() {
		if !before.Ready(unit) || !unit.Spec().AppliesAgain() {
			continue
		}
		if id, refused := r.refusedAsAltered(ctx, unit); refused {
			record.addNotChecked(report.NotChecked{
				What: "that " + unit.ID.String() + " reconciles a second time",
				Why:  "a policy refuses its " + id.String() + ", which bringup has altered for the test",
			})
			continue
		}
		again = append(again, unit.ID)
	}
	r.extend()
	outcome, err := r.settle(ctx, record, resting{again: again})
	after := &diagnose.View{State: r.timeline.State(), Repository: r.Input.Repository}
	for i, f := range outcome.Findings {
		if unit := after.Units[f.Object]; unit != nil && unit.Failure != nil {
			outcome.Findings[i].Message = "it was Ready, and fails when Flux reconciles it again: " + f.Message
		}
	}
	outcome.Findings = append(outcome.Findings, after.Rebuilt(before)...)
	return outcome, err
}

// admissionChangedAt is when the last unit that applies an admission policy or webhook came to rest.
func admissionChangedAt(state timeline.State) (at time.Time) {
	admits := func(id object.ID) bool { return id.Group == "admissionregistration.k8s.io" }
	for _, unit := range state.Units {
		if unit.Since.After(at) && slices.ContainsFunc(unit.Inventory, admits) {
			at = unit.Since
		}
	}
	return at
}

// refusedAsAltered finds an object of a unit that bringup has altered, and that the cluster would refuse now.
// Whether production would refuse it too is not known.
func (r *Rollout) refusedAsAltered(ctx context.Context, unit *timeline.Unit) (object.ID, bool) {
	for _, id := range unit.Inventory {
		if !altered(r.Input.Repository, id) {
			continue
		}
		resource, err := r.Client.Resource(id.GroupKind(), id.Namespace)
		if err == nil {
			_, err = resource.Patch(ctx, id.Name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		}
		if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
			return id, true
		}
	}
	return object.ID{}, false
}

// altered reports whether bringup's admission policies change an object.
func altered(r *repo.Repository, id object.ID) bool {
	manifest := r.Find(id)
	switch {
	case manifest == nil:
		return false
	case id.Is(object.Deployment):
		labels := manifest.GetLabels()
		return labels["app.kubernetes.io/part-of"] == "flux" || labels["app.kubernetes.io/name"] == "flux-operator"
	case id.Is(object.Kustomization) && (len(r.Patches) > 0 || manifest.Spec().Decrypts()):
		return true
	}
	return r.IsIdle(id) || id.Is(object.FluxInstance, object.Terraform) || id.Group == object.NotificationGroup || id.Group == object.ImageGroup
}

// requestAgain asks those of the units to reconcile whose turn it is, and returns the others.
func (c *Cluster) requestAgain(ctx context.Context, state timeline.State, units []object.ID) []object.ID {
	now, later := nextTurn(state, units)
	for _, id := range now {
		c.refresh(ctx, id)
	}
	return later
}

// refresh asks a unit to reconcile, and does not count it as Ready until it has.
// A policy may refuse the request; it then refuses the unit's parent too.
func (c *Cluster) refresh(ctx context.Context, id object.ID) {
	asked := time.Now()
	if request(ctx, c.Client, id, false) == nil {
		c.timeline.Invalidate(id, asked)
	}
}

// nextTurn picks units that can reconcile at once. A unit is not Ready while it reconciles, so one that waits
// for it would be sent away until Flux's next poll.
func nextTurn(state timeline.State, units []object.ID) (now, later []object.ID) {
	if len(units) == 0 {
		return nil, nil
	}
	neighbours := map[object.ID][]object.ID{}
	busy := map[object.ID]bool{}
	for id, unit := range state.Units {
		working := unit.Phase == timeline.Applying || unit.Phase == timeline.CheckingHealth
		busy[id] = working || unit.Phase != timeline.Suspended && !state.Ready(unit)
		for _, other := range awaitedUnits(unit) {
			neighbours[id] = append(neighbours[id], other)
			neighbours[other] = append(neighbours[other], id)
		}
	}
	for _, id := range units {
		if busy[id] || slices.ContainsFunc(neighbours[id], func(other object.ID) bool { return busy[other] }) {
			later = append(later, id)
			continue
		}
		busy[id] = true
		now = append(now, id)
	}
	return now, later
}

// awaitedUnits lists the units that a unit looks at while it reconciles.
func awaitedUnits(unit *timeline.Unit) []object.ID {
	spec := unit.Spec()
	var ids []object.ID
	for _, dependency := range spec.DependsOn() {
		ids = append(ids, dependency.ID)
	}
	for _, check := range spec.HealthChecks() {
		ids = append(ids, check.ID)
	}
	if spec.WaitsForAll() {
		ids = append(ids, unit.Inventory...)
	}
	return slices.DeleteFunc(ids, func(id object.ID) bool { return !id.IsUnit() })
}
