package tests

import (
	"fmt"
	"testing"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

const podTemplate = "template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: registry.example/web:1}]%s}}"

const admissionAPI = "admissionregistration.k8s.io/v1"

// needsDecryption is a policy that the repository meets, and that bringup's own change to a Kustomization does not.
var needsDecryption = rt.Object(admissionAPI, "ValidatingAdmissionPolicy", "need-key", `spec: {
  matchConstraints: {resourceRules: [{apiGroups: [kustomize.toolkit.fluxcd.io], apiVersions: [v1], operations: [UPDATE], resources: [kustomizations], resourceNames: [sealed]}]},
  validations: [{expression: has(object.spec.decryption)}]}`) +
	rt.Object(admissionAPI, "ValidatingAdmissionPolicyBinding", "need-key", "spec: {policyName: need-key, validationActions: [Deny]}")

// guarded is a Deployment, and a policy that wants a team label on it. The policy comes later, since in one unit the two would race.
func guarded(labels string) string {
	units := rt.File("clusters/production/guarded.yaml", rt.Kustomization("guarded", "wait: true"), rt.Kustomization("policy", "dependsOn: [{name: guarded}]"))
	web := rt.Object("apps/v1", "Deployment", "web, namespace: default, labels: {"+labels+"}",
		"spec: {selector: {matchLabels: {app: web}}, "+fmt.Sprintf(podTemplate, "")+"}")
	return units + rt.File("guarded/a.yaml", web) + rt.File("policy/a.yaml",
		rt.Object(admissionAPI, "ValidatingAdmissionPolicy", "need-team", `spec: {
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]},
  validations: [{expression: "has(object.metadata.labels) && 'team' in object.metadata.labels", message: needs a team label}]}`),
		rt.Object(admissionAPI, "ValidatingAdmissionPolicyBinding", "need-team", `spec: {policyName: need-team, validationActions: [Deny],
  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}}}`))
}

const readsSettings = "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings, optional: true}]}"

var (
	settings = rt.ConfigMap("flux-system/settings", "COLOUR: red")
	painted  = rt.ConfigMap("default/painted", "colour: '${COLOUR:=grey}'")
)

func TestWhatOnlyWorksOnceFails(t *testing.T) {
	t.Parallel()
	dir := rt.New(t, rt.File("clusters/production/a.yaml", rt.Kustomization("painted", readsSettings))+
		guarded("")+rt.File("painted/a.yaml", settings, painted))
	fixturetest.Embedded(t, "test", dir).WantCode(1).WantErrors(
		fixturetest.Culprit{Rule: diagnose.Denied, Object: kustomization + "guarded", Says: []string{"needs a team label", "reconciles it again"}},
		fixturetest.Culprit{Rule: diagnose.NotRepeatable, Object: kustomization + "painted", Says: []string{"ConfigMap/flux-system/settings"}},
	)
}

// Flux makes the Job again, and the units of the chain disturb each other if they reconcile at once.
func TestWhatWorksAgainPasses(t *testing.T) {
	t.Parallel()
	dir := rt.New(t, rt.File("clusters/production/a.yaml",
		rt.Kustomization("settings", "dependsOn: [{name: guarded}]"),
		rt.Kustomization("painted", "dependsOn: [{name: settings}], "+readsSettings),
		rt.Kustomization("job", "wait: true"),
		rt.Kustomization("sealed", "decryption: {provider: sops}"),
		rt.Kustomization("keys", "dependsOn: [{name: sealed}]"))+
		rt.File("sealed/a.yaml", rt.ConfigMap("default/sealed", ""))+rt.File("keys/a.yaml", needsDecryption)+
		guarded("team: shop")+rt.File("settings/a.yaml", settings)+rt.File("painted/a.yaml", painted)+
		rt.File("job/a.yaml", rt.Object("batch/v1", "Job", "default/once", "spec: {ttlSecondsAfterFinished: 0, "+fmt.Sprintf(podTemplate, ", restartPolicy: Never")+"}")))
	run := fixturetest.Embedded(t, "test", dir).WantCode(0).WantOutput("reconciling once more", "a policy refuses its "+kustomization+"sealed")
	if len(run.Report.Findings) > 0 {
		t.Errorf("findings in a sound repository: %+v", run.Report.Findings)
	}
}
