package change

import (
	"fmt"
	"slices"

	"github.com/bringup-dev/bringup/internal/flux"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

const pruneSwitch = object.KustomizeGroup + "/prune"

// deletion is the edit for which Flux deletes an object.
type deletion struct {
	file string
	line int
	why  string
}

// deletion says why the upgrade deletes an object of the old revision, or returns nil.
func (c *Change) deletion(o *repo.Object) *deletion {
	u := owner(c.Before, o)
	if u == nil || u.Object == o || protected(o) {
		return nil
	}
	if d := c.uninstall(u); d != nil {
		return d
	}
	successor := c.After.Unit(u.ID)
	if c.After.Find(o.ID) != nil || c.unread(edit{old: o}) || !c.prunes(u, successor) {
		return nil
	}
	if successor == nil {
		return &deletion{o.File, o.Line, u.ID.String() + ", which applies it, is removed"}
	}
	d := &deletion{o.File, o.Line, u.ID.String() + " no longer applies it"}
	if u.Release != nil && successor.Release != nil {
		d.file, d.line = c.causeInRelease(u, successor, field{})
	}
	return d
}

// uninstall says why the upgrade uninstalls a release of the old revision, or returns nil.
func (c *Change) uninstall(old *repo.Unit) *deletion {
	if old == nil || !old.ID.Is(object.HelmRelease) || old.Suspended {
		return nil
	}
	now := c.After.Unit(old.ID)
	if now == nil {
		if c.deletion(old.Object) == nil {
			return nil
		}
		return &deletion{old.File, old.Line, old.ID.String() + " is removed or renamed, which uninstalls it"}
	}
	renamed := old.Release != nil && now.Release != nil && old.Release.Chart != now.Release.Chart &&
		object.String(now.Object.Object, "spec", "upgrade", "chartNameChangeStrategy") != "InPlaceUpdate"
	var field string
	switch a, b := old.Spec(), now.Spec(); {
	case now.Suspended:
		return nil
	case a.TargetNamespace() != b.TargetNamespace():
		field = "targetNamespace"
	case a.StorageNamespace() != b.StorageNamespace():
		field = "storageNamespace"
	case a.ReleaseName() != b.ReleaseName():
		field = "releaseName"
	case renamed:
		file, line := now.Place("spec", "chart", "spec", "chart")
		return &deletion{file, line, fmt.Sprintf("the chart of %s is now named %s, for which Flux uninstalls the release", now.ID, now.Release.Chart)}
	default:
		return nil
	}
	file, line := now.Place("spec", field)
	return &deletion{file, line, fmt.Sprintf("the %s of %s changes, for which Flux uninstalls the release", field, now.ID)}
}

// reinstalls warns of each release that Flux uninstalls and installs again.
func (c *Change) reinstalls() (findings []finding.Finding) {
	for _, old := range c.Before.Units {
		if d := c.uninstall(old); d != nil && c.After.Unit(old.ID) != nil {
			findings = append(findings, finding.Finding{Rule: StateDestroyed, Severity: finding.Warning, Object: old.ID, File: d.file, Line: d.line,
				Message: "all of its objects are deleted and made again: " + d.why, Fix: "To spare the downtime, keep the release's name, chart and namespaces."})
		}
	}
	return findings
}

// handovers finds objects that pass from a Kustomization that prunes to another. Whether the first deletes them
// before the second adopts them is a race, so it fails whoever would win.
func (c *Change) handovers() (findings []finding.Finding, moved map[object.ID]bool) {
	moved = map[object.ID]bool{}
	for _, old := range c.Before.Units {
		successor := c.After.Unit(old.ID)
		if !old.ID.Is(object.Kustomization) || !c.prunes(old, successor) {
			continue
		}
		var heir *repo.Unit
		var names []string
		for _, o := range old.Objects {
			next := c.After.Owner(o.ID)
			if next == nil || next.ID == old.ID || protected(o) || successor != nil && (!HoldsState(o.ID) || slices.Contains(successor.DependsOn, next.ID)) {
				continue
			}
			heir, names, moved[o.ID] = next, append(names, o.ID.String()), true
		}
		if heir != nil {
			findings = append(findings, heir.Finding(StateDestroyed,
				fmt.Sprintf("%s, which prunes, hands these over to it: %s. Flux deletes them, and makes them again, unless the new owner happens to come first", old.ID, report.Some(names, 5)),
				fmt.Sprintf("In a change of its own, first set prune: false on %s. Then rename it, or move the objects.", old.ID), "metadata", "name"))
		}
	}
	return findings, moved
}

// HandedOver holds the objects whose loss a finding about their new unit explains.
func (c *Change) HandedOver() map[object.ID]bool {
	_, moved := c.handovers()
	return moved
}

// prunes reports whether a unit deletes what the change takes from it. One that is gone has no successor.
func (c *Change) prunes(old, successor *repo.Unit) bool {
	isKustomization := old.ID.Is(object.Kustomization)
	if successor != nil {
		return !successor.Suspended && (!isKustomization || successor.Spec().Prunes())
	}
	if parent := old.Parent; protected(old.Object) || parent != nil && !c.prunes(parent, c.After.Unit(parent.ID)) {
		return false
	}
	return !old.Suspended && (!isKustomization || old.Spec().PrunesWhenDeleted())
}

// protected is true of an object that its unit never deletes.
func protected(o *repo.Object) bool {
	if o.Rendered != nil {
		return o.Rendered.Upfront || o.IsHook() || o.GetAnnotations()["helm.sh/resource-policy"] == "keep"
	}
	return flux.Policy(o.Unstructured, "prune") == "disabled"
}
