package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

const fleetURL = "https://git.example/otter/fleet.git"

func gitSource(name, ref string) string {
	return rt.Object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/"+name, `spec: {interval: 1m, url: "`+fleetURL+`", ref: {`+ref+`}}`)
}

// syncs gives a Flux Kustomization of a folder, from a source written as Kind/name.
func syncs(name, dir, source string) string {
	kind, sourceName, _ := strings.Cut(source, "/")
	return rt.Object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux-system/"+name,
		"spec: {interval: 1m, prune: true, path: "+dir+", sourceRef: {kind: "+kind+", name: "+sourceName+"}}")
}

const usualSource = "GitRepository/flux-system"

func bootstrapped(folder, dir string) string {
	return rt.File(folder+"/flux-system/gotk-sync.yaml", gitSource("flux-system", "branch: main"), syncs("flux-system", dir, usualSource))
}

func service(folder string) string {
	return rt.File(folder+"/web.yaml", rt.Object("v1", "Service", "default/web", "spec: {ports: [{port: 80}]}"))
}

func instanceSync(kind, dir string) string {
	return `sync: {kind: ` + kind + `, url: "` + map[string]string{"GitRepository": fleetURL, "OCIRepository": "oci://registry.example/fleet"}[kind] + `", ref: main, path: ` + dir + `}`
}

func instanceRelease(spec string) string {
	return rt.Object("source.toolkit.fluxcd.io/v1", "OCIRepository", "flux-system/chart", `spec: {interval: 1m, url: "oci://registry.example/flux-instance"}`) +
		rt.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/flux", "spec: {interval: 1m, chartRef: {kind: OCIRepository, name: chart}, "+spec+"}")
}

// checkout makes a Git repository whose remote is the URL in the manifests.
func checkout(t *testing.T, archive string) string {
	t.Helper()
	dir := rt.New(t, archive)
	rt.Commit(t, dir)
	if out, err := exec.CommandContext(t.Context(), "git", "-C", dir, "remote", "add", "origin", fleetURL).CombinedOutput(); err != nil {
		t.Fatal(string(out), err)
	}
	return dir
}

func wantEnvironments(t *testing.T, dir, want string) {
	t.Helper()
	got := strings.NewReplacer(`{"include":[`, "", `{"env":"`, "", `","kubernetesVersion":""}`, "", "]}\n", "").Replace(runReading(t, "matrix "+dir, exitPassed))
	if got != want {
		t.Errorf("the environments are %s, not %s", got, want)
	}
}

// Each repository passes with no flag, and fails once the Service at the end of its chain is broken.
func TestTheWayInIsFound(t *testing.T) {
	apps := func(folder, source string) string {
		return rt.File(folder+"/apps.yaml", syncs("apps", "./apps", source))
	}
	site := func(name string) string {
		return rt.File("clusters/live/"+name+"/kustomization.yaml", "resources: [../shared]\npatches: [{target: {name: flux-system, kind: Kustomization}, "+
			"patch: '- {op: replace, path: /spec/path, value: clusters/live/"+name+"}'}]\n")
	}
	spoke := strings.Replace(syncs("spoke", "./clusters/spoke/apps", usualSource), "prune:", "kubeConfig: {secretRef: {name: spoke}}, prune:", 1)
	for _, tc := range []struct{ name, archive, environments string }{
		{"gotk-sync.yaml anywhere", bootstrapped("sites/harbour", "./sites/harbour") + apps("sites/harbour", usualSource) + service("apps"), "harbour"},
		{"gotk-sync.yaml at the top", bootstrapped(".", "./") + service("apps"), "default"},
		{"a root with its own name", rt.File("ops/root/sync.yaml", gitSource("fleet", "branch: main"), syncs("all", "./ops/root", "GitRepository/fleet")) +
			apps("ops/root", "GitRepository/fleet") + service("apps"), "root"},
		{"a root that is applied by hand", rt.File("setup/gotk-sync.yaml", gitSource("fleet", "branch: main"), syncs("fleet", "./east", "GitRepository/fleet")) +
			apps("east", "GitRepository/fleet") + service("apps"), "east"},
		{"a source that the cloud makes", apps("clusters/east", "GitRepository/cluster-config") + service("apps"), "east"},
		{"no root at all", apps("flux/east", usualSource) + service("apps"), "east"},
		{"an instance that is applied by hand", rt.File("flux.yaml", rt.Object("fluxcd.controlplane.io/v1", "FluxInstance", "flux-system/flux",
			"spec: {distribution: {version: 2.x}, "+instanceSync("GitRepository", "k8s/east/flux")+"}")) + apps("k8s/east/flux", usualSource) + service("apps"), "east"},
		{"an instance in a release's values", apps("k8s/flux/cluster", usualSource) + service("apps") +
			rt.File("apps/flux.yaml", instanceRelease("values: {instance: {"+instanceSync("GitRepository", "k8s/flux/cluster")+"}}")), "cluster"},
		{"values in a file, and an artifact of a subfolder", apps("k8s/clusters/east", "OCIRepository/flux-system") + service("k8s/apps") +
			rt.File("k8s/apps/kustomization.yaml", "resources: [web.yaml, flux.yaml]\nconfigMapGenerator: [{name: v, namespace: flux-system, files: [values.yaml], options: {disableNameSuffixHash: true}}]\n") +
			rt.File("k8s/apps/values.yaml", "instance: {"+instanceSync("OCIRepository", "clusters/east")+"}\n") +
			rt.File("k8s/apps/flux.yaml", instanceRelease("valuesFrom: [{kind: ConfigMap, name: v}]")), "east"},
		{"one instance for several clusters", apps("k8s/east/flux", usualSource) + apps("k8s/west/flux", usualSource) + service("apps") +
			rt.File("apps/flux.yaml", instanceRelease("values: {instance: {"+instanceSync("GitRepository", `"k8s/${CLUSTER}/flux"`)+"}}")), "east,west"},
		{"a variable in the root's path", bootstrapped("clusters/east", `"./clusters/${CLUSTER}"`) + apps("clusters/east", usualSource) + service("apps"), "east"},
		{"stages and sites", site("east") + site("west") +
			strings.Replace(bootstrapped("clusters/live/shared", "./clusters/live/east"), "shared/flux-system/gotk-sync", "shared/sync", 1) +
			rt.File("clusters/live/shared/kustomization.yaml", "resources: [sync.yaml, apps.yaml]\n") + apps("clusters/live/shared", usualSource) + service("apps"), "live-east,live-west"},
		{"sites that nothing declares", apps("clusters/live/east", usualSource) + apps("clusters/live/west", usualSource) + service("apps"), "live-east,live-west"},
		{"a hub", rt.File("hub/flux-system/gotk-sync.yaml", "# Filled by the bootstrap.\n") + rt.File("hub/spoke.yaml", spoke) + apps("hub", usualSource) + service("apps") +
			rt.File("clusters/spoke/apps/a.yaml", rt.ConfigMap("a", "")), "hub"},
		{"an application that syncs its own folder", apps("clusters/east", usualSource) + service("apps") + rt.File("apps/ks.yaml", syncs("apps", "./apps", usualSource)), "east"},
		{"examples and notes", apps("clusters/east", usualSource) + service("apps") + bootstrapped("examples/demo", "./examples/demo") +
			rt.File("clusters/notes/README.md", "Notes.\n") + rt.File("clusters/README.md", "Notes.\n"), "east"},
		{"applications alone", service("web/base") + rt.File("web/base/kustomization.yaml", "resources: [web.yaml]\n") + rt.File(".sourceignore", "*.md\n") +
			rt.File("web/overlays/east/kustomization.yaml", "resources: [../../base]\n"), "east"},
	} {
		for kind, write := range map[string]func(*testing.T, string) string{"checkout": checkout, "archive": func(t *testing.T, archive string) string { return rt.New(t, archive) }} {
			t.Run(strings.ReplaceAll(tc.name, " ", "-")+"/"+kind, func(t *testing.T) {
				dir := write(t, tc.archive)
				wantEnvironments(t, dir, tc.environments)
				runReading(t, "check "+dir, exitPassed)
				first, _, _ := strings.Cut(tc.environments, ",")
				runReading(t, "init --dry-run "+dir, exitPassed, "  "+first+":")
				runReading(t, "check --env "+first+" "+write(t, strings.Replace(tc.archive, "port: 80", "port: high", 1)), exitFailed, "web.yaml:2")
			})
		}
	}
}

func TestAStartFromASubfolder(t *testing.T) {
	archive := bootstrapped("k8s/clusters/east", "./k8s/clusters/east") + bootstrapped("k8s/clusters/west", "./k8s/clusters/west") +
		rt.File("k8s/clusters/east/apps.yaml", syncs("apps", "./apps", usualSource)) + strings.Replace(service("apps"), "80", "high", 1) +
		rt.File("docs/README.md", "Notes.\n") + rt.File("other/a.yaml", rt.ConfigMap("default/a", ""))
	top := checkout(t, archive)
	for _, tc := range []struct {
		in, line string
		code     int
	}{
		{".", "check k8s", exitFailed}, {"k8s", "check", exitFailed}, {"apps", "check", exitFailed}, {"docs", "check", exitFailed},
		{"k8s", "check --path clusters/east", exitFailed}, {"k8s", "check --env west", exitPassed},
		{"k8s/clusters/west", "check", exitPassed}, {"k8s/clusters/west", "graph", exitPassed},
		{"other", "check", exitUsage}, {".", "check docs", exitUsage},
	} {
		t.Chdir(filepath.Join(top, tc.in))
		runReading(t, tc.line, tc.code)
	}

	// Outside Git, nothing says that the folders above belong to the repository, so they are not read.
	t.Chdir(filepath.Join(rt.New(t, archive), "k8s"))
	runReading(t, "check --env west", exitPassed)
	runReading(t, "check --env east", exitNoVerdict, "starts above this folder")
}

func TestPathsThatStartInTheWrongPlaceStillFail(t *testing.T) {
	moved := bootstrapped("k8s/clusters/east", "./clusters/east") + rt.File("k8s/clusters/east/apps.yaml", syncs("apps", "./apps", usualSource)) + service("k8s/apps")
	runReading(t, "check "+checkout(t, moved), exitFailed, "missing-path")
	relative := rt.File("clusters/east/apps.yaml", syncs("apps", "./apps", usualSource)) + service("clusters/east/apps")
	runReading(t, "check "+rt.New(t, relative), exitFailed, "missing-path")
}

func TestWhatWasNotReadNeverPasses(t *testing.T) {
	tagged := bootstrapped("clusters/east", "./clusters/east") + service("apps") +
		rt.File("clusters/east/apps.yaml", gitSource("release", "tag: v1.0.0"), syncs("apps", "./apps", "GitRepository/release"))
	runReading(t, "check "+checkout(t, tagged), exitNoVerdict, "were not read", "sources:")
	runReading(t, "check "+checkout(t, tagged+rt.File("bringup.yaml", `sources: [{url: "`+fleetURL+`", path: .}]`)), exitPassed)

	artifact := rt.File("clusters/east/apps.yaml", syncs("apps", "./", "OCIRepository/apps"),
		rt.Object("source.toolkit.fluxcd.io/v1", "OCIRepository", "flux-system/apps", `spec: {interval: 1m, url: "oci://registry.example/apps"}`))
	runReading(t, "check "+rt.New(t, artifact), exitPassed)
	runReading(t, "check "+rt.New(t, artifact+rt.File("apps/web.yaml", instanceRelease(""))), exitNoVerdict, "apps/web.yaml")

	variable := strings.Replace(syncs("outer", "./outer", usualSource), "prune:", "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}, prune:", 1)
	runReading(t, "check "+rt.New(t, rt.File("clusters/east/outer.yaml", variable)+rt.File("outer/apps.yaml", syncs("apps", `"./apps/${ENV}"`, usualSource))+service("apps/east")),
		exitNoVerdict, "its path holds a variable")
	replaced := "resources: [web.yaml, 'https://git.example/base']\nreplacements: [{source: {kind: ConfigMap, name: remote}, targets: [{select: {kind: Service}, fieldPaths: [metadata.name]}]}]\n"
	runReading(t, "check "+rt.New(t, rt.File("clusters/east/apps.yaml", syncs("apps", "./apps", usualSource))+service("apps")+rt.File("apps/kustomization.yaml", replaced)),
		exitNoVerdict, "does not build without its remote bases")

	argo := rt.New(t, rt.File("clusters/east/a.yaml", rt.Object("argoproj.io/v1alpha1", "Application", "argocd/a", "spec: {}")))
	for _, flags := range []string{"", "--env east ", "--path clusters/east "} {
		runReading(t, "check "+flags+argo, exitUsage, "not a Flux repository")
	}
}

func TestALinkThatLeavesTheTreeRefusesNothing(t *testing.T) {
	dir := rt.New(t, rt.File("clusters/east/apps.yaml", syncs("apps", "./apps", usualSource))+rt.File("apps/kustomization.yaml", "resources: []\n"))
	if err := os.Symlink(filepath.Join(rt.New(t, service(".")), "web.yaml"), filepath.Join(dir, "apps/web.yaml")); err != nil {
		t.Fatal(err)
	}
	runReading(t, "check "+dir, exitPassed)
	rt.Write(t, dir, rt.File("apps/kustomization.yaml", "resources: [web.yaml]\n"))
	runReading(t, "check "+dir, exitFailed, "symlink")
}

func TestAReportFolderThatCannotBeWrittenIsToldFirst(t *testing.T) {
	t.Chdir(rt.New(t, rt.File("clusters/east/apps.yaml", syncs("apps", "./apps", usualSource))+rt.File("out", "A file.\n")))
	if out := runReading(t, "test", exitUsage, "--report-dir"); out != "" {
		t.Errorf("the run went ahead:\n%s", out)
	}
	// With a folder, the only environment needs no name, and its fault ends the run before any cluster.
	runReading(t, "test --report-dir reports", exitFailed, "FAIL test east", "missing-path")
}
