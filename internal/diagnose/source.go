package diagnose

import (
	"cmp"
	"fmt"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/repo"
)

// sourceIsFresh accounts for a unit whose source does not hold what it should.
func (a *assessor) sourceIsFresh(unit *timeline.Unit) bool {
	id, has := unit.Spec().Artifact()
	// Flux makes a release's HelmChart only when it gets to the release.
	if !has || a.Sources[id] == nil && id.Is(object.HelmChart) && unit.Phase != timeline.AwaitingSource {
		return true
	}
	return a.source(unit, id)
}

func (a *assessor) source(unit *timeline.Unit, id object.ID, above ...object.ID) (fresh bool) {
	source, trail := a.Sources[id], append(above, id)
	if source == nil {
		a.missingSource(unit, trail)
		return false
	}
	if a.Fresh(source) || object.String(source.Object, "spec", "type") == "oci" {
		return true
	}
	if upstream, has := flux.SpecOf(source).Artifact(); has && len(above) == 0 && !id.Is(object.ExternalArtifact) && !a.source(unit, upstream, trail...) {
		return false
	}
	failure := sourceFailure(source)
	switch {
	case flux.SpecOf(source).Suspended():
		a.suspended(unit, id, field("spec", "sourceRef"))
	case failure.Message == "" || failure.Reason == "NoSourceArtifact" || failure.Reason == "SourceUnavailable":
		a.work(unit, "it waits for "+id.String(), id)
		a.nudge(Nudge{Object: id, Why: "stale", Since: a.Now, Delay: 2 * time.Second, Limit: 16 * time.Second})
	default:
		a.failedSource(unit, trail, failure)
	}
	return false
}

// sourceFailure outlasts Ready, which is Unknown during each new attempt.
func sourceFailure(source *unstructured.Unstructured) metav1.Condition {
	for _, name := range []string{"FetchFailed", "BuildFailed", "StorageOperationFailed", meta.StalledCondition, meta.ReadyCondition} {
		condition := timeline.Condition(source, name)
		failed := metav1.ConditionTrue
		if name == meta.ReadyCondition {
			failed = metav1.ConditionFalse
		}
		if condition.Status == failed && condition.ObservedGeneration == source.GetGeneration() {
			return condition
		}
	}
	return metav1.Condition{}
}

func (a *assessor) missingSource(unit *timeline.Unit, trail []object.ID) {
	id := trail[len(trail)-1]
	if owner := a.Repository.Owner(id); owner != nil && owner.ID != unit.ID && (a.waits[owner.ID] != nil || a.Units[owner.ID] != nil && !a.Ready(a.Units[owner.ID])) {
		a.waits[unit.ID] = append(a.waits[unit.ID], owner.ID)
		return
	}
	cause := a.cause(check.MissingSource, unit.ID, trail, firstOf("spec.sourceRef.name", "spec.chartRef.name", "spec.chart.spec.sourceRef.name"))
	cause.Message = fmt.Sprintf("its source %s does not exist", id)
	cause.Fix = fmt.Sprintf("Add %s to a unit that comes earlier, or correct the kind, name or namespace in the reference.", id)
	cause.Patience = watchLag
	a.blame(unit.ID, cause)
}

func (a *assessor) failedSource(unit *timeline.Unit, trail []object.ID, failure metav1.Condition) {
	id := trail[len(trail)-1]
	source := a.Sources[id]
	if !unit.ID.Is(object.HelmRelease) {
		if release := a.releaseOf(id); release != nil {
			a.waits[unit.ID] = append(a.waits[unit.ID], release.ID)
			unit = release
		}
	}
	given := unfetched(id, failure.Message)
	cause := a.cause(repo.SourceFailed, unit.ID, trail, given.at)
	cause.Fix = given.fix
	cause.Patience = 2 * time.Second
	failure.Message = a.explainFetch(failure.Message)
	fix, isOutside := outside(failure.Message, a.sourceHost(source))
	switch {
	case a.Served(source):
		cause.Outside, cause.Patience = true, 30*time.Second
		cause.Fix = "bringup serves this source itself, so look at the cluster's network and disk."
	case isOutside:
		cause.Outside, cause.Patience, cause.Fix = true, outagePatience, fix
	case flux.MissingSecret.In(failure.Message):
		cause.Patience = a.patience(30 * time.Second)
	case unit.ID.Is(object.HelmRelease) && flux.NoSuchChart.In(failure.Message):
		given = noSuchChart(id, failure.Message)
		cause = a.cause(repo.ChartNotFound, unit.ID, trail, given.at)
		cause.Fix = given.fix
		cause.Patience = 2 * time.Second
		cause.Final = true
		// A HelmChart may have read an index that is being fetched again, and a container may yet push a tag.
		if id.Is(object.OCIRepository) && !a.Containers {
			cause.Patience = 0
		}
	}
	cause.Message = fmt.Sprintf("%s cannot be fetched: %s", id, failure.Message)
	a.blame(unit.ID, cause)
	if !cause.Final {
		a.nudge(Nudge{Object: id, Why: "retry", Since: a.Now, Delay: time.Second, Limit: 4 * time.Second})
	}
}

func unfetched(source object.ID, text string) advice {
	if secret := flux.MissingSecret.Part(text); secret != "" {
		return advice{referenceTo(secret), createFix("Secret", secret)}
	}
	if flux.NoSuchRef.In(text) {
		return advice{firstOf("spec.ref"), "Make spec.ref of " + source.String() + " name a branch, tag or version that exists."}
	}
	return advice{firstOf("spec.url", "spec.endpoint", "spec.chart.spec.chart"),
		"Correct spec.url of " + source.String() + ". A private source needs a mirror, or a local folder under sources in bringup.yaml."}
}

func noSuchChart(source object.ID, text string) advice {
	switch wrongName := flux.NoSuchChartName.In(text); {
	case source.Is(object.HelmChart) && wrongName:
		return advice{firstOf("spec.chart.spec.chart", "spec.chart"), "Make spec.chart.spec.chart name a chart that its source has."}
	case source.Is(object.HelmChart):
		return advice{firstOf(chartVersion, "spec.version", "spec.chart.spec.chart"), "Make " + chartVersion + " name a version that the chart has."}
	case wrongName || !source.Is(object.OCIRepository):
		return advice{field("spec", "url"), "Correct spec.url of " + source.String() + "."}
	}
	return advice{firstOf("spec.ref.digest", "spec.ref.semver", "spec.ref.tag", "spec.url"), "Make spec.ref of " + source.String() + " name a version that the chart has."}
}

// sourceHost is that of a source's URL, or of its repository's if it is a chart.
func (a *assessor) sourceHost(source *unstructured.Unstructured) string {
	if upstream, has := flux.SpecOf(source).Artifact(); has && a.Sources[upstream] != nil {
		source = a.Sources[upstream]
	}
	return cmp.Or(urlHost(flux.SpecOf(source).URL()), object.String(source.Object, "spec", "endpoint"))
}

// releaseOf finds a release whose chart a source is, which says more about its fault than whoever applied it.
func (a *assessor) releaseOf(source object.ID) *timeline.Unit {
	for _, unit := range a.Sorted() {
		if id, _ := unit.Spec().Artifact(); id == source && unit.ID.Is(object.HelmRelease) && unit.Phase != timeline.Suspended {
			return unit
		}
	}
	return nil
}

// patience is how long a controller may need to make something. Without containers, none is running.
func (a *assessor) patience(withContainers time.Duration) time.Duration {
	if a.Containers {
		return withContainers
	}
	return 2 * time.Second
}
