package run

import (
	"context"
	"slices"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/report"
)

// units joins what the repository declares with what the timeline saw.
func (r *Rollout) units(view *diagnose.View, assessment diagnose.Assessment) []report.Unit {
	repository := r.Input.Repository
	clock := view.Clock()
	declared := repository.Report()
	var units []report.Unit
	for i, unit := range repository.Units {
		_, blocked := assessment.Blocked[unit.ID]
		_, working := assessment.Working[unit.ID]
		if view.Units[unit.ID] != nil || blocked || working || unit.Suspended {
			units = append(units, observed(declared[i], unit.ID, view, assessment, clock))
		}
	}
	// Others come from a chart, or from what cannot be read offline.
	for _, unit := range view.Sorted() {
		if repository.Unit(unit.ID) != nil || slices.Contains(repository.Excluded, unit.ID) {
			continue
		}
		found := report.Unit{ID: unit.ID.String()}
		if parent, labelled := object.AppliedBy(unit.Object.GetLabels()); labelled && parent != unit.ID {
			found.Parent = parent.String()
			if above := repository.Unit(parent); above != nil {
				found.Component = above.Component
				found.Layer = above.Layer
			}
		}
		units = append(units, observed(found, unit.ID, view, assessment, clock))
	}
	return units
}

func observed(unit report.Unit, id object.ID, view *diagnose.View, assessment diagnose.Assessment, clock timeline.Clock) report.Unit {
	for _, other := range assessment.Blocked[id] {
		unit.BlockedBy = append(unit.BlockedBy, other.String())
	}
	seen := view.Units[id]
	if seen == nil {
		return unit
	}
	unit.DependsOn = []string{}
	for _, other := range seen.DependsOn {
		if !slices.Contains(view.Repository.Excluded, other) {
			unit.DependsOn = append(unit.DependsOn, other.String())
		}
	}
	unit.Suspended = seen.Phase == timeline.Suspended
	unit.Ready = !unit.Suspended && view.Ready(seen)
	unit.CreatedAt = clock(seen.CreatedAt)
	unit.StartedAt = clock(seen.StartedAt)
	unit.ReadyAt = clock(seen.ReadyAt)
	unit.FailedAttempts = seen.FailedAttempts
	unit.Retries = slices.Clone(seen.Errors)
	unit.SeenLate = seen.SeenLate
	if unit.Ready {
		unit.BlockedBy = nil
	} else {
		unit.Message = seen.Message
		if seen.Phase == timeline.CheckingHealth {
			unit.Message = "waiting for what it applied to become healthy"
		}
	}
	return unit
}

// liveUnits shows the units while they settle.
type liveUnits struct {
	rollout *Rollout
	record  *Record
	errors  int
}

func (l *liveUnits) show(ctx context.Context, view *diagnose.View, assessment diagnose.Assessment) {
	units := l.rollout.units(view, assessment)
	errors := 0
	for i := range units {
		errors += len(units[i].Retries)
		// Only the verdict says that a unit was blocked; and an error past the first few has not been checked for secrets.
		units[i].BlockedBy = nil
		if units[i].FailedAttempts > 0 && !slices.Contains(units[i].Retries, units[i].Message) {
			units[i].Message = ""
		}
	}
	// A new error may quote a Secret that is new too.
	if errors != l.errors {
		if l.rollout.readSecrets(ctx) != nil {
			return
		}
		l.errors = errors
	}
	l.record.progress.Units(units)
}
