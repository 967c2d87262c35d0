package timeline

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// State is the timeline at one instant.
type State struct {
	Units   map[object.ID]*Unit
	Sources map[object.ID]*unstructured.Unstructured
	// Err is set when the recorded order cannot be trusted.
	Err    error
	served Digests
}

// Sorted returns the units by name.
func (s State) Sorted() []*Unit {
	return slices.SortedFunc(maps.Values(s.Units), func(a, b *Unit) int { return object.Compare(a.ID, b.ID) })
}

// Ready reports whether a unit has succeeded with its current generation and with what its source should hold.
// A Kustomization stays Ready while it reconciles the same thing again.
func (s State) Ready(unit *Unit) bool {
	if unit == nil {
		return false
	}
	fields := unit.Object.Object
	if unit.succeededAt != unit.Object.GetGeneration() {
		return false
	}
	sourceID, hasSource := unit.Spec().Artifact()
	// The operator's kinds have no status.observedGeneration.
	if !hasSource {
		return unit.Phase == Succeeded
	}
	source := s.Sources[sourceID]
	if !s.Fresh(source) || object.Int(fields, "status", "observedGeneration") != unit.succeededAt {
		return false
	}
	if unit.ID.Is(object.Kustomization) {
		return unit.Phase != Pending && object.String(fields, "status", "lastAppliedRevision") == Revision(source)
	}
	return unit.Phase == Succeeded && released(unit.Object, source)
}

// released reports whether the deployed release is the chart that the source holds, and not a rollback from it.
func released(release, chart *unstructured.Unstructured) bool {
	history := object.Maps(release.Object, "status", "history")
	attempted := object.String(release.Object, "status", "lastAttemptedRevision")
	// Before Flux 2.2 there is no history.
	deployed := object.String(release.Object, "status", "lastAppliedRevision")
	if len(history) > 0 {
		deployed = object.String(history[0], "chartVersion")
	}
	if deployed == "" || deployed != attempted {
		return false
	}
	switch id := object.Of(chart); {
	case id.Is(object.HelmChart):
		return Attempted(release, chart)
	case id.Is(object.OCIRepository):
		return strings.HasSuffix(Revision(chart), object.String(release.Object, "status", "lastAttemptedRevisionDigest"))
	}
	return true
}

// Attempted reports whether a release has taken up the chart that a HelmChart holds. The release goes by the
// version in Chart.yaml, and the HelmChart by the tag or index entry, which may spell it otherwise or be another.
func Attempted(release, chart *unstructured.Unstructured) bool {
	plain := func(version string) string { return strings.ReplaceAll(strings.TrimPrefix(version, "v"), "_", "+") }
	if plain(object.String(release.Object, "status", "lastAttemptedRevision")) == plain(Revision(chart)) {
		return true
	}
	fetched, err := time.Parse(time.RFC3339, object.String(chart.Object, "status", "artifact", "lastUpdateTime"))
	ready := Condition(release, meta.ReadyCondition)
	return err == nil && object.String(chart.Object, "spec", "sourceRef", "kind") == object.HelmRepository.Kind &&
		ready.ObservedGeneration == release.GetGeneration() && !ready.LastTransitionTime.Time.Before(fetched)
}

// Fresh reports whether a source is Ready with its current generation and, if it is served, its current content.
func (s State) Fresh(source *unstructured.Unstructured) bool {
	if source == nil {
		return false
	}
	ready := Condition(source, meta.ReadyCondition)
	if ready.Status != metav1.ConditionTrue || ready.ObservedGeneration != source.GetGeneration() || Revision(source) == "" {
		return false
	}
	if upstreamID, ok := flux.SpecOf(source).Artifact(); ok && upstreamID.Is(object.GitRepository) {
		upstream := s.Sources[upstreamID]
		return s.Fresh(upstream) && object.String(source.Object, "status", "observedSourceArtifactRevision") == Revision(upstream)
	}
	return strings.HasSuffix(Revision(source), s.digest(source))
}

// Served reports whether a source reads one of the served trees.
func (s State) Served(source *unstructured.Unstructured) bool {
	return s.digest(source) != ""
}

func (s State) digest(source *unstructured.Unstructured) string {
	if s.served == nil {
		return ""
	}
	return s.served(source)
}

// Revision returns that of a source's artifact.
func Revision(source *unstructured.Unstructured) string {
	return object.String(source.Object, "status", "artifact", "revision")
}

// Clock gives the time of a moment. One that has not come has none.
type Clock func(Moment) *time.Time

// Clock returns times that are moved earlier where needed, so that they follow the store's order.
func (s State) Clock() Clock {
	arrived := map[uint64]time.Time{}
	for _, unit := range s.Units {
		for _, moment := range []Moment{unit.CreatedAt, unit.StartedAt, unit.ReadyAt} {
			if moment.Seen() {
				arrived[moment.version] = moment.At.UTC().Truncate(time.Microsecond)
			}
		}
	}
	var next time.Time
	for _, version := range slices.Backward(slices.Sorted(maps.Keys(arrived))) {
		if !next.IsZero() && !arrived[version].Before(next) {
			arrived[version] = next.Add(-time.Microsecond)
		}
		next = arrived[version]
	}
	return func(m Moment) *time.Time {
		if !m.Seen() {
			return nil
		}
		return new(arrived[m.version])
	}
}
