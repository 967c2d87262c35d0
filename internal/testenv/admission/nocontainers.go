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
	return unserved("!item.apiVersion.matches("+Literal(hasController)+")", "true", "true")
}

// WithoutControllers does the same for some API groups and APIServices alone.
func WithoutControllers(groups []string, services []object.ID) []Policy {
	return unserved(`item.apiVersion.split("/")[0] in `+Literal(groups), "object.spec.group in "+Literal(groups), Among(services))
}

// unserved takes the conditions for an item that a unit waits for, for a CRD and for an APIService.
func unserved(orphaned, definition, service string) []Policy {
	each := func(list, condition, patch string) string {
		return fmt.Sprintf("object.spec.%s.transformList(i, item, %s, %s)", list, condition, patch)
	}
	return []Policy{
		{
			name: "conversion-webhooks", resources: resources(object.CRD.Group, "customresourcedefinitions"),
			condition: `object.?spec.conversion.strategy.orValue("") == "Webhook" && ` + definition,
			mutations: []string{Set("/spec/conversion", `{"strategy": "None"}`)},
		},
		{
			name: "aggregated-apis", resources: resources("apiregistration.k8s.io", "apiservices"),
			condition: "has(object.spec) && has(object.spec.service) && " + service,
			mutations: []string{Drop("/spec", "service", "caBundle", "insecureSkipTLSVerify")},
		},
		{
			name:      "health-expressions",
			resources: slices.Concat(kustomizations, resources(object.HelmGroup, "helmreleases")),
			condition: "has(object.spec) && has(object.spec.healthCheckExprs)",
			mutations: []string{
				each("healthCheckExprs", orphaned, SetPatch(`"/spec/healthCheckExprs/" + string(i) + "/current"`, `"true"`)),
				each("healthCheckExprs", orphaned, SetPatch(`"/spec/healthCheckExprs/" + string(i) + "/inProgress"`, `"false"`)),
				each("healthCheckExprs", orphaned, SetPatch(`"/spec/healthCheckExprs/" + string(i) + "/failed"`, `"false"`)),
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
