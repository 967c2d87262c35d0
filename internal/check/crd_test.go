package check_test

import (
	"strings"
	"testing"

	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

var route = rt.Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "routes.example.com", `spec: {group: example.com, scope: Namespaced, `+
	`names: {kind: Route, plural: routes}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, `+
	`x-kubernetes-validations: [{rule: "self.min <= self.max", message: "min must not exceed max"}, {rule: "self.min.fromTheFuture()"}], properties: {`+
	`min: {type: integer}, max: {type: integer, default: 5}, address: {type: string, format: ipv4}, `+
	`host: {type: string, x-kubernetes-validations: [{rule: "self.endsWith('.example')", message: must end in .example}]}, `+
	`target: {type: object, oneOf: [{required: [ip], properties: {ip: {format: ipv4}}}, {required: [name]}], properties: {ip: {type: string}, name: {type: string}}}, `+
	`ports: {type: array, x-kubernetes-list-type: set, items: {type: integer}}, `+
	`weights: {type: object, additionalProperties: {type: integer}}}}}}}}]}`) + `---
apiVersion: example.com/v1
kind: Route
metadata: {name: r, namespace: default}
spec:
  min: 1
  address: 192.0.2.1
  host: shop.example
  target: {ip: 192.0.2.2}
  ports: [80, 443]
  weights:
    a.example/b: 1
`

func TestCustomResourcesAreValidatedAsByTheAPIServer(t *testing.T) {
	sound := app("", route)
	webhook := rt.File("a/webhook.yaml", rt.Object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "w",
		"webhooks: [{name: w.example.com, rules: [{apiGroups: [example.com]}]}]"))
	runTwins(t, []twin{
		{"a rule sees a default", sound, "min: 1", "min: 6", "error schema a/a.yaml:7", "min must not exceed max"},
		{"a rule on a field", sound, "shop.example", "shop", "error schema a/a.yaml:10", "spec.host breaks a rule"},
		{"a format", sound, "192.0.2.1", "nowhere", "error schema a/a.yaml:9", "spec.address must be of type ipv4 |"},
		{"both forms", sound, "{ip: 192.0.2.2}", "{ip: 192.0.2.2, name: a}", "error schema a/a.yaml:11", "just one form"},
		{"neither form", sound, "{ip: 192.0.2.2}", "{}", "error schema a/a.yaml:11", "is required"},
		{"a set", sound, "443", "80", "error schema a/a.yaml:12", "spec.ports.1 repeats"},
		{"a key with dots", sound, "b: 1", "b: heavy", "error schema a/a.yaml:14", "whole number"},
		{"a webhook may mend it", sound + webhook, "min: 1", "min: 6", "warning schema a/a.yaml:7", "mutating webhook"},
	})
}

func TestAValueThatOnlyAClusterKnowsBreaksNoCRD(t *testing.T) {
	for _, known := range []string{"min: 1", "address: 192.0.2.1", "host: shop.example", "ip: 192.0.2.2", "b: 1"} {
		key, _, _ := strings.Cut(known, ":")
		r := checked(t, app("postBuild: {substituteFrom: [{kind: Secret, name: later}]}", strings.Replace(route, known, key+`: "${LATER}"`, 1)))
		if len(r.Findings) != 1 || r.Findings[0].Rule != "missing-variable-source" {
			t.Errorf("%s:\n%s", key, describe(r.Findings))
		}
	}
}

func TestACRDWithNoUsableSchemaIsListed(t *testing.T) {
	r := checked(t, app("", strings.Replace(route, "min: {type: integer}", "min: {}", 1)))
	if len(r.NotChecked) != 1 || r.NotChecked[0].What != "the schema of Route.example.com" {
		t.Errorf("not checked: %v", r.NotChecked)
	}
}
