package run

import (
	"maps"
	"slices"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/report"
)

// standInAnnotation is how a mirror says, on an OCI manifest, that it serves something other than what the tag names.
const standInAnnotation = "dev.bringup.stand-in"

// substitutes lists the artifacts that say so. Flux copies a manifest's annotations into its source's status.
func substitutes(state timeline.State) []report.StandIn {
	var list []report.StandIn
	for _, id := range slices.SortedFunc(maps.Keys(state.Sources), object.Compare) {
		if what := object.String(state.Sources[id].Object, "status", "artifact", "metadata", standInAnnotation); what != "" {
			list = append(list, report.StandIn{What: what, Why: "the artifact that " + id.String() + " got says so", Caveat: true})
		}
	}
	return list
}
