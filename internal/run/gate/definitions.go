package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/change"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
)

// staleCRDs finds the CRDs that a move left different from what a new cluster gets. It gives one finding for each unit.
func (m move) staleCRDs(after state, outcome run.Outcome) []finding.Finding {
	stale := map[object.ID][]string{}
	replacedBySSA := map[object.ID][]string{}
	for _, id := range slices.SortedFunc(maps.Keys(m.wanted.definitions), object.Compare) {
		labels := m.wanted.objects[id].Labels
		owner, applied := object.AppliedBy(labels)
		inFolder := owner.Is(object.HelmRelease) && labels["app.kubernetes.io/managed-by"] != "Helm" && !m.replacesCRDs(owner)
		if wanted := m.wanted.definitions[id].schemas; !applied || after.definitions[id].schemas == wanted {
			if old, was := m.before.definitions[id]; was && old.schemas != wanted && inFolder && !m.back {
				replacedBySSA[owner] = append(replacedBySSA[owner], id.Name)
			}
			continue
		}
		// After a failure much is left as it was; only a chart's crds folder would have stayed so anyway.
		blocked := slices.ContainsFunc(outcome.Units, func(u report.Unit) bool { return u.ID == owner.String() && u.State() == report.Blocked })
		if outcome.Up || inFolder && !blocked {
			stale[owner] = append(stale[owner], id.Name)
		}
	}
	var findings []finding.Finding
	for _, owner := range slices.SortedFunc(maps.Keys(stale), object.Compare) {
		f := place(m.to, change.StaleCRD, owner, owner, "spec", "upgrade", "crds")
		f.Message = "these CRDs stay as they were, while a new cluster gets others: " + report.Some(stale[owner], 5)
		f.Fix = "Something keeps Flux from updating them, such as the annotation kustomize.toolkit.fluxcd.io/ssa: IfNotPresent."
		if m.replacesCRDs(owner) {
			f.Fix = "Flux upgraded the chart before it had applied upgrade.crds to the release. Merge that setting first, and the bump afterwards."
		} else if owner.Is(object.HelmRelease) {
			f.Fix = change.ReplaceCRDsFix
		}
		if m.back {
			f.Severity = finding.Warning
		}
		findings = append(findings, f)
	}
	for _, owner := range slices.SortedFunc(maps.Keys(replacedBySSA), object.Compare) {
		f := place(m.to, change.StaleCRD, owner, owner, "spec", "upgrade", "crds")
		f.Severity = finding.Warning
		f.Fix = change.ReplaceCRDsFix
		f.Message = change.OnlyBySSA + report.Some(replacedBySSA[owner], 5)
		findings = append(findings, f)
	}
	return findings
}

func (m move) replacesCRDs(release object.ID) bool {
	unit := m.to.Repository.Unit(release)
	return unit != nil && unit.Spec().UpgradeCRDs() == "CreateReplace"
}

// unservedVersions warns of a CRD that stops serving a stored version. The API server refuses the next step, which drops it.
func (m move) unservedVersions(after state) []finding.Finding {
	var findings []finding.Finding
	for _, id := range slices.SortedFunc(maps.Keys(after.definitions), object.Compare) {
		now := after.definitions[id]
		gone := slices.DeleteFunc(slices.Clone(now.stored), func(version string) bool {
			return slices.Contains(now.served, version) || !slices.Contains(m.before.definitions[id].served, version)
		})
		if len(gone) == 0 {
			continue
		}
		owner, _ := object.AppliedBy(after.objects[id].Labels)
		f := place(m.to, diagnose.StoredVersion, id, owner, "spec", "versions")
		f.Severity = finding.Warning
		f.Message = fmt.Sprintf("it stops serving %s, in which objects may still be stored; the update that drops that version will be refused", strings.Join(gone, ", "))
		f.Fix = "Rewrite the stored objects in the new version, then remove the old one from status.storedVersions."
		findings = append(findings, f)
	}
	return findings
}

// place starts a finding at an object's manifest, or at that of the unit whose chart has it.
func place(in *run.Input, ruleID string, id, owner object.ID, field ...string) finding.Finding {
	f := finding.Finding{Rule: ruleID, Severity: finding.Error, Object: id}
	for _, candidate := range []object.ID{owner, id} {
		if manifest := in.Repository.Find(candidate); manifest != nil && manifest.File != "" {
			f.File = manifest.File
			f.Line = manifest.LineOf(field...)
		}
	}
	if owner.Name != "" && owner != id {
		f.Trail = []string{owner.String(), id.String()}
	}
	return f
}
