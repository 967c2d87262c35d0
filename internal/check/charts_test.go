package check_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo"

	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

// localRelease installs the chart in the folder with its name.
func localRelease(name, spec string) string {
	return rt.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/"+name,
		"spec: {interval: 1m, chart: {spec: {chart: ./"+name+", sourceRef: {kind: GitRepository, name: flux-system}}}, "+spec+"}")
}

func chart(name, values string, templates ...string) string {
	return rt.File(name+"/Chart.yaml", "{apiVersion: v2, name: "+name+", version: 1.0.0}\n") + rt.File(name+"/values.yaml", values+"\n") +
		rt.File(name+"/templates/all.yaml", templates...)
}

func workload(name, pod, container string) string {
	return rt.Object("apps/v1", "Deployment", name, "spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, "+
		"spec: {"+pod+" containers: [{name: web, image: web, "+container+"}]}}}")
}

func openCRD(group, kind, scope string) string {
	plural := strings.ToLower(kind) + "s"
	return rt.Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural+"."+group,
		"spec: {group: "+group+", names: {kind: "+kind+", plural: "+plural+"}, scope: "+scope+", versions: [{name: v1, served: true, storage: true, "+
			"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}")
}

func TestValues(t *testing.T) {
	web := func(spec string) string {
		return app("", localRelease("web", spec), rt.ConfigMap("flux-system/more", "values.yaml: 'replicaCount: 3'")) +
			chart("web", "{replicaCount: 1, image: {tag: v1}, labels: {}}",
				"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web, labels: {{ toJson .Values.labels }}}\n",
				"data: {replicas: '{{ .Values.replicaCount }}', tag: '{{ required \"a tag is required\" .Values.image.tag }}'}\n",
				"{{ if .Values.undocumented }}{{ end }}\n")
	}
	values := web("values: {replicaCount: 2, image: {tag: v2}, labels: {anything: goes}, undocumented: false}")
	patched := web(`postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap, name: web}, patch: '[{"op": "add", "path": "/data/k", "value": "v"}]'}]}}]`)
	runTwins(t, []twin{
		{"a slip of the hand", values, "replicaCount: 2", "replicaCont: 2", "error unread-value a/a.yaml:2", "Did you mean replicaCount?"},
		{"the wrong level", values, "image: {tag: v2}", "tag: v2", "warning unread-value a/a.yaml:2", "Did you mean image.tag?"},
		{"a key like no other", values, "undocumented: false", "persistence: {size: 1Gi}", "warning unread-value a/a.yaml:2", "the value persistence"},
		{"in a file of values", web("valuesFrom: [{kind: ConfigMap, name: more}]"), "replicaCount: 3", "replicaCuont: 3", "error unread-value a/a.yaml:4", "replicaCuont"},
		{"the chart's own refusal", values, "tag: v2", "tag: null", "error chart-refused-values a/a.yaml:2", "a tag is required"},
		{"the chart's schema", values + rt.File("web/values.schema.json", `{"properties": {"replicaCount": {"type": "integer"}}}`),
			"replicaCount: 2", "replicaCount: two", "error chart-refused-values a/a.yaml:2", "want integer"},
		{"an absent key", web("valuesFrom: [{kind: ConfigMap, name: more, valuesKey: values.yaml}]"), "valuesKey: values.yaml", "valuesKey: values.yml",
			"error missing-values a/a.yaml:2", "values.yaml"},
		{"a patch without a target", patched, "name: web}, patch", "name: wbe}, patch", "warning unmatched-patch a/a.yaml:2", "The chart has the ConfigMap web"},
		{"a patch that does not fit", patched, "/data/k", "/spec/data/k", "error release-failed a/a.yaml:2", "missing path"},
		{"another Kubernetes", values + rt.File("bringup.yaml", "kubernetesVersion: '1.35'\n") + rt.File("web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0, kubeVersion: '>=1.35.0'}\n"),
			"'1.35'", "'1.34'", "error release-failed a/a.yaml:2", "kubeVersion"},
	})
}

func TestRenderedObjectsAreChecked(t *testing.T) {
	level := rt.Object("v1", "Namespace", "shop, labels: {pod-security.kubernetes.io/enforce: baseline}", "")
	web := rt.File(entry, rt.Kustomization("a", "")) + rt.File("a/a.yaml", level, localRelease("web", "targetNamespace: shop, values: {port: 80, host: false}")) +
		chart("web", "{}", workload("web", "hostNetwork: {{ .Values.host }},", "ports: [{containerPort: {{ .Values.port }} }]"))
	widgets := rt.File(entry, rt.Kustomization("a", "wait: true"), rt.Kustomization("b", "dependsOn: [{name: a}]")) +
		rt.File("a/a.yaml", localRelease("operator", "")) + rt.File("b/b.yaml", rt.Object("example.com/v1", "Widget", "default/w", "spec: {size: 1}")) +
		chart("operator", "{}", strings.Replace(openCRD("example.com", "Widget", "Namespaced"), "x-kubernetes-preserve-unknown-fields: true",
			"properties: {spec: {type: object, properties: {size: {type: integer}}}}", 1))
	runTwins(t, []twin{
		{"a value breaks the schema", web, "port: 80", "port: http", "error schema a/a.yaml:4", "web/templates/all.yaml"},
		{"Pod Security", web, "host: false", "host: true", "error pod-security a/a.yaml:4", "hostNetwork"},
		{"a CRD of a chart", widgets, "{size: 1}", "{sise: 1}", "error schema b/b.yaml:2", "sise"},
		{"no dependsOn", widgets, "dependsOn: [{name: a}]", "", "error order-not-declared " + entry + ":4", "widgets.example.com"},
		{"no wait", widgets, "wait: true", "", "error order-not-awaited " + entry + ":2", "wait: true"},
		{"a chart's own Kustomization is read on", app("", localRelease("tenant", "")) + chart("tenant", "{}", rt.Kustomization("b", "")) + rt.File("b/b.yaml", rt.ConfigMap("default/b", "k: v")),
			"k: v", "k: 1", "error schema b/b.yaml:2", "data.k"},
	})
}

func TestWhatAPodNeedsComesInTime(t *testing.T) {
	secret := rt.Object("v1", "Secret", "default/db", "stringData: {password: x}")
	pod := workload("default/web", "", "envFrom: [{secretRef: {name: db}}]")
	hook := func(name, event string) string { return name + ", annotations: {helm.sh/hook: " + event + "}" }
	runTwins(t, []twin{
		{"a Secret behind the pod", rt.File(entry, rt.Kustomization("a", "wait: false"), rt.Kustomization("b", "dependsOn: [{name: a}]")) +
			rt.File("a/a.yaml", pod) + rt.File("b/b.yaml", secret), "wait: false", "wait: true", "error missing-reference a/a.yaml:2", "neither ever gets on"},
		{"a hook before its account", app("", localRelease("web", "")) + chart("web", "{}", rt.Object("v1", "ServiceAccount", "migrate", ""),
			rt.Object("batch/v1", "Job", hook("migrate", "post-install"), "spec: {template: {spec: {serviceAccountName: migrate, restartPolicy: Never, containers: [{name: a, image: a}]}}}")),
			"post-install", "pre-install", "error missing-reference a/a.yaml:2", "ServiceAccount/flux-system/migrate"},
	})
}

func TestAStandInVariableThatNothingUses(t *testing.T) {
	for name, want := range map[string]bool{"DOMAIN": false, "DOMIAN": true} {
		dir := rt.New(t, rt.File("bringup.yaml", "standIns: {variables: {"+name+": a.test}}\n")+
			app("postBuild: {substitute: {DOMAIN: b.test}}", rt.ConfigMap("default/a", "k: '${DOMAIN}'")))
		findings, _ := check.Run(rt.Load(t, dir, "test"))
		if got := slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Rule == repo.UnusedStandIn && f.Severity == finding.Warning }); got != want {
			t.Errorf("%s: got %v", name, findings)
		}
	}
}
