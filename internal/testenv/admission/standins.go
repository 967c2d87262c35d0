package admission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// patchMarker tells bringup's patches from the repository's, so that they can be replaced.
const patchMarker = "# bringup stand-in\n"

var kustomizations = resources(object.KustomizeGroup, "kustomizations")

// Kustomizations gives each Kustomization the stand-in patches and variables, and no decryption key.
func Kustomizations(r *repo.Repository, variables map[string]string) []Policy {
	var policies []Policy
	var special []object.ID
	for _, unit := range r.Units {
		if len(unit.Patches) > 0 {
			special = append(special, unit.ID)
			policies = append(policies, Policy{
				name: fmt.Sprint("patches-", len(special)), resources: kustomizations,
				condition: "has(object.spec) && " + Among([]object.ID{unit.ID}),
				mutations: []string{withPatches(slices.Concat(r.Patches, unit.Patches))},
			})
		}
	}
	general := Policy{name: "kustomizations", resources: kustomizations, mutations: []string{Drop("/spec", "decryption")}}
	if len(r.Patches) > 0 {
		general.mutations = append(general.mutations, When("!("+Among(special)+")", withPatches(r.Patches)))
	}
	if len(variables) > 0 {
		general.mutations = append(general.mutations, Substitute(variables))
	}
	return append(policies, general)
}

// Substitute is a list of patches that give variables to a Kustomization, if it substitutes any.
func Substitute(variables map[string]string) string {
	return When("has(object.spec.postBuild)", All(
		When("!has(object.spec.postBuild.substitute)", Set("/spec/postBuild/substitute", "{}")),
		Literal(variables)+".transformList(name, value, "+SetPatch(`"/spec/postBuild/substitute/" + name`, "value")+")",
	))
}

func withPatches(patches []kustomize.Patch) string {
	marked := slices.Clone(patches)
	for i := range marked {
		marked[i].Patch = patchMarker + strings.TrimPrefix(marked[i].Patch, "\ufeff")
	}
	own := "object.spec.?patches.orValue([]).filter(p, !p.patch.startsWith(" + Literal(patchMarker) + "))"
	return Set("/spec/patches", own+" + "+Literal(marked))
}

// Excluded keeps Flux from reconciling the units that --only leaves out.
func Excluded(ids []object.ID) []Policy {
	suspend := Set("/spec/suspend", "true")
	disable := All(When("!has(object.metadata.annotations)", Set("/metadata/annotations", "{}")),
		Set("/metadata/annotations/fluxcd.controlplane.io~1reconcile", `"disabled"`))
	var policies []Policy
	for _, kind := range []struct {
		schema.GroupKind
		patches string
	}{{object.Kustomization, suspend}, {object.HelmRelease, suspend}, {object.ResourceSet, disable}} {
		ofKind := slices.DeleteFunc(slices.Clone(ids), func(id object.ID) bool { return !id.Is(kind.GroupKind) })
		if resource := strings.ToLower(kind.Kind) + "s"; len(ofKind) > 0 {
			policies = append(policies, Policy{
				name: "excluded-" + resource, resources: resources(kind.Group, resource),
				condition: Among(ofKind), mutations: []string{kind.patches},
			})
		}
	}
	return policies
}

// SuspendRemoteUnits suspends the units that would apply to another cluster, whoever makes them.
func SuspendRemoteUnits() Policy {
	return Policy{
		name: "other-clusters", resources: slices.Concat(kustomizations, resources(object.HelmGroup, "helmreleases")),
		condition: "has(object.spec) && has(object.spec.kubeConfig)", mutations: []string{Set("/spec/suspend", "true")},
	}
}

// Silenced suspends whatever would notify, push or change a cloud, in case the repository runs a controller for it.
func Silenced() Policy {
	return Policy{
		name: "silenced",
		resources: slices.Concat(
			resources(object.NotificationGroup, "alerts", "providers", "receivers"),
			resources(object.ImageGroup, "imageupdateautomations"),
			resources(object.Terraform.Group, "terraforms"),
		),
		mutations: []string{Set("/spec/suspend", "true")},
	}
}
