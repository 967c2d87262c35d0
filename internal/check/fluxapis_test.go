package check_test

import (
	"fmt"
	"strings"
	"testing"

	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

// pins returns each way of pinning Flux 2.4, as files to add to a repository.
func pins() map[string]string {
	const file = "clusters/test/flux.yaml"
	instance := func(distribution string) string {
		return rt.Object("fluxcd.controlplane.io/v1", "FluxInstance", "flux-system/flux", "spec: {distribution: {"+distribution+"}}")
	}
	chart := func(name, version, spec string) string {
		return strings.Replace(release(name, spec), "chart: c,", "chart: "+name+", version: "+version+",", 1)
	}
	installer := func(source string) string {
		return strings.NewReplacer("./flux", "./manifests/install", "kind: GitRepository, name: flux-system", source).Replace(rt.Kustomization("flux", ""))
	}
	controller := func(labels, tag string) string {
		return rt.Object("apps/v1", "Deployment", "flux-system/kustomize-controller, labels: {"+labels+"}",
			"spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: manager, image: 'fluxcd/kustomize-controller:"+tag+"'}]}}}")
	}
	return map[string]string{
		"an instance":              rt.File(file, instance("version: 2.4.0")),
		"a range":                  rt.File(file, instance("version: '>=2.2 <2.5'")),
		"the operator's manifests": rt.File(file, instance("version: 2.x, artifact: 'oci://registry.example/manifests:v0.12.0'")),
		"the operator's chart":     rt.File(file, instance("version: 2.x"), chart("flux-operator", "0.12.0", "")),
		"the instance's chart":     rt.File(file, chart("flux-instance", "0.59.0", "values: {instance: {distribution: {version: 2.4.x}}}")),
		"the community's chart":    rt.File(file, chart("flux2", "2.14.1", "")),
		"components":               rt.File(file, controller("app.kubernetes.io/version: v2.4.0", "v1.4.0")),
		"an image alone":           rt.File(file, controller("app.kubernetes.io/version: v2.9.0", "v1.4.0")),
		"a Git tag": rt.File(file, installer("kind: GitRepository, name: flux"), rt.Object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/flux",
			`spec: {interval: 1m, url: "https://git.example/fluxcd/flux2.git", ref: {tag: v2.4.0}}`)),
		"a base applied by hand": rt.File("bootstrap/kustomization.yaml", "resources: ['https://git.example/fluxcd/flux2/manifests/install?ref=v2.4.0']\n"),
	}
}

func TestAPIsAndVariablesGoByThePinnedFlux(t *testing.T) {
	for name, pin := range pins() {
		releases := app("", charts, release("x", "")) + pin
		variables := app("postBuild: {substitute: {NAME: web}}", charts, rt.ConfigMap("default/a", `k: "x${NAME}"`)) + pin
		oci := rt.Object("source.toolkit.fluxcd.io/v1", "OCIRepository", "flux-system/o", `spec: {interval: 1m, url: "oci://registry.example/o"}`)
		t.Run(name, func(t *testing.T) {
			runTwins(t, []twin{
				{"dropped later", releases, "fluxcd.io/v2,", "fluxcd.io/v2beta1,", "warning removed-api a/a.yaml:4", "Flux 2.4 serves HelmRelease as helm.toolkit.fluxcd.io/v2beta1, and 2.7 no longer"},
				{"not yet served", releases, charts, charts + oci, "error removed-api a/a.yaml:4", "Move to source.toolkit.fluxcd.io/v1beta2"},
				{"an unknown field", releases, "interval: 1m, chart", "instal: {}, interval: 1m, chart", "error schema a/a.yaml:4", "instal"},
				{"no value", variables, "${NAME}", "${OTHER}", "warning undefined-variable a/a.yaml:4", "leaves a blank"},
			})
		})
	}
}

func TestTheGateOfStrictSubstitutionBeatsTheVersion(t *testing.T) {
	with := func(version, gate string) string {
		return app("postBuild: {substitute: {NAME: web}}", rt.ConfigMap("default/a", `k: "x${NAME}"`)) +
			rt.File("clusters/test/flux.yaml", rt.Object("fluxcd.controlplane.io/v1", "FluxInstance", "flux-system/flux", "spec: {distribution: {version: "+version+"}, "+
				"kustomize: {patches: [{patch: '[{op: add, path: /args/-, value: --feature-gates=StrictPostBuildSubstitutions="+gate+"}]'}]}}"))
	}
	runTwins(t, []twin{
		{"on", with("2.5.x", "true"), "${NAME}", "${OTHER}", "error undefined-variable a/a.yaml:2", "fails"},
		{"off", with("2.9.x", "false"), "${NAME}", "${OTHER}", "warning undefined-variable a/a.yaml:2", "blank"},
	})
}

func TestFluxsOwnManifestsExcuseNoMissingUnit(t *testing.T) {
	runTwins(t, []twin{{"misspelt", pair("", "dependsOn: [{name: a}]") + strings.Replace(pins()["a Git tag"], "v2.4.0", "v2.9.0", 1),
		"[{name: a}]", "[{name: c}]", "error missing-dependency " + entry + ":4", "no manifest creates"}})
}

func TestOneFaultIsToldOnce(t *testing.T) {
	reader := func(namespace string) string {
		return strings.NewReplacer("namespace: flux-system", "namespace: "+namespace, "name: flux-system}", "name: flux-system, namespace: flux-system}", "./a", "./"+namespace).
			Replace(rt.Kustomization("a", "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"))
	}
	readers := rt.File(entry, reader("one"), reader("two")) +
		rt.File("one/a.yaml", rt.ConfigMap("default/one", `k: "x${NAME}"`)) + rt.File("two/a.yaml", rt.ConfigMap("default/two", `k: "x${NAME}"`))
	maker := rt.File("clusters/test/vars.yaml", rt.Object("external-secrets.io/v1", "ClusterExternalSecret", "vars", "spec: {}")) +
		rt.File("bringup.yaml", "waivers: [{rule: order-not-declared, reason: no part of this test}]\n")
	twice := pair("postBuild: {substitute: {NAME: a}}", "postBuild: {substitute: {NAME: b}}") +
		rt.File("b/b.yaml", rt.ConfigMap("default/b", `k: "${NAME}"`), rt.ConfigMap("default/c", `k: "${NAME}"`))
	runTwins(t, []twin{
		{"a Secret in each namespace", readers + maker, "ClusterExternalSecret", "Other", "warning missing-variable-source " + entry + ":2", "2 units read it, in 2 namespaces"},
		{"a variable that stays", twice, "postBuild: {substitute: {NAME: b}}", "", "warning undefined-variable b/b.yaml:2", "1 more"},
	})
}

func TestAnObjectThatIsEncryptedWholeIsLeftOut(t *testing.T) {
	const text = "ENC[AES256_GCM,data:A/+=,type:str]"
	whole := "apiVersion: " + text + "\nkind: " + text + "\nmetadata:\n  name: " + text + "\nstringData:\n  k: " + text + "\nsops:\n  mac: " + text + "\n"
	sound := app("decryption: {provider: sops}", whole, rt.ConfigMap("default/a", ""))
	runTwins(t, []twin{{"no key", sound, "decryption: {provider: sops}", "", "error no-decryption " + entry + ":2", "a/a.yaml"}})
	if got := fmt.Sprint(checked(t, sound).StandIns); !strings.Contains(got, "a/a.yaml:1 is left out") {
		t.Errorf("the stand-ins are %s", got)
	}
}

func TestWhatIsBesideARemoteBaseIsChecked(t *testing.T) {
	with := func(kustomization string) string {
		return app("", rt.Object("v1", "Service", "default/a", "spec: {ports: [{port: 80}]}")) + rt.File("a/kustomization.yaml", kustomization) +
			rt.File("a/patch.yaml", rt.ConfigMap("default/remote", "k: v"), rt.Object("v1", "Service", "default/a", "spec: {type: NodePort}"))
	}
	generator := with("resources: [a.yaml]\npatches: [{path: patch.yaml}]\nconfigMapGenerator: [{name: b, namespace: default, files: ['b.json=https://boards.example/b.json']}]\n")
	patched := with("resources: [a.yaml, 'https://git.example/base']\npatchesStrategicMerge: [patch.yaml]\n")
	runTwins(t, []twin{
		{"a generator's file", generator, "port: 80", "port: high", "error schema a/a.yaml:2", "port"},
		{"a patch of the base", patched, "port: 80", "port: high", "error schema a/a.yaml:2", "port"},
		{"the patch of its own object", patched, "type: NodePort", "tipe: NodePort", "error schema a/patch.yaml:4", "tipe"},
	})
}
