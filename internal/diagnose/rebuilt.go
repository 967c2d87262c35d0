package diagnose

import (
	"fmt"
	"slices"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

// NotRepeatable is the rule of Rebuilt.
var NotRepeatable = rule.Define("not-repeatable", "A Kustomization applies something else when it reconciles a second time.")

// Rebuilt finds the Kustomizations that built something else when they reconciled again, because they apply
// their own variables. Variables from another unit are a matter for the order proof, and those that a
// controller rewrites are no fault.
func (v *View) Rebuilt(before timeline.State) []finding.Finding {
	var findings []finding.Finding
	for _, unit := range v.Sorted() {
		first := before.Units[unit.ID]
		if first == nil || first.Object.GetGeneration() != unit.Object.GetGeneration() || buildDigest(first) == buildDigest(unit) {
			continue
		}
		for _, source := range unit.Spec().Variables() {
			if !slices.Contains(unit.Inventory, source.ID) {
				continue
			}
			f := v.cause(NotRepeatable, unit.ID, nil, field(source.Field...)).Finding
			f.Message = fmt.Sprintf("it applies other values when Flux reconciles it again: it substitutes from %s, which it applies itself, "+
				"so a new cluster runs without those values for a whole interval", source.ID)
			f.Fix = fmt.Sprintf("Move %s to a Kustomization of its own, and add that one to spec.dependsOn here.", source.ID)
			findings = append(findings, f)
			break
		}
	}
	return findings
}

// buildDigest is the digest of what a Kustomization built last. Flux records it from 2.7 on.
func buildDigest(unit *timeline.Unit) string {
	for _, latest := range object.Maps(unit.Object.Object, "status", "history") {
		return object.String(latest, "digest")
	}
	return ""
}
