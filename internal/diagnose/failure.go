package diagnose

import (
	"time"

	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/repo"
)

// ApplyFailed is the rule for an error that is none of flux.Refusals. That of a HelmRelease is repo.ReleaseFailed.
var ApplyFailed = rule.Define("apply-failed", "Flux cannot apply a unit's objects.")

// failedUnit looks at a unit whose last attempt ended in an error.
func (a *assessor) failedUnit(unit *timeline.Unit) {
	a.retry(unit)
	message := unit.Failure.Message
	if flux.NotYetAdmitted.In(message) && unit.FailedAttempts < 10 {
		a.work(unit, message, unit.ID)
		return
	}
	// What a unit gave up waiting for says more than that it gave up. A new attempt may be waiting for it too.
	if waited := flux.HelmWaited.In(message); !unit.ID.Is(object.Kustomization) && (waited || unit.Phase != timeline.Failed) {
		before := len(a.Causes) + len(a.waits[unit.ID])
		if !a.allHealthy(unit) && (!unit.Stalled || len(a.Causes)+len(a.waits[unit.ID]) > before) {
			return
		}
		delete(a.Working, unit.ID)
	}
	cause := a.classify(unit, message)
	cause.Message, cause.SeenAt = message, unit.Failure.At
	if flux.UnitFetch.In(message) {
		cause.Message = a.explainFetch(message)
		failedFetch(&cause)
	}
	if unit.Stalled && !a.resets(unit) {
		cause.SeenAt, cause.Patience, cause.Final = a.Now, 0, !cause.Outside
	}
	if cause.Rule == repo.ReleaseFailed && flux.HelmTimedOut.In(message) {
		a.excuseSlowPull(&cause, unit.Failure.At.Add(-timeout(unit)), unit.Failure.At)
	}
	a.blame(unit.ID, cause)
}

// retry spares a failed unit the wait for its retryInterval.
func (a *assessor) retry(unit *timeline.Unit) {
	if unit.Phase == timeline.Applying {
		a.reviveAbandoned(unit)
	}
	if unit.Phase != timeline.Failed || unit.Stalled && !a.resets(unit) || !unit.Stalled && countsRetries(unit) {
		return
	}
	nudge := Nudge{Object: unit.ID, Why: "retry", Since: unit.Failure.At, Delay: 500 * time.Millisecond, Limit: 2 * time.Second, Reset: unit.Stalled}
	if flux.NotYetAdmitted.In(unit.Failure.Message) {
		nudge.Why = WakeAdmitted
	}
	a.nudge(nudge)
}

// countsRetries is true for a release that has failed and may only try so often. Flux backs off between those
// attempts, and a request would use one up before its time.
func countsRetries(unit *timeline.Unit) bool {
	fields := unit.Object.Object
	action := object.String(fields, "status", "lastAttemptedReleaseAction")
	return object.Int(fields, "status", action+"Failures") > 0 && object.Int(fields, "spec", action, "remediation", "retries") > 0 &&
		object.String(fields, "spec", action, "strategy", "name") != "RetryOnFailure"
}

// resets is true for a release that may only have come too early, in a repository that declares no order.
func (a *assessor) resets(unit *timeline.Unit) bool {
	return a.Repository.Wrapped && unit.ID.Is(object.HelmRelease) && !flux.HelmWaited.In(unit.Failure.Message)
}
