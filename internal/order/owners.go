package order

import (
	"fmt"
	"slices"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/rule"
)

// sharedCRDs finds CRDs that both a chart and another unit write, which no reading of the files can show.
func (g *graph) sharedCRDs() []finding.Finding {
	var findings []finding.Finding
	for _, release := range g.Units {
		id := object.Of(release.Unstructured)
		if !id.Is(object.HelmRelease) {
			continue
		}
		var reported []object.ID
		for _, crd := range release.Inventory {
			for _, other := range g.appliers[crd] {
				if !crd.Is(object.CRD) || other.Is(object.HelmRelease) || slices.Contains(reported, other) || !g.rewrites(release, crd) {
					continue
				}
				reported = append(reported, other)
				f := g.at(id, rule.TwoOwners, "spec", "values")
				f.Message = fmt.Sprintf("its chart and %s both own the CRD %s. Whichever comes second is refused or overwrites the first, "+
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
func (g *graph) rewrites(release Unit, crd object.ID) bool {
	install := object.Map(release.Object, "spec", "install")
	policy := object.String(install, "crds")
	return g.Present[crd].Labels["app.kubernetes.io/managed-by"] == "Helm" || policy == "CreateReplace" ||
		policy != "Skip" && !object.Bool(install, "skipCRDs") && g.Present[crd].Labels[object.HelmGroup+"/name"] != ""
}
