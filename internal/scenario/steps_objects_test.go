package scenario

import (
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

const (
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: greeting"
	// briefly ends a step that is expected to run out of time.
	briefly = " within 50ms"
)

func TestObjectSteps(t *testing.T) {
	api, world := newAPI(t)
	world.Variables = map[string]string{"APP": "web", "REPLICAS": "2"}
	status := condition("Available", "True")
	status["phase"] = "Running"
	api.put("Deployment", "shop/web", fields{"spec": fields{"replicas": 2}, "status": status})
	api.put("Deployment", "shop/down", fields{"status": condition("Available", "False")})
	api.put("Deployment", "shop/new", fields{})
	stale := condition("Available", "True")
	stale["observedGeneration"] = 1
	api.put("Deployment", "shop/stale", fields{"metadata": fields{"generation": 2}, "status": stale})
	api.put("Gateway", "shop/public", fields{})

	for step, fault := range map[string]string{
		`the Deployment "shop/${APP}" exists`:                         "",
		`the Namespace "default" exists`:                              "",
		`the Gateway.networking.istio.io "shop/public" exists`:        "",
		`the Deployment "shop/api" exists`:                            "after 0.1s, Deployment/shop/api does not exist",
		`the Deployment "web" exists`:                                 `write "NAMESPACE/web"`,
		`the Namespace "a/default" exists`:                            `a Namespace has no namespace: write "default"`,
		`the Gateway "shop/public" exists`:                            "write Gateway.gateway.networking.k8s.io or Gateway.networking.istio.io",
		`the Deployment "shop/api" does not exist`:                    "",
		`the Deployment "shop/web" does not exist`:                    "Deployment/shop/web exists",
		`the Deploymnet "shop/web" does not exist`:                    "the cluster has no kind Deploymnet",
		`the Deployment "shop/web" has the condition "Available"`:     "",
		`the Deployment "shop/down" has the condition "Available"`:    "has Available=False (Reason: the message)",
		`the Deployment "shop/web" has the condition "Ready"`:         "has no condition Ready, only Available",
		`the Deployment "shop/new" has the condition "Ready"`:         "no controller has looked at it",
		`the Deployment "shop/stale" has the condition "Available"`:   "only for generation 1, and is at 2",
		`the Deployment "shop/web" satisfies "spec.replicas >= 3"`:    "does not satisfy the expression: spec.replicas is 2",
		`the Deployment "shop/web" satisfies "status.phase == "Off""`: `status.phase is "Running"`,
		`the Deployment "shop/web" satisfies "spec.paused"`:           "no such key: paused",
		`the Deployment "shop/web" satisfies "spec.replicas"`:         "not true or false",

		`every Deployment satisfies "metadata.namespace == 'shop'"`:          "",
		`every Deployment satisfies "metadata.name != 'down'"`:               "Deployment/shop/down does not satisfy",
		`every ConfigMap satisfies "true"`:                                   "there is no ConfigMap",
		`the Deployment "shop/down" has the condition "Available=False"`:     "",
		`the Deployment "shop/web" satisfies "spec.replicas == ${REPLICAS}"`: "",
	} {
		t.Run(step, func(t *testing.T) { expectFault(t, try(t, world, step+briefly), fault) })
	}
}

func TestASimulatedStatusProvesNothing(t *testing.T) {
	api, world := newAPI(t)
	world.Skip = map[string]string{Workloads: "no containers"}
	api.put("Deployment", "shop/web", fields{"spec": fields{"replicas": 2}, "status": condition("Available", "True")})
	expect(t, try(t, world, `the Deployment "shop/web" has the condition "Available"`), report.Skipped, "no containers")
	expect(t, try(t, world, `the Deployment "shop/web" satisfies "has(self.status)"`), report.Skipped, "no containers")
	expectFault(t, try(t, world, `the Deployment "shop/web" satisfies "spec.replicas == 2"`), "")
}

func TestAScenarioRemovesWhatItMadeAndNothingElse(t *testing.T) {
	const apply = "I apply this manifest:"
	api, world := newAPI(t)
	api.put("ConfigMap", "shop/greeting", fields{"data": fields{"owner": "the repository"}})
	both := configMap + "\n---\n# none\n---\n" + configMap + "\n  namespace: default"
	expectFault(t, try(t, world, under(apply, both), `the ConfigMap "${SCRATCH}/greeting" exists`, `the ConfigMap "default/greeting" exists`), "")
	expectFault(t, try(t, world, under(apply, both), `the ConfigMap "other" exists`+briefly), "does not exist")
	expectFault(t, try(t, world, under(apply, configMap+"\n  namespace: shop")), "ConfigMap/shop/greeting already exists")
	if left := api.made(); len(left) > 0 || object.String(api.get("ConfigMap", "shop/greeting"), "data", "owner") != "the repository" {
		t.Errorf("%v is left, and the repository's object is %v", left, api.get("ConfigMap", "shop/greeting"))
	}
}

func TestApplyingWaitsOutAWebhookButNotARefusal(t *testing.T) {
	api, world := newAPI(t)
	refusals := make(chan string, 2)
	api.on("ConfigMap", func(u fields) { u["refusal"] = <-refusals })
	for second, fault := range map[string]string{"": "", "denied by policy": "denied by policy"} {
		refusals <- "failed calling webhook"
		refusals <- second
		expectFault(t, try(t, world, under("I apply this manifest within 1h:", configMap)), fault)
	}
}

func TestRefusals(t *testing.T) {
	api, world := newAPI(t)
	for refusal, fault := range map[string]string{
		"it needs a team label":         "",
		"":                              "is accepted",
		"the quota is used up":          "is refused, but with: the quota is used up",
		`failed calling webhook "team"`: "failed calling webhook",
	} {
		api.on("ConfigMap", func(u fields) { u["refusal"] = refusal })
		expectFault(t, try(t, world, under(`this manifest is refused with "team"`+briefly+":", configMap)), fault)
	}
}

func TestNoReasonHoldsASecretValue(t *testing.T) {
	const planted, encoded = "planted-value", "cGxhbnRlZC12YWx1ZQ=="
	api, world := newAPI(t)
	api.put("Secret", "shop/token", fields{"data": fields{"token": encoded}})
	api.put("ConfigMap", "shop/substituted", fields{"spec": fields{"token": planted}})
	api.on("Secret", func(u fields) { u["refusal"] = "invalid: " + planted + " " + encoded })
	for _, step := range []string{
		`the Secret "shop/token" satisfies "metadata[data.token] == 1"` + briefly,
		`the ConfigMap "shop/substituted" satisfies "spec.token == 'other'"` + briefly,
		under("I apply this manifest:", "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {token: "+planted+"}"),
	} {
		if got := try(t, world, step); got.Status != report.Failed || strings.Contains(redact.Text(got.Reason), planted) || strings.Contains(redact.Text(got.Reason), encoded) {
			t.Errorf("the outcome is %+v", got)
		}
	}
}
