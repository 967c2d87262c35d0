package admission

import (
	"fmt"
	"slices"

	"github.com/bringup-dev/bringup/internal/object"
)

// hasController matches the API versions whose status is real in a cluster without containers.
const hasController = `^(v1$|apps/|batch/|policy/|apiextensions\.k8s\.io/|(source|kustomize|helm)\.toolkit\.fluxcd\.io/|fluxcd\.controlplane\.io/)`

// WithoutContainers removes what would call a pod, or wait for the status that a pod would write.
func WithoutContainers() []Policy {
	orphaned := "!item.apiVersion.matches(" + literal(hasController) + ")"
	each := func(list, condition, patch string) string {
		return fmt.Sprintf("object.spec.%s.transformList(i, item, %s, %s)", list, condition, patch)
	}
	return []Policy{
		{
			name: "conversion-webhooks", resources: resources(object.CRD.Group, "customresourcedefinitions"),
			condition: `object.?spec.conversion.strategy.orValue("") == "Webhook"`,
			mutations: []string{set("/spec/conversion", `{"strategy": "None"}`)},
		},
		{
			name: "aggregated-apis", resources: resources("apiregistration.k8s.io", "apiservices"),
			condition: "has(object.spec) && has(object.spec.service)",
			mutations: []string{drop("/spec", "service", "caBundle", "insecureSkipTLSVerify")},
		},
		{
			name:      "health-expressions",
			resources: slices.Concat(kustomizations, resources(object.HelmGroup, "helmreleases")),
			condition: "has(object.spec) && has(object.spec.healthCheckExprs)",
			mutations: []string{
				each("healthCheckExprs", orphaned, setPatch(`"/spec/healthCheckExprs/" + string(i) + "/current"`, `"true"`)),
				each("healthCheckExprs", orphaned, setPatch(`"/spec/healthCheckExprs/" + string(i) + "/inProgress"`, `"false"`)),
				each("healthCheckExprs", orphaned, setPatch(`"/spec/healthCheckExprs/" + string(i) + "/failed"`, `"false"`)),
			},
		},
		{
			name: "ready-expressions", resources: resources(object.OperatorGroup, "resourcesets"),
			condition: "has(object.spec) && has(object.spec.dependsOn)",
			mutations: []string{each("dependsOn", orphaned+" && has(item.readyExpr)",
				`JSONPatch{op: "remove", path: "/spec/dependsOn/" + string(i) + "/readyExpr"}`)},
		},
	}
}
