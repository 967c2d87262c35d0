package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/rule"
	"github.com/bringup-dev/bringup/internal/timeline"
)

// The rules that this file finds.
var (
	MissingKind        = rule.Define("missing-kind", "The cluster does not serve an object's kind or API version.")
	MissingNamespace   = rule.Define("missing-namespace", "An object's namespace does not exist.")
	MissingValues      = rule.Define("missing-values", "valuesFrom names a ConfigMap, Secret or key that does not exist.")
	WebhookUnavailable = rule.Define("webhook-unavailable", "An admission webhook does not answer.")
	Denied             = rule.Define("denied", "RBAC, a webhook or an admission policy refuses an object.")
	ImmutableField     = rule.Define("immutable-field", "A change touches a field that cannot be changed in place.")
	StoredVersion      = rule.Define("stored-version", "A CRD drops a version that objects are still stored in.")
	ChartRefusedValues = rule.Define("chart-refused-values", "A chart does not render with the release's values.")
	ApplyFailed        = rule.Define("apply-failed", "Flux cannot apply a unit's objects.")
	ReleaseFailed      = rule.Define("release-failed", "A Helm install, upgrade or test failed.")
)

// symptom is a kind of error that Flux reports.
type symptom struct {
	pattern   *regexp.Regexp
	rule, fix string
	// patience is how long a running controller may need to cure it. Zero means that none can.
	patience time.Duration
	// field is where to point in the manifest, if the pattern's last group does not say.
	field []string
}

var (
	missingKind = regexp.MustCompile(`no matches for kind "(\w+)" in version "([^"]+)"`)
	// Flux names the object that it could not apply at the start of its error.
	failedObject = regexp.MustCompile(`([A-Z]\w+)/(?:([a-z0-9-]+)/)?([\w.:-]+) (?:dry-run failed|apply failed|not found|namespace not specified)`)
	// The API server refuses a kind for some seconds after its CRD came, if one of bringup's policies matches it.
	notYetAdmitted = regexp.MustCompile(`policy 'bringup-`)
	clusterTrouble = regexp.MustCompile(`no space left on device|etcdserver:|failed to download archive|apiserver is shutting down|` +
		`the server has received too many requests|the server was unable to return a response in the time allotted|too many open files|` +
		`(?:connection refused|connection reset by peer|client connection lost|unexpected EOF|TLS handshake timeout)$`)
	helmTimeout = regexp.MustCompile(`timeout waiting for|context deadline exceeded|timed out waiting|DeadlineExceeded`)
	helmWait    = regexp.MustCompile(`timeout waiting for|context deadline exceeded|timed out waiting|failed early due to stalled|not ready|failed (pre|post)-`)
)

var symptoms = []symptom{
	{pattern: missingKind, rule: MissingKind, patience: 10 * time.Second},
	{pattern: regexp.MustCompile(`namespaces "([^"]+)" not found`), rule: MissingNamespace, patience: 5 * time.Second,
		fix: "Add the Namespace to this unit, or to one that it depends on."},
	{pattern: regexp.MustCompile(`failed calling webhook|conversion webhook for`), rule: WebhookUnavailable, patience: 2 * time.Minute,
		fix: "Make this unit depend on the one that runs the webhook, and give that one wait: true."},
	{pattern: regexp.MustCompile(`status\.storedVersions`), rule: StoredVersion, field: []string{"spec", "versions"},
		fix: "Keep that version in the CRD until the stored objects are migrated and it is gone from status.storedVersions; drop it in a later change."},
	{pattern: regexp.MustCompile(`(?:spec\.(\w+): Invalid value.*)?(?:field is immutable|updates to statefulset spec)`), rule: ImmutableField,
		fix: "Keep the field as it was, or give the object a new name. To replace it in place, with downtime, delete it first or have Flux force it."},
	{pattern: regexp.MustCompile(`invalid ownership metadata`), rule: check.TwoOwners,
		fix: "Let one of the two own the object: remove it from the other, or switch it off in the chart's values."},
	{pattern: regexp.MustCompile(`ValidatingAdmissionPolicy '.*denied request`), rule: Denied, patience: 2 * time.Second,
		fix: "Change the object so that the policy accepts it. If it is an older copy of something that another unit installs, remove it here."},
	{pattern: regexp.MustCompile(`denied the request|is forbidden`), rule: Denied, patience: 10 * time.Second,
		fix: "Change the object so that it is accepted, or grant the unit's service account what it lacks."},
	{pattern: regexp.MustCompile(`could not resolve \w+ chart values`), rule: MissingValues, patience: 30 * time.Second, field: []string{"spec", "valuesFrom"},
		fix: "Create it in a unit that this one depends on, or declare it under standIns in bringup.yaml."},
	{pattern: regexp.MustCompile(`substitute from '`), rule: check.MissingVariables, patience: 30 * time.Second, field: []string{"spec", "postBuild", "substituteFrom"},
		fix: "Create it in a unit that this one depends on, or declare it under standIns in bringup.yaml."},
	{pattern: regexp.MustCompile(`variable not set`), rule: check.UndefinedVariable, patience: 2 * time.Second, field: []string{"spec", "postBuild"},
		fix: "Give the variable a value or a default, or declare it under standIns.variables in bringup.yaml."},
	{pattern: regexp.MustCompile(`execution error at|values don't meet the specifications|error calling \w+|nil pointer evaluating|YAML parse error|template: .* executing`),
		rule: ChartRefusedValues, patience: 2 * time.Second, field: []string{"spec", "values"},
		fix: "Change the release's values as the chart's message says."},
	{pattern: regexp.MustCompile(`kustomize build failed|post build failed|path not found|build failed`), rule: repo.BuildError, field: []string{"spec", "path"},
		fix: "Correct the file that the message names."},
}

// failedUnit looks at a unit whose last attempt ended in an error.
func (a *assessor) failedUnit(unit *timeline.Unit) {
	a.retry(unit)
	message := unit.Failure.Message
	if notYetAdmitted.MatchString(message) && unit.FailedAttempts < 10 {
		a.work(unit, message, unit.ID)
		return
	}
	// What a unit gave up waiting for says more than that it gave up. A new attempt may be waiting for it too.
	if waited := helmWait.MatchString(message); !unit.ID.Is(object.Kustomization) && (waited || unit.Phase != timeline.Failed) {
		before := len(a.Causes) + len(a.waits[unit.ID])
		if !a.allHealthy(unit) && (!unit.Stalled || len(a.Causes)+len(a.waits[unit.ID]) > before) {
			return
		}
		delete(a.Working, unit.ID)
	}
	cause := a.classify(unit, message)
	cause.Message, cause.SeenAt = message, unit.Failure.At
	if unitFetch.MatchString(message) {
		cause.Message = a.explainFetch(message)
		failedFetch(&cause)
	}
	if unit.Stalled && !a.resets(unit) {
		cause.SeenAt, cause.Patience, cause.Final = a.Now, 0, !cause.Outside
	}
	if cause.Rule == ReleaseFailed && helmTimeout.MatchString(message) {
		a.excuseSlowPull(&cause, unit.Failure.At.Add(-timeout(unit)), unit.Failure.At)
	}
	a.blame(unit.ID, cause)
}

// retry spares a failed unit the wait for its retryInterval.
func (a *assessor) retry(unit *timeline.Unit) {
	if unit.Phase != timeline.Failed || unit.Stalled && !a.resets(unit) || !unit.Stalled && countsRetries(unit) {
		return
	}
	nudge := Nudge{Object: unit.ID, Why: "retry", Since: unit.Failure.At, Delay: 500 * time.Millisecond, Limit: 2 * time.Second, Reset: unit.Stalled}
	if notYetAdmitted.MatchString(unit.Failure.Message) {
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
	return a.Repository.Wrapped && unit.ID.Is(object.HelmRelease) && !helmWait.MatchString(unit.Failure.Message)
}

func (a *assessor) classify(unit *timeline.Unit, message string) Cause {
	below := a.namedIn(unit, message)
	for _, s := range symptoms {
		match := s.pattern.FindStringSubmatch(message)
		if match == nil {
			continue
		}
		at := field(s.field...)
		if last := match[len(match)-1]; len(match) > 1 && last != "" {
			at = mention(last)
		}
		cause := a.cause(s.rule, unit.ID, below, at)
		cause.Fix, cause.Final = s.fix, s.patience <= 2*time.Second
		cause.Patience = min(s.patience, a.patience(s.patience))
		if s.rule == MissingKind {
			cause.Fix = a.missingKindFix(unit, schema.FromAPIVersionAndKind(match[2], match[1]))
		}
		return cause
	}
	cause := a.cause(ApplyFailed, unit.ID, below, field())
	cause.Fix, cause.Patience = "Correct what the message names.", a.patience(10*time.Second)
	switch {
	case clusterTrouble.MatchString(strings.TrimSpace(message)) || notYetAdmitted.MatchString(message):
		cause.Outside, cause.Patience, cause.Fix = true, 30*time.Second, machineFix
	case unit.ID.Is(object.HelmRelease):
		cause.Rule = ReleaseFailed
	case unit.Failure.TimedOut():
		cause.Rule = NotHealthy
	}
	return cause
}

// namedIn finds the object of the unit that an error is about.
func (a *assessor) namedIn(unit *timeline.Unit, message string) []object.ID {
	match, declared := failedObject.FindStringSubmatch(message), a.Repository.Unit(unit.ID)
	if match == nil || declared == nil {
		return nil
	}
	for _, o := range declared.Objects {
		if o.ID.Kind == match[1] && o.ID.Name == match[3] && (match[2] == "" || o.ID.Namespace == "" || o.ID.Namespace == match[2]) {
			return []object.ID{o.ID}
		}
	}
	return nil
}

func (a *assessor) missingKindFix(unit *timeline.Unit, kind schema.GroupVersionKind) string {
	if served := a.Versions[kind.GroupKind()]; len(served) > 0 && !slices.Contains(served, kind.Version) {
		return fmt.Sprintf("The cluster serves %s only as %s. Change the apiVersion.", kind.Kind, strings.Join(served, ", "))
	}
	if crd := a.Repository.Definition(kind.GroupKind()); crd != nil && a.Repository.Owner(crd.ID) != nil && a.Repository.Owner(crd.ID).ID != unit.ID {
		return fmt.Sprintf("%s has its CRD. This unit must come after that one, and not before it.", a.Repository.Owner(crd.ID).ID)
	}
	if declared := a.Repository.Unit(unit.ID); declared != nil {
		for _, o := range declared.Objects {
			if o.ID.Is(object.HelmRelease) && a.Units[o.ID] == nil {
				return fmt.Sprintf("Flux tries all of a unit's objects before it applies any, so %s, which is in this unit too, is never created. "+
					"If its chart supplies %s, move the %[2]s to a Kustomization of its own that depends on this one, and give this one wait: true.", o.ID, kind.Kind)
			}
		}
	}
	return fmt.Sprintf("Nothing that ran installs %s. Add the component that does, and depend on it; "+
		"if real clusters get the CRD before Flux, list it under beforeFlux in bringup.yaml.", kind.GroupKind())
}
