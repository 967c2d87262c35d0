package change

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

// StaleCRD is a rule.
var StaleCRD = rule.Define("stale-crd", "After an upgrade, a CRD differs from the one that a new cluster gets.")

// ReplaceCRDsFix is the fix for a chart's crds folder that stays behind.
const ReplaceCRDsFix = "Helm does not upgrade a chart's crds folder by itself. Add to the spec:\n  upgrade:\n    crds: CreateReplace"

// Versions lists those of a CRD that have a field set, such as served or storage.
func Versions(crd map[string]any, field string) (names []string) {
	for _, version := range object.Maps(crd, "spec", "versions") {
		if field == "" || object.Bool(version, field) {
			names = append(names, object.String(version, "name"))
		}
	}
	return names
}

// describeCRD sums a CRD up in one line. It leaves no action for one whose spec stays.
func describeCRD(d report.Difference, e edit) report.Difference {
	d.Kind, d.Name = "CRD", e.object().ID.Name
	served := func(o *repo.Object) string {
		if o == nil {
			return ""
		}
		return strings.Join(Versions(o.Object, "served"), ", ")
	}
	if from, to := served(e.old), served(e.now); from != to {
		d.From, d.To = from, to
	}
	if e.old == nil || e.now == nil {
		return d
	}
	old, now := properties(e.old), properties(e.now)
	var added, removed []string
	for name := range now {
		if parent := name[:max(strings.LastIndex(name, "."), 0)]; !old[name] && old[parent] {
			added = append(added, name[strings.Index(name, ".")+1:])
		}
	}
	for name := range old {
		if parent := name[:max(strings.LastIndex(name, "."), 0)]; !now[name] && now[parent] {
			removed = append(removed, name[strings.Index(name, ".")+1:])
		}
	}
	var parts []string
	for verb, names := range map[string][]string{"gains ": added, "loses ": removed} {
		if len(names) > 0 {
			parts = append(parts, verb+report.Some(slices.Compact(slices.Sorted(slices.Values(names))), 3))
		}
	}
	slices.Sort(parts)
	if d.Summary = strings.Join(parts, "; "); reflect.DeepEqual(e.old.Object["spec"], e.now.Object["spec"]) {
		d.Action = ""
	}
	return d
}

// properties holds the path of each field of a CRD, after its version.
func properties(crd *repo.Object) map[string]bool {
	all := map[string]bool{}
	for _, version := range object.Maps(crd.Object, "spec", "versions") {
		walkSchema(object.Map(version, "schema", "openAPIV3Schema"), nil, func(path []string, _ map[string]any) {
			all[object.String(version, "name")+"."+strings.Join(path, ".")] = true
		})
		all[object.String(version, "name")] = true
	}
	delete(all, "")
	return all
}

func walkSchema(node map[string]any, path []string, visit func(path []string, node map[string]any)) {
	fields := object.Map(node, "properties")
	if fields == nil {
		fields = object.Map(node, "items", "properties")
	}
	for name := range fields {
		below := append(slices.Clone(path), name)
		visit(below, object.Map(fields, name))
		walkSchema(object.Map(fields, name), below, visit)
	}
}

// crdFindings foresees the CRDs that stay behind, and those that drop the version in which objects are stored.
func (c *Change) crdFindings() (findings []finding.Finding) {
	stale := map[*repo.Unit][]string{}
	for _, e := range c.edits {
		if e.old == nil || e.now == nil || !e.now.ID.Is(object.CRD) || reflect.DeepEqual(object.At(e.old.Object, "spec", "versions"), object.At(e.now.Object, "spec", "versions")) {
			continue
		}
		u := c.unitOf(e)
		if e.now.Rendered != nil && e.now.Rendered.Upfront && u.Spec().UpgradeCRDs() != "CreateReplace" {
			if stale[u] = append(stale[u], e.now.ID.Name); !c.updatesCRDs(u) {
				continue
			}
		}
		for _, stored := range Versions(e.old.Object, "storage") {
			if !slices.Contains(Versions(e.now.Object, ""), stored) {
				findings = append(findings, c.about(e, diagnose.StoredVersion, fmt.Sprintf("%s drops the version %s, in which its objects are stored, and the API server refuses that", e.now.ID, stored),
					"Keep the version until the stored objects have been rewritten, and it has been removed from status.storedVersions.", "spec", "versions"))
			}
		}
	}
	for u, names := range stale {
		f := u.Finding(StaleCRD, "these CRDs stay as they were, while a new cluster gets others: "+report.Some(names, 5), ReplaceCRDsFix, "spec", "upgrade", "crds")
		if c.updatesCRDs(u) {
			f.Severity, f.Message = finding.Warning, OnlyBySSA+report.Some(names, 5)
		}
		findings = append(findings, f)
	}
	return findings
}

// OnlyBySSA starts the message about CRDs that a newer release updates, and an older one would not.
const OnlyBySSA = "these CRDs are updated only because this release uses server-side apply; one that was first installed before Flux 2.8 " +
	"does not, and would keep the old ones: "

func (c *Change) updatesCRDs(release *repo.Unit) bool {
	old := c.Before.Unit(release.ID)
	return old != nil && old.AppliesServerSide(c.Before.Flux.Behaviour) && object.String(release.Object.Object, "spec", "upgrade", "crds") != "Skip"
}

// missingKinds finds the kinds that the change begins to use, or whose CRD it removes, and that nothing installs.
func (c *Change) missingKinds() (findings []finding.Finding) {
	used, groups := map[schema.GroupKind]bool{}, map[string]bool{}
	for _, o := range c.Before.Objects() {
		used[o.ID.GroupKind()] = c.Before.Definition(o.ID.GroupKind()) == nil
	}
	for _, o := range c.After.Objects() {
		if o.ID.Is(object.CRD) {
			groups[object.String(o.Object, "spec", "group")] = true
		}
	}
	allRead := !slices.ContainsFunc(c.After.Report(), func(u report.Unit) bool { return u.Unread })
	for _, o := range c.After.Objects() {
		kind := o.ID.GroupKind()
		if used[kind] || object.IsBuiltIn(kind.Group) || object.IsFlux(kind.Group) || c.After.Definition(kind) != nil || repo.Unresolved(kind.String()) {
			continue
		}
		used[kind] = true
		f := c.about(edit{now: o}, diagnose.MissingKind, fmt.Sprintf("%s is of the kind %s, which nothing in the repository installs", o.ID, kind),
			"Add the component that has its CRD, and depend on it. If real clusters get the CRD before Flux, list it under beforeFlux in bringup.yaml.", "kind")
		// An operator may register its kinds when it runs.
		if !allRead || !groups[kind.Group] && c.Before.Definition(kind) == nil {
			f.Severity = finding.Warning
		}
		findings = append(findings, f)
	}
	return findings
}
