package gate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

// The rules that this file finds.
var (
	StateDestroyed = rule.Define("state-destroyed", "An upgrade deletes state that the new revision still wants.")
	StateRemoved   = rule.Define("state-removed", "An upgrade deletes state that the new revision no longer has.")
)

const pruneSwitch = object.KustomizeGroup + "/prune"

// losses compares the state before and after a move.
func (m move) losses(after state) []finding.Finding {
	findings, explained := m.handovers()
	lost := func(id object.ID) bool {
		old, was := m.before.objects[id]
		return was && after.objects[id].UID != old.UID
	}
	for _, id := range slices.SortedFunc(maps.Keys(m.before.objects), object.Compare) {
		_, wanted := m.wanted.objects[id]
		_, remade := after.objects[id]
		owner, _ := object.AppliedBy(m.before.objects[id].Labels)
		if !lost(id) || explained[id] || explained[owner] {
			continue
		}
		if !wanted {
			if !m.back {
				f := place(m.from, StateRemoved, id, owner, "metadata", "name")
				f.Severity = finding.Warning
				f.Message = "it is deleted with all that it holds, since the new revision no longer has it"
				f.Fix = fmt.Sprintf("If that is meant, approve it in bringup.yaml:\n  waivers:\n    - rule: %s\n      object: %s\n      reason: no longer needed", StateRemoved, id)
				findings = append(findings, f)
			}
			continue
		}
		if slices.ContainsFunc(m.before.containers(id), lost) {
			continue
		}
		f := place(m.to, StateDestroyed, id, owner, "metadata", "name")
		f.Message = "it is deleted, though the revision still wants it"
		if remade {
			f.Message = "it is deleted and made again, so whatever it held is lost"
		}
		f.Fix = "In a change of its own, first annotate it with " + pruneSwitch + ": disabled, or in a chart with helm.sh/resource-policy: keep. " +
			"Keep a release's name and namespaces, and do not force a change to an immutable field."
		findings = append(findings, f)
	}
	return findings
}

// handovers finds objects that pass from a Kustomization that prunes to another. Whether the first deletes them
// before the second adopts them is a race, so this is judged from the files, whoever won this time.
func (m move) handovers() (findings []finding.Finding, explained map[object.ID]bool) {
	explained = map[object.ID]bool{}
	for _, old := range m.from.Repository.Units {
		successor := m.to.Repository.Unit(old.ID)
		if !old.ID.Is(object.Kustomization) || !m.prunes(old, successor) {
			continue
		}
		var heir *repo.Unit
		var moved []string
		for _, o := range old.Objects {
			owner := m.to.Repository.Owner(o.ID)
			if owner == nil || owner.ID == old.ID || protected(o) || successor != nil && (!holdsState(o.ID) || slices.Contains(successor.DependsOn, owner.ID)) {
				continue
			}
			heir = owner
			moved = append(moved, o.ID.String())
			explained[o.ID] = true
		}
		if heir == nil {
			continue
		}
		f := heir.Finding(StateDestroyed,
			fmt.Sprintf("%s, which prunes, hands these over to it: %s. Flux deletes them, and makes them again, unless the new owner happens to come first", old.ID, report.Some(moved, 5)),
			fmt.Sprintf("In a change of its own, first set prune: false on %s. Then rename it, or move the objects.", old.ID), "metadata", "name")
		findings = append(findings, f)
	}
	return findings, explained
}

// prunes reports whether a Kustomization deletes what the move takes from it. One that is gone has no successor.
func (m move) prunes(old, successor *repo.Unit) bool {
	if successor != nil {
		return successor.Spec().Prunes()
	}
	if parent := old.Parent; protected(old.Object) || parent != nil && parent.ID.Is(object.Kustomization) && !m.prunes(parent, m.to.Repository.Unit(parent.ID)) {
		return false
	}
	return old.Spec().PrunesWhenDeleted()
}

func protected(o *repo.Object) bool {
	return o.GetAnnotations()[pruneSwitch] == "disabled" || o.GetLabels()[pruneSwitch] == "disabled"
}
