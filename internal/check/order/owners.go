package order

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// TwoOwners is a rule of package check.
const TwoOwners = "two-owners"

const sharedByChart = "its chart and"

// sharedCRDs finds CRDs that both a chart and another unit write.
func (p *prover) sharedCRDs() []finding.Finding {
	var findings []finding.Finding
	for _, release := range p.cluster.Units {
		id := object.Of(release.Unstructured)
		if !id.Is(object.HelmRelease) {
			continue
		}
		var reported []object.ID
		for _, crd := range release.Inventory {
			for _, other := range p.Appliers(crd) {
				if !crd.Is(object.CRD) || other.Is(object.HelmRelease) || slices.Contains(reported, other) || !p.rewrites(release, crd) {
					continue
				}
				reported = append(reported, other)
				f := p.at(id, TwoOwners, "spec", "values")
				f.Message = fmt.Sprintf(sharedByChart+" %s both own the CRD %s. Whichever comes second is refused or overwrites the first, "+
					"and removing either may delete the CRD with all its objects", other, crd.Name)
				f.Fix = "Keep one owner: switch the CRDs off in the chart's values, or with install.crds and upgrade.crds: Skip; or remove them from " + other.String() + "."
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// rewrites is false for a CRD of a chart's crds folder that Helm skips, or only creates when it is missing.
// By server-side apply, the default policy overwrites one that is there.
func (p *prover) rewrites(release Unit, crd object.ID) bool {
	policy, labels := flux.SpecOf(release.Unstructured).InstallCRDs(), p.cluster.Present[crd].Labels
	return labels["app.kubernetes.io/managed-by"] == "Helm" || policy == "CreateReplace" || policy != "Skip" && labels[object.HelmGroup+"/name"] != ""
}

// sharedObjects finds the other objects to which a chart and another unit give different values.
func (p *prover) sharedObjects() []finding.Finding {
	rendered := map[object.ID]*unstructured.Unstructured{}
	renderer := map[object.ID]object.ID{}
	var findings []finding.Finding
	for _, release := range p.cluster.Units {
		for _, u := range release.Rendered {
			id := object.Of(u)
			other, owner := rendered[id], renderer[id]
			if unit := p.cluster.Repository.Owner(id); unit != nil && !unit.ID.Is(object.HelmRelease) && flux.Overwrites(p.Manifests[id]) {
				other, owner = p.Manifests[id], unit.ID
			}
			rendered[id], renderer[id] = u, object.Of(release.Unstructured)
			if other == nil || id.Is(object.CRD) || owner == renderer[id] || !slices.Contains(p.Appliers(id), owner) {
				continue
			}
			if field := firstDifference(u.Object, other.Object, ""); field != "" {
				f := p.at(renderer[id], TwoOwners, "spec", "values")
				f.Message = fmt.Sprintf(sharedByChart+" %s both write %s, with different values at %s. Each undoes the other's change", owner, id, field[1:])
				f.Fix = fmt.Sprintf("Keep one owner: set that field through the chart's values or postRenderers, and remove the object from %s.", owner)
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// firstDifference returns the path of a field that both values set, and set differently.
func firstDifference(a, b any, path string) string {
	mine, theirs := fieldsOf(a), fieldsOf(b)
	if mine == nil || theirs == nil {
		// An object is the same in any API version, and a placeholder hides the real value.
		same := a == nil || b == nil || path == ".apiVersion" || fmt.Sprint(a) == fmt.Sprint(b) || repo.Unresolved(fmt.Sprint(a, b))
		if same {
			return ""
		}
		return path
	}
	for _, key := range slices.Sorted(maps.Keys(mine)) {
		if found := firstDifference(mine[key], theirs[key], path+"."+key); found != "" {
			return found
		}
	}
	return ""
}

// fieldsOf gives a mapping, or a list by the names of its entries, as server-side apply merges one. Other values give nil.
func fieldsOf(value any) map[string]any {
	list, isList := value.([]any)
	if !isList {
		fields, _ := value.(map[string]any)
		return fields
	}
	fields := map[string]any{}
	for _, item := range list {
		entry, _ := item.(map[string]any)
		if entry["name"] == nil {
			return nil
		}
		fields[fmt.Sprint(entry["name"])] = entry
	}
	return fields
}
