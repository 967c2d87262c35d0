package tests

import (
	"testing"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/check/order"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

func openCRD(group, kind, plural string) string {
	return rt.Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural+"."+group,
		"spec: {group: "+group+", names: {kind: "+kind+", plural: "+plural+"}, scope: Namespaced, versions: [{name: v1, served: true, storage: true, "+
			"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}")
}

// hiddenNeeds has needs that no inventory shows: a hook's CRD, an account's rights, and a Secret that has a stand-in.
// Each user waits for the unit named by after. The unit "extra" writes a chart's ConfigMap too, with the given colour.
func hiddenNeeds(after, colour string) string {
	const rbac = "rbac.authorization.k8s.io"
	waits := "dependsOn: [{name: " + after + "}], "
	return rt.File("bringup.yaml", "standIns: {secrets: [{name: db, data: {PASSWORD: not-a-secret}}]}\n") +
		rt.File("clusters/production/a.yaml",
			rt.Kustomization("crds", "wait: true"),
			rt.Kustomization("supplies", "dependsOn: [{name: crds}], wait: true"),
			rt.Kustomization("other", ""),
			rt.Kustomization("hooked", waits+"wait: true"),
			rt.Kustomization("tenant", waits+"serviceAccountName: tenant"),
			rt.Kustomization("reader", waits+"postBuild: {substituteFrom: [{kind: Secret, name: db}]}"),
			rt.Kustomization("extra", "dependsOn: [{name: hooked}]")) +
		rt.File("crds/a.yaml", openCRD("hooks.example", "Thing", "things"), openCRD("bitnami.com", "SealedSecret", "sealedsecrets")) +
		rt.File("supplies/a.yaml",
			rt.Object("bitnami.com/v1", "SealedSecret", "flux-system/db", "spec: {}"),
			rt.Object("v1", "ServiceAccount", "flux-system/tenant", ""),
			rt.Object(rbac+"/v1", "RoleBinding", "default/tenant", "roleRef: {apiGroup: "+rbac+", kind: ClusterRole, name: cluster-admin}, "+
				"subjects: [{kind: ServiceAccount, name: tenant, namespace: flux-system}]")) +
		rt.File("other/a.yaml", rt.ConfigMap("default/other", "")) +
		rt.File("tenant/a.yaml", rt.ConfigMap("default/tenant", "")) +
		rt.File("reader/a.yaml", rt.Object("v1", "Secret", "default/reader", "stringData: {password: '${PASSWORD}'}")) +
		rt.File("extra/a.yaml", rt.ConfigMap("default/shared", "colour: "+colour)) +
		rt.File("hooked/a.yaml", rt.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/hooked",
			"spec: {interval: 1m, install: {remediation: {retries: 3}}, chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}}")) +
		rt.File("chart/Chart.yaml", "{apiVersion: v2, name: hooked, version: 0.1.0}\n") +
		rt.File("chart/templates/a.yaml", rt.ConfigMap("default/shared", "colour: red"),
			rt.Object("hooks.example/v1", "Thing", "hook, namespace: default, annotations: {helm.sh/hook: post-install}", ""))
}

func TestNeedsThatNoInventoryShowsPassWhenTheyAreAwaited(t *testing.T) {
	t.Parallel()
	fixturetest.Embedded(t, "test", rt.New(t, hiddenNeeds("supplies", "red"))).WantCode(0)
}

func TestNeedsThatNoInventoryShowsFailWithoutAWait(t *testing.T) {
	t.Parallel()
	const release = "HelmRelease/flux-system/hooked"
	fixturetest.Embedded(t, "test", rt.New(t, hiddenNeeds("other", "blue")), skipCheck).WantCode(1).WantErrors(
		fixturetest.Culprit{Rule: order.OrderNotDeclared, Object: release, Says: []string{"things.hooks.example"}},
		fixturetest.Culprit{Rule: order.OrderNotDeclared, Object: kustomization + "tenant", Says: []string{"RoleBinding/default/tenant"}},
		fixturetest.Culprit{Rule: order.OrderNotDeclared, Object: kustomization + "reader", Says: []string{"Secret/flux-system/db"}},
		fixturetest.Culprit{Rule: check.TwoOwners, Object: release, Says: []string{"ConfigMap/default/shared", "data.colour"}},
	)
}
