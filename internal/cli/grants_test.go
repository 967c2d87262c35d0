package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/config/grant"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

const notGranted = "is neither in the repository's checkout nor in a Git checkout beside it"

// fleetIn is a repository whose second source, at the URL's end, is read from where bringup.yaml says.
func fleetIn(folder, urlEnd, source string) string {
	return rt.File(folder+"/bringup.yaml", "sources: [{url: 'https://git.example/*', path: '"+source+"'}]\n") +
		rt.File(folder+"/clusters/test/a.yaml",
			rt.Object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/other", "spec: {interval: 1m, url: 'https://git.example/"+urlEnd+"'}"),
			rt.Object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux-system/other", "spec: {interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: other}}"))
}

func TestWhichFoldersABranchMayNameAsASource(t *testing.T) {
	for name, c := range map[string]struct {
		fleet, urlEnd, source string
		checkouts             []string
		allowed               bool
	}{
		"its own, with no Git":               {"fleet", "a", "inner", nil, true},
		"one in its checkout":                {"mono/fleet", "a", "../infra", []string{"mono"}, true},
		"a checkout beside it":               {"fleet", "a", "../infra", []string{"fleet", "infra"}, true},
		"a folder of that checkout":          {"fleet", "apps", "../infra/*", []string{"infra"}, true},
		"a checkout beside its checkout":     {"mono/fleet", "a", "../../infra", []string{"mono", "infra"}, true},
		"a plain folder beside it":           {"fleet", "a", "../infra", []string{"fleet"}, false},
		"credentials":                        {"fleet", "a", "HOME/.aws", []string{"fleet"}, false},
		"credentials, through a pattern":     {"fleet", ".aws", "../*", []string{"fleet"}, false},
		"credentials, through a link":        {"fleet", "a", "../infra/link", []string{"fleet", "infra"}, false},
		"credentials in a home that is Git":  {"fleet", "a", "../.aws", []string{"."}, false},
		"a hidden checkout":                  {"fleet", "a", "../.aws", []string{"fleet", ".aws"}, false},
		"what the checkout beside it hides":  {"fleet", "a", "../infra/ignored", []string{"fleet", "infra"}, false},
		"a checkout that is not beside it":   {"fleet", "a", "../mono/infra", []string{"fleet", "mono/infra"}, false},
		"Git's own files, which hold tokens": {"fleet", "a", ".git/info", []string{"fleet"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			files := rt.File("infra/.gitignore", "ignored\nlink\n")
			for _, folder := range []string{"fleet/inner", "mono/infra", "infra/apps", "infra/ignored", ".aws"} {
				files += rt.File(folder+"/a.yaml", rt.ConfigMap("default/a", ""))
			}
			home := rt.New(t, files)
			t.Setenv("HOME", home)
			rt.Write(t, home, fleetIn(c.fleet, c.urlEnd, strings.Replace(c.source, "HOME", home, 1)))
			if err := os.Symlink("../.aws", filepath.Join(home, "infra/link")); err != nil {
				t.Fatal(err)
			}
			for _, checkout := range c.checkouts {
				rt.Commit(t, filepath.Join(home, checkout))
			}
			if dir := filepath.Join(home, c.fleet); c.allowed {
				runReading(t, "check -v "+dir, exitPassed, "is served from the folder")
			} else {
				runReading(t, "check "+dir, exitUsage, "bringup.yaml:1: sources: ", notGranted, "--allow-source")
			}
		})
	}
}

func TestOnlyAFlagOrTheEnvironmentGrantsASource(t *testing.T) {
	home := rt.New(t, fleetIn("fleet", "a", "../private")+rt.File("private/a.yaml", rt.ConfigMap("default/a", ""))+rt.File("private2/a"))
	rt.Commit(t, filepath.Join(home, "fleet"))
	t.Chdir(home)
	t.Setenv(grant.SourcesVariable, ",")
	for _, command := range []string{"check", "graph", "test --env test --provider embedded", "gate --env test --provider embedded --from HEAD", "check --allow-source private2"} {
		runReading(t, command+" fleet", exitUsage, notGranted)
	}
	runReading(t, "matrix --since HEAD fleet", exitPassed, "kept whole")
	runReading(t, "matrix --since HEAD --allow-source private fleet", exitPassed, "the old revision of ../private is not known")

	// The old revision's settings grant nothing either.
	rt.Write(t, home, fleetIn("fleet", "a", "inner")+rt.File("fleet/inner/a.yaml", rt.ConfigMap("default/a", "")))
	runReading(t, "gate --env test --provider embedded --from HEAD fleet", exitNoVerdict, notGranted)

	rt.Write(t, home, fleetIn("fleet", "a", "../private"))
	t.Setenv(grant.SourcesVariable, "private2,"+home)
	runReading(t, "check fleet", exitPassed)
}

func TestSettingsAreNotReadThroughALinkThatLeaves(t *testing.T) {
	home := rt.New(t, rt.File("private.yaml", "PLANTED: a\n")+rt.File("fleet/.env", "PLANTED: a\n")+rt.File("fleet/clusters/test/a.yaml", rt.ConfigMap("default/a", "")))
	link := filepath.Join(home, "fleet/bringup.yaml")
	for _, target := range []string{"../private.yaml", filepath.Join(home, "private.yaml"), ".env"} {
		_ = os.Remove(link)
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
		runReading(t, "check "+filepath.Dir(link), exitUsage, "bringup.yaml is a link")
	}
}

// The repository is broken, so a run that is let through ends at its fault, before any cluster.
func TestTheSettingsAloneStartNoProgram(t *testing.T) {
	for _, name := range []string{"BRINGUP_PROVIDER", "BRINGUP_NODE_IMAGE", "BRINGUP_KUBERNETES_VERSION"} {
		t.Setenv(name, "")
	}
	t.Chdir(t.TempDir())
	with := func(settings string) string {
		return " --env test " + rt.New(t, rt.File("bringup.yaml", settings+"\n")+rt.File("clusters/test/a.yaml", rt.Kustomization("absent", "")))
	}
	tofu, image := with("provider: tofu\ntofu: {module: infra}"), with("nodeImage: registry.example/kindest/node:v1.36.4")
	runReading(t, "test"+tofu, exitUsage, "bringup.yaml:1: provider", "--provider tofu")
	runReading(t, "gate --from ."+tofu, exitUsage, "--provider tofu")
	runReading(t, "test --provider tofu"+tofu, exitFailed)
	runReading(t, "test"+image, exitUsage, "bringup.yaml:1: nodeImage", "--node-image")
	runReading(t, "test --node-image registry.example/kindest/node:v1.36.4"+image, exitFailed)
	runReading(t, "test --provider embedded"+image, exitFailed)
	runReading(t, "test"+with("nodeImage: kindest/node:v1.36.4"), exitFailed)
	runReading(t, "check"+with("mirrors: {registries: {../../etc: 'https://mirror.example'}}"), exitUsage, "is not a registry's host")
	runReading(t, "check"+with("mirrors: {charts: {'*': 'file:///etc'}}"), exitUsage, "needs a URL")
	t.Setenv("BRINGUP_PROVIDER", "tofu")
	runReading(t, "test"+tofu, exitFailed)
}
