package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/finding"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/report"
)

const entry = "clusters/test/units.yaml"

// twin is a sound repository, and the edit that breaks it.
type twin struct {
	name, sound string
	old, with   string
	// want is the one finding of the broken repository, as "severity rule file:line", and says is a part of its text.
	want, says string
}

func runTwins(t *testing.T, twins []twin) {
	t.Helper()
	for _, tc := range twins {
		t.Run(tc.name, func(t *testing.T) {
			if sound := checked(t, tc.sound); len(sound.Findings) > 0 || sound.Verdict != finding.Pass {
				t.Fatalf("the sound twin gives %s %s:\n%s", sound.Verdict, sound.Error, describe(sound.Findings))
			}
			if !strings.Contains(tc.sound, tc.old) {
				t.Fatalf("the repository does not hold %q", tc.old)
			}
			broken := checked(t, strings.Replace(tc.sound, tc.old, tc.with, 1))
			got := describe(broken.Findings)
			if len(broken.Findings) != 1 || !strings.HasPrefix(got, tc.want+" ") || !strings.Contains(got, tc.says) || broken.Findings[0].Fix == "" {
				t.Errorf("want only %q, saying %q, with a fix; got:\n%s", tc.want, tc.says, got)
			}
			if failed := broken.Verdict == finding.Fail; failed != strings.HasPrefix(tc.want, "error") {
				t.Errorf("the verdict is %s", broken.Verdict)
			}
		})
	}
}

func checked(t *testing.T, archive string) *report.Report {
	t.Helper()
	return check.Report(rt.Load(t, rt.New(t, archive), "test"))
}

func describe(findings []finding.Finding) string {
	var out strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&out, "%s %s %s %s: %s | %s\n", f.Severity, f.Rule, f.Place(), f.Object, f.Message, f.Fix)
	}
	return out.String()
}

// app is a repository of one Kustomization, whose folder holds the documents in a.yaml.
func app(spec string, documents ...string) string {
	return rt.File(entry, rt.Kustomization("a", spec)) + rt.File("a/a.yaml", documents...)
}

// pair is a repository of two Kustomizations, on lines 2 and 4.
func pair(a, b string) string {
	return rt.File(entry, rt.Kustomization("a", a), rt.Kustomization("b", b)) +
		rt.File("a/a.yaml", rt.ConfigMap("default/a", "")) + rt.File("b/b.yaml", rt.ConfigMap("default/b", ""))
}

func release(name, spec string) string {
	return rt.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/"+name,
		"spec: {interval: 1m, chart: {spec: {chart: c, sourceRef: {kind: HelmRepository, name: charts}}}, "+spec+"}")
}

var (
	charts  = rt.Object("source.toolkit.fluxcd.io/v1", "HelmRepository", "flux-system/charts", `spec: {url: "https://charts.example.com"}`)
	outside = rt.File("clusters/test/outside.yaml",
		rt.Object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/other", `spec: {interval: 1m, url: "https://git.example.com/other"}`),
		strings.Replace(rt.Kustomization("unread", ""), "name: flux-system}", "name: other}", 1))
)

func TestBuilds(t *testing.T) {
	listed := app("", rt.ConfigMap("default/a", "k: v")) + rt.File("a/kustomization.yaml", "resources:\n- a.yaml\n")
	runTwins(t, []twin{
		{"bad YAML", listed, "k: v", "k: [v", "error build-error a/a.yaml:1", "not valid YAML"},
		{"a key twice", listed, "k: v", "k: v, k: w", "error build-error a/a.yaml:2", "set twice"},
		{"no object", listed, "kind: ConfigMap, ", "", "error build-error a/a.yaml:2", "no Kubernetes object"},
		{"unknown kustomize field", listed, "- a.yaml\n", "- a.yaml\npatchez: []\n", "warning schema a/kustomization.yaml:3", "patchez"},
		{"the same in a base", listed + rt.File("a/kustomization.yaml", "resources: [base]\n") + rt.File("a/a.yaml") + rt.File("a/base/kustomization.yaml", "resources: []\nnamespace: a\n"),
			"namespace: a\n", "namespaze: a\n", "error build-error a/base/kustomization.yaml:2", "namespaze"},
		{"missing file", listed, "- a.yaml\n", "- a.yaml\n- b.yaml\n", "error missing-path a/kustomization.yaml:3", "b.yaml"},
		{"missing folder", listed, "path: ./a", "path: ./aa", "error missing-path " + entry + ":2", `Did you mean "a"`},
		{"file outside", listed, "- a.yaml\n", "- a.yaml\n- ../../x.yaml\n", "error missing-path a/kustomization.yaml:3", "outside the source"},
		{"ignored file", listed + rt.File(".sourceignore", "*.txt\n"), "*.txt", "a.yaml", "error missing-path a/kustomization.yaml:2", ".sourceignore"},
	})
}

func TestReferences(t *testing.T) {
	depends := pair("", "dependsOn: [{name: a}]")
	releases := app("", charts, release("x", ""), release("z", "dependsOn: [{name: x}]"))
	runTwins(t, []twin{
		{"misspelt dependency", depends, "[{name: a}]", "[{name: aa}]", "error missing-dependency " + entry + ":4", `Did you mean "a"`},
		{"other namespace", depends, "[{name: a}]", "[{name: a, namespace: apps}]", "error missing-dependency " + entry + ":4", "Add namespace: flux-system"},
		{"release on a Kustomization", releases, "[{name: x}]", "[{name: a}]", "error missing-dependency a/a.yaml:6", "can only name a HelmRelease"},
		{"an unread unit may make it", depends + outside, "[{name: a}]", "[{name: c}]", "warning missing-dependency " + entry + ":4", "unless Kustomization/flux-system/unread does"},
		{"but not one that comes later", depends + strings.Replace(outside, "name: other}, ", "name: other}, dependsOn: [{name: b}]", 1),
			"[{name: a}]", "[{name: c}]", "error missing-dependency " + entry + ":4", "no manifest creates"},
		{"suspended dependency", depends, "path: ./a,", "path: ./a, suspend: true,", "error suspended-dependency " + entry + ":4", "suspended"},
		{"missing Git source", depends, "name: flux-system}, }", "name: flux-sistem}, }", "error missing-source " + entry + ":2", "flux-sistem"},
		{"missing chart source", releases, "name: charts}}}", "name: chart}}}", "error missing-source a/a.yaml:4", `Did you mean "charts"`},
		{"wrong kind of source", releases, "kind: HelmRepository, name", "kind: GitRepository, name", "error missing-source a/a.yaml:4", "Correct the kind"},
	})
}

func TestCycles(t *testing.T) {
	depends := pair("", "dependsOn: [{name: a}]")
	nested := app("wait: false", rt.Kustomization("b", "dependsOn: [{name: a}]")) + rt.File("b/b.yaml", rt.ConfigMap("default/b", ""))
	health := "healthChecks: [{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, name: b, namespace: flux-system}]"
	runTwins(t, []twin{
		{"two units", depends, "path: ./a,", "path: ./a, dependsOn: [{name: b}],", "error dependency-cycle " + entry + ":2", "b depends on Kustomization/flux-system/a"},
		{"itself", depends, "[{name: a}]", "[{name: b}]", "error dependency-cycle " + entry + ":4", "waits for itself"},
		{"releases", app("", charts, release("x", ""), release("z", "dependsOn: [{name: x}]")), "[{name: x}]", "[{name: z}]", "error dependency-cycle a/a.yaml:6", "itself"},
		{"a parent waits for the child that depends on it", nested, "wait: false", "wait: true", "error dependency-cycle a/a.yaml:2", "has wait: true"},
		{"a health check", depends, "path: ./a,", "path: ./a, " + health + ",", "error dependency-cycle " + entry + ":4", "checks the health of"},
		{"a parent depends on its child", strings.Replace(nested, "dependsOn: [{name: a}]", "", 1), "wait: false", "dependsOn: [{name: b}]",
			"error dependency-cycle " + entry + ":2", "is applied by"},
		{"a readyExpr that waits for Ready", pair("dependsOn: [{name: b, readyExpr: 'has(dep.status)'}]", "dependsOn: [{name: a}]"),
			"has(dep.status)", "has(dep.status.lastAppliedRevision)", "error dependency-cycle " + entry + ":2", "depends on"},
		{"a health check of what a dependent applies", pair("healthChecks: [{apiVersion: v1, kind: ConfigMap, name: a, namespace: default}]", "dependsOn: [{name: a}]"),
			"name: a, namespace: default}]", "name: b, namespace: default}]", "error dependency-cycle " + entry + ":4", "health of ConfigMap/default/b from"},
	})
}

func TestExpressions(t *testing.T) {
	const want = "error invalid-expression " + entry
	ready := pair("", "dependsOn: [{name: a, readyExpr: 'has(dep.status)'}]")
	runTwins(t, []twin{
		{"health", pair("healthCheckExprs: [{apiVersion: v1, kind: Pod, current: 'has(status.x)'}]", ""), "has(status.x)", "has(status.x", want + ":2", "healthCheckExprs.0.current"},
		{"an unknown name", ready, "dep.status", "other.status", want + ":4", "undeclared reference"},
		{"no boolean", ready, "has(dep.status)", "size(dep.status)", want + ":4", "expected bool"},
	})
}

func TestOneNameForTwoReleases(t *testing.T) {
	releases := app("", charts, release("x", ""), release("z", "releaseName: other"))
	runTwins(t, []twin{
		{"by releaseName", releases, "releaseName: other", "releaseName: x", "error two-owners a/a.yaml:6", "the Helm release flux-system/x"},
		{"in one storage", app("", charts, release("x", ""), release("z", "releaseName: x, storageNamespace: default")),
			", storageNamespace: default", "", "error two-owners a/a.yaml:6", "releaseName"},
	})
}

func TestOwners(t *testing.T) {
	with := func(annotation, a, b string) string {
		name := "default/%s, annotations: {kustomize.toolkit.fluxcd.io/" + annotation + "}"
		return pair("", "") + rt.File("a/a.yaml", rt.ConfigMap(fmt.Sprintf(name, "a"), a)) + rt.File("b/b.yaml", rt.ConfigMap(fmt.Sprintf(name, "other"), b))
	}
	runTwins(t, []twin{
		{"plain", with("force: enabled", "k: v", "k: w"), "name: other", "name: a", "error two-owners b/b.yaml:2", "flux-system/a, Kustomization/flux-system/b"},
		{"equal", with("force: enabled", "k: v", "k: v"), "name: other", "name: a", "warning two-owners b/b.yaml:2", "equal"},
		{"created once", with("ssa: IfNotPresent", "k: v", "k: w"), "name: other", "name: a", "warning two-owners b/b.yaml:2", "annotations"},
		{"equal and never pruned", with("prune: disabled", "k: v", "k: v"), "name: other", "name: a", "warning two-owners b/b.yaml:2", "equal"},
		{"unequal and never pruned", with("prune: disabled", "k: v", "k: w"), "name: other", "name: a", "error two-owners b/b.yaml:2", "undoes"},
	})
}

func TestUnusedManifests(t *testing.T) {
	sound := app("", rt.ConfigMap("default/a", "")) +
		rt.File("a/kustomization.yaml", "resources:\n- a.yaml\n- beside.yaml\n- loose/below.yaml\n- folder\n") +
		rt.File("a/beside.yaml", rt.ConfigMap("default/b", "")) + rt.File("a/loose/below.yaml", rt.ConfigMap("default/c", "")) +
		rt.File("a/folder/kustomization.yaml", "resources: [d.yaml]\n") + rt.File("a/folder/d.yaml", rt.ConfigMap("default/d", "")) +
		rt.File("a/values.yaml", "replicas: 2\n") +
		rt.File("a/elsewhere/e.yaml", rt.ConfigMap("default/e", "")) + rt.File("clusters/other/units.yaml", rt.Kustomization("a/elsewhere", ""))
	runTwins(t, []twin{
		{"beside", sound, "- beside.yaml\n", "", "warning unused-manifest a/beside.yaml:1", "beside.yaml"},
		{"below", sound, "- loose/below.yaml\n", "", "warning unused-manifest a/loose/below.yaml:1", "below.yaml"},
		{"a folder", sound, "- folder\n", "", "warning unused-manifest a/folder/kustomization.yaml:1", "the folder folder"},
		{"commented out", strings.Replace(sound, "- beside.yaml", "# - beside.yaml", 1), "# - beside.yaml\n", "", "warning unused-manifest a/beside.yaml:1", "beside.yaml"},
		{"applied by a script", strings.Replace(sound, "- beside.yaml\n", "", 1) + rt.File("restore.sh", "kubectl apply -f ./a/beside.yaml\n"),
			"./a/beside.yaml", "-", "warning unused-manifest a/beside.yaml:1", "beside.yaml"},
		{"test data", sound + rt.File("a/tests/sample.yaml", rt.ConfigMap("default/f", "")), "a/tests/sample", "a/more/f", "warning unused-manifest a/more/f.yaml:1", "f.yaml"},
		{"another tool's file", sound + rt.File("a/catalog.yaml", rt.Object("backstage.io/v1alpha1", "Component", "f", "")),
			"backstage.io", "example.com", "warning unused-manifest a/catalog.yaml:1", "catalog.yaml"},
		{"a folder is told once", sound + rt.File("a/loose/more.yaml", rt.ConfigMap("default/f", "")) + rt.File("a/kustomization.yaml", "resources: [a.yaml, beside.yaml, folder, loose/below.yaml, loose/more.yaml]\n"),
			", loose/below.yaml, loose/more.yaml", "", "warning unused-manifest a/loose/below.yaml:1", "below.yaml"},
		{"no other environment names it", sound, "path: ./a/elsewhere", "path: ./b", "warning unused-manifest a/elsewhere/e.yaml:1", "e.yaml"},
	})
}

func TestVariables(t *testing.T) {
	const given = "postBuild: {substitute: {NAME: web}}"
	uses := func(text string) string {
		return app(given, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: default}\ndata:\n  k: "+text+"\n")
	}
	from := app("postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}", rt.ConfigMap("default/a", `k: "x${NAME}"`)) +
		rt.File("clusters/test/vars.yaml", rt.ConfigMap("flux-system/vars", "NAME: web"))
	runTwins(t, []twin{
		{"no value", uses("${NAME}"), "${NAME}", "${NANE}", "error undefined-variable a/a.yaml:5", `Did you mean "NAME"`},
		{"no default", uses("${OTHER:=x}"), ":=x", "", "error undefined-variable a/a.yaml:5", "${OTHER}"},
		{"not escaped", uses("$${HOME}"), "$${", "${", "error undefined-variable a/a.yaml:5", "$${"},
		{"a regexp group", uses("$${1}"), "$${", "${", "error mangled-variable a/a.yaml:5", "${1}"},
		{"not an expression", uses("$${a.b[0]}"), "$${", "${", "error mangled-variable a/a.yaml:5", "cannot read"},
		{"becomes a number", uses(`"${NAME}"`), "NAME: web", `NAME: "8080"`, "error mangled-variable a/a.yaml:5", "must be a string"},
		{"breaks the YAML", uses(`"${NAME}"`), "NAME: web", `NAME: "a: b: c"`, "error mangled-variable a/a.yaml:5", "no longer a valid object"},
		{"a script's default", uses("|\n    #!/bin/sh\n    echo $${LEVEL:-info}"), "$${", "${", "warning mangled-variable a/a.yaml:7", "before the shell"},
		{"a script's own variable", uses("|\n    NAME=$(hostname)\n    echo $${NAME}"), "$${", "${", "warning mangled-variable a/a.yaml:7", "before the shell"},
		{"missing key", from, "NAME: web", "OTHER: web", "error undefined-variable a/a.yaml:2", "${NAME}"},
		{"bad key", from, "NAME: web", "NAME: web, a-b: c", "error mangled-variable " + entry + ":2", "a-b"},
		{"source from outside", from, "name: vars, ", "name: other, ", "warning missing-variable-source " + entry + ":2", "no value without it: NAME"},
		{"no substitution", pair(given, "postBuild: {substitute: {NAME: b}}") + rt.File("b/b.yaml", rt.ConfigMap("default/b", `k: "${NAME}"`)),
			"postBuild: {substitute: {NAME: b}}", "", "warning undefined-variable b/b.yaml:2", "stays as it is"},
	})
}

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, creationTimestamp: null}
    spec:
      containers:
        - name: web
          image: web
          resources: {limits: {cpu: 1, memory: 1Gi}}
`

var queue = rt.Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "queues.example.com", `spec: {group: example.com, scope: Namespaced, `+
	`names: {kind: Queue, plural: queues}, versions: [{name: v0, served: false, storage: false}, {name: v1, served: true, storage: true, schema: {openAPIV3Schema: `+
	`{type: object, properties: {spec: {type: object, required: [size, mode], properties: {size: {type: integer, minimum: 1}, `+
	`mode: {type: string, enum: [fifo, lifo], default: fifo}, owner: {type: string, pattern: "^team-"}, port: {x-kubernetes-int-or-string: true}, `+
	`tags: {type: array, items: {type: string}}, limits: {type: object, additionalProperties: {type: integer}}, `+
	`extra: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}}]}`) +
	rt.Object("example.com/v1", "Queue", "default/q", "spec: {size: 3, owner: team-a, port: 80, tags: [a], limits: {rate: 5}, extra: {any: [thing]}}")

func TestSchemas(t *testing.T) {
	web, custom, flux := app("", deployment), app("", queue), app("", charts, release("x", "install: {crds: Create}, values: {any: thing}"))
	runTwins(t, []twin{
		{"unknown field", web, "replicas:", "replica:", "error schema a/a.yaml:5", `Did you mean "replicas"`},
		{"wrong case", web, "image:", "Image:", "error schema a/a.yaml:12", "containers.0.Image"},
		{"wrong type", web, "replicas: 2", `replicas: "2"`, "error schema a/a.yaml:5", "whole number"},
		{"bad quantity", web, "1Gi", "1GB", "error schema a/a.yaml:13", "quantity"},
		{"no selector", web, "  selector: {matchLabels: {app: web}}\n", "", "error schema a/a.yaml:4", "spec.selector is required"},
		{"bad name", web, "name: web,", "name: My_Web,", "error schema a/a.yaml:3", "metadata.name"},
		{"misspelt kind", web, "kind: Deployment", "kind: Deploymnet", "error schema a/a.yaml:2", `Did you mean "Deployment"`},
		{"wrong group", web, "apps/v1", "v1", "error schema a/a.yaml:2", "Move to apps/v1"},
		{"no namespace", web, ", namespace: default", "", "error no-namespace a/a.yaml:3", "targetNamespace"},
		{"plain text in data", app("", rt.Object("v1", "Secret", "default/s", "stringData: {k: not-base64}")), "stringData", "data", "error schema a/a.yaml:2", "base64"},
		{"Flux: unknown field", flux, "install:", "instal:", "error schema a/a.yaml:4", `Did you mean "install"`},
		{"Flux: choice", flux, "crds: Create", "crds: Replace", "error schema a/a.yaml:4", "CreateReplace"},
		{"Flux: duration", flux, "interval: 1m, chart", "interval: 1d, chart", "error schema a/a.yaml:4", "duration"},
		{"Flux: required", flux, "prune: true, ", "", "error schema " + entry + ":2", "spec.prune is required"},
		{"Flux: URL", flux, "https://charts", "charts", "error schema a/a.yaml:2", "must start with"},
		{"CRD: unknown field", custom, "owner: team-a", "onwer: team-a", "error schema a/a.yaml:4", "spec.onwer"},
		{"CRD: required", custom, "size: 3, ", "", "error schema a/a.yaml:4", "spec.size is required"},
		{"CRD: minimum", custom, "size: 3", "size: 0", "error schema a/a.yaml:4", "greater than or equal to 1"},
		{"CRD: choice", custom, "size: 3", "size: 3, mode: fofo", "error schema a/a.yaml:4", "fifo, lifo"},
		{"CRD: pattern", custom, "owner: team-a", "owner: a", "error schema a/a.yaml:4", "^team-"},
		{"CRD: item", custom, "tags: [a]", "tags: [1]", "error schema a/a.yaml:4", "spec.tags.0"},
		{"CRD: map value", custom, "rate: 5", "rate: high", "error schema a/a.yaml:4", "spec.limits.rate"},
		{"CRD: int or string", custom, "port: 80", "port: true", "error schema a/a.yaml:4", "spec.port"},
	})
}

func TestRemovedAPIs(t *testing.T) {
	budget := app("", rt.Object("policy/v1", "PodDisruptionBudget", "default/a", "spec: {minAvailable: 1}"))
	flux := app("", charts, release("x", ""))
	runTwins(t, []twin{
		{"Kubernetes", budget, "policy/v1", "policy/v1beta1", "error removed-api a/a.yaml:2", "1.25"},
		{"in one version of the matrix", budget + rt.File("bringup.yaml", "kubernetesVersion: 1.24\nkubernetesVersions: [1.24, 1.25]\n"),
			"policy/v1", "policy/v1beta1", "warning removed-api a/a.yaml:2", "Move to policy/v1"},
		{"with no Go type left", budget, "policy/v1, kind: PodDisruptionBudget", "policy/v1beta1, kind: PodSecurityPolicy", "error removed-api a/a.yaml:2", "no successor"},
		{"Flux", flux, "fluxcd.io/v2,", "fluxcd.io/v2beta1,", "error removed-api a/a.yaml:4", "helm.toolkit.fluxcd.io/v2"},
		{"a CRD", app("", queue), "example.com/v1", "example.com/v0", "error removed-api a/a.yaml:4", "example.com/v1"},
	})
}
