package check_test

import (
	"strings"
	"testing"

	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

func TestAFindingPointsAtWhatPutTheFieldThere(t *testing.T) {
	const sidecar = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  template:
    spec:
      containers:
        - name: sidecar
          image: sidecar
          workingDir: /tmp
`
	with := func(kustomization string) string {
		return app("postBuild: {substitute: {NAME: web}}", deployment) + rt.File("a/kustomization.yaml", "resources: [a.yaml]\n"+kustomization)
	}
	merged := with("patches: [{path: patch.yaml}]\n") + rt.File("a/patch.yaml", sidecar)
	inline := with("patches:\n- patch: |\n    " + strings.ReplaceAll(sidecar, "\n", "\n    ") + "\n")
	operations := with("patches:\n- target: {kind: Deployment}\n  patch: |\n    - {op: add, path: /spec/paused, value: false}\n    - {op: replace, path: /spec/replicas, value: 3}\n")
	generated := with("configMapGenerator:\n- {name: other, namespace: default}\n- name: settings\n  namespace: default\n  files: [run.conf]\n") +
		rt.File("a/run.conf", "first\nhost ${NAME}\n")
	byFlux := app(`patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/paused", "value": false}]'}]`, deployment)
	runTwins(t, []twin{
		{"a patch file", merged, "workingDir", "workDir", "error schema a/patch.yaml:10", "workDir"},
		{"the base, whose list the patch reorders", merged, "1Gi", "1GB", "error schema a/a.yaml:13", "quantity"},
		{"a variable in a patch", merged, "/tmp", "/${DIR}", "error undefined-variable a/patch.yaml:10", "${DIR}"},
		{"an inline patch", inline, "workingDir", "workDir", "error schema a/kustomization.yaml:13", "workDir"},
		{"a JSON patch over the base", operations, "value: 3", "value: three", "error schema a/kustomization.yaml:6", "spec.replicas"},
		{"a patch of the Flux Kustomization", byFlux, "/spec/paused", "/spec/pause", "error schema " + entry + ":2", "spec.pause"},
		{"a generator", generated, "name: settings", "name: My_Settings", "error schema a/kustomization.yaml:4", "metadata.name"},
		{"a generator's file", generated, "${NAME}", "${HOST}", "error undefined-variable a/run.conf:2", "${HOST}"},
		{"a prefix", with("namePrefix: my-\n"), "my-", "My_", "error schema a/kustomization.yaml:2", "metadata.name"},
		{"a patch with no target", with("patches:\n- path: patch.yaml\n") + rt.File("a/patch.yaml", strings.Replace(sidecar, "name: web,", "name: web ,", 1)),
			"name: web ,", "name: shop,", "error build-error a/patch.yaml:3", "metadata.name"},
		{"a JSON patch that does not apply", operations, "path: /spec/replicas", "path: /spec/strategy/type", "error build-error a/kustomization.yaml:6", "/spec/strategy/type"},
		{"an object twice", with("# more\n") + rt.File("a/tests/b.yaml", deployment), "resources: [a.yaml]", "resources:\n- a.yaml\n- tests/b.yaml",
			"error build-error a/kustomization.yaml:3", "twice"},
	})
}

func TestARootThatSyncsAnotherFolder(t *testing.T) {
	root := strings.Replace(rt.Kustomization("flux-system", ""), "./flux-system", "./clusters/test", 1)
	source := rt.Object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/flux-system", `spec: {interval: 1m, url: "https://git.example.com/fleet"}`)
	sound := rt.File("clusters/test/flux-system/gotk-sync.yaml", root, source) + rt.File("other/a.yaml", rt.ConfigMap("default/a", "")) +
		rt.File("bringup.yaml", "environments: {test: {path: clusters/test}}\n")
	runTwins(t, []twin{{"copied", sound, "./clusters/test", "./other", "warning entry-mismatch clusters/test/flux-system/gotk-sync.yaml:2", "syncs other"}})
}
