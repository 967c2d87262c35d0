package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/cli/matrix"

	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

var fleet = rt.File("clusters/production/a.yaml", rt.Kustomization("shared", ""), rt.Kustomization("shop", "")) +
	rt.File("clusters/staging/a.yaml", rt.Kustomization("shared", "")) +
	rt.File("shared/a.yaml", rt.ConfigMap("default/a", "")) +
	rt.File("shop/a.yaml", rt.ConfigMap("default/b", "")) + rt.File("shop/b.yaml", rt.ConfigMap("default/c", ""))

// entries runs matrix, and returns what it lists.
func entries(t *testing.T, args string) (include []matrix.Entry, environments string) {
	t.Helper()
	var m matrix.Matrix
	if err := json.Unmarshal([]byte(runReading(t, "matrix "+args, exitPassed)), &m); err != nil || m.Include == nil {
		t.Fatalf("got %v, %v", m, err)
	}
	for _, entry := range m.Include {
		environments += " " + entry.Env
	}
	return m.Include, strings.TrimSpace(environments)
}

func TestEnvironmentsTimesVersions(t *testing.T) {
	dir := rt.New(t, fleet+rt.File("bringup.yaml", "environments: {production: {kubernetesVersions: [1.35, 1.36]}}"))
	runReading(t, "matrix "+dir, exitPassed,
		`{"include":[{"env":"production","kubernetesVersion":"1.35"},{"env":"production","kubernetesVersion":"1.36"},{"env":"staging","kubernetesVersion":""}]}`)
}

func TestEachShardComesUpAloneAndTogetherTheyHoldAll(t *testing.T) {
	files := rt.File("clusters/production/base.yaml", rt.Kustomization("base", "")) + rt.File("base/a.yaml", rt.Object("v1", "Namespace", "shop", ""))
	for _, name := range []string{"a", "b", "c", "d"} {
		files += rt.File("clusters/production/"+name+".yaml", rt.Kustomization(name, "dependsOn: [{name: base}]")) + rt.File(name+"/a.yaml", rt.ConfigMap("shop/"+name, ""))
	}
	dir := rt.New(t, files)
	shards, _ := entries(t, "--shards 2 "+dir)
	var all string
	for _, shard := range shards {
		all += runReading(t, "graph --only "+shard.Only+" "+dir, exitPassed, "flux-system/base")
		runReading(t, "check --only "+shard.Only+" "+dir, exitPassed, "4 units")
	}
	for _, name := range []string{"a", "b", "c", "d"} {
		if len(shards) != 2 || shards[1].Shard != "2/2" || !regexp.MustCompile(`flux-system/`+name+`\b`).MatchString(all) {
			t.Errorf("%s is in none of %+v", name, shards)
		}
	}
	runReading(t, "check --only shop "+dir, exitPassed, "6 units")
	runReading(t, "check --only ./c/a.yaml "+dir, exitPassed, "3 units")
	runReading(t, "check --only nowhere "+dir, exitUsage, "namespace or path")
}

func TestADeletedEnvironmentNeedsApproval(t *testing.T) {
	dir := rt.New(t, fleet)
	rt.Commit(t, dir)
	if err := os.RemoveAll(filepath.Join(dir, "clusters/staging")); err != nil {
		t.Fatal(err)
	}
	runReading(t, "matrix --since main "+dir, exitFailed, "object: Environment/staging")
	runReading(t, "diff --from main "+dir, exitFailed, "[environment-removed]", "clusters/staging/a.yaml")
	rt.Write(t, dir, rt.File("bringup.yaml", "waivers: [{rule: environment-removed, object: Environment/staging, reason: gone}]"))
	entries(t, "--since main "+dir)
}

func TestSince(t *testing.T) {
	for _, tc := range []struct{ name, write, remove, want string }{
		{name: "nothing"},
		{name: "a document", write: rt.File("README.md", "Text.")},
		{name: "one environment's file", write: rt.File("shop/a.yaml", rt.ConfigMap("default/b", "k: v")), want: "production"},
		{name: "a new file that is swept up", write: rt.File("shop/c.yaml", rt.ConfigMap("default/d", "")), want: "production"},
		{name: "a deleted file", remove: "shop/b.yaml", want: "production"},
		{name: "an ignored file", write: rt.File(".sourceignore", "b.yaml"), want: "production"},
		{name: "a shared file", write: rt.File("shared/a.yaml", rt.ConfigMap("default/a", "k: v")), want: "production staging"},
		{name: "a broken file", write: rt.File("shop/a.yaml", "["), want: "production"},
		{name: "a new environment", write: rt.File("clusters/qa/a.yaml", rt.Kustomization("shared", "")), want: "qa"},
		{name: "one environment's settings", write: rt.File("bringup.yaml", "environments: {staging: {timeout: 1m}}"), want: "staging"},
		{name: "a scenario", write: rt.File("features/a.feature", "Feature: A"), want: "production staging"},
		{name: "a workflow", write: rt.File(".github/workflows/a.yaml", "on: push"), want: "production staging"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			dir := rt.New(t, fleet+rt.File("bringup.yaml"))
			rt.Commit(t, dir)
			rt.Write(t, dir, tc.write)
			if tc.remove != "" {
				if err := os.Remove(filepath.Join(dir, tc.remove)); err != nil {
					t.Fatal(err)
				}
			}
			if _, got := entries(t, "--since main "+dir); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestSinceSeesBelowAKustomizationThatAChartRenders(t *testing.T) {
	release := func(chart, source, values string) string {
		return rt.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/tenants",
			"spec: {interval: 1m, chart: {spec: {chart: "+chart+", sourceRef: {"+source+"}}}, values: {"+values+"}}")
	}
	local := func(template string) string {
		return release("./chart", "kind: GitRepository, name: flux-system", "") +
			rt.File("chart/Chart.yaml", "{apiVersion: v2, name: tenants, version: 1.0.0}\n") + rt.File("chart/templates/a.yaml", template)
	}
	remote := func(chart, values string) string {
		return release(chart, "kind: HelmRepository, name: charts", values) +
			rt.Object("source.toolkit.fluxcd.io/v1", "HelmRepository", "flux-system/charts", "spec: {interval: 1m, url: 'https://charts.example'}")
	}
	for name, c := range map[string]struct {
		files string
		kept  bool
	}{
		"a local chart with a unit": {local(rt.Kustomization("shop", "")), true},
		"a local chart without":     {local(rt.ConfigMap("default/a", "")), false},
		"values that name a folder": {remote("tenants", "tenants: [{path: shop}]"), true},
		"values that hold a unit":   {remote("raw", "resources: [{apiVersion: kustomize.toolkit.fluxcd.io/v1}]"), true},
		"the community's chart":     {remote("flux2-sync", ""), true},
		"ordinary values":           {remote("web", "name: shop, ingress: {path: /}, metrics: {path: /metrics}, image: shop/web"), false},
	} {
		t.Run(name, func(t *testing.T) {
			dir := rt.New(t, rt.File("clusters/production/a.yaml", c.files)+rt.File("shop/a.yaml", rt.ConfigMap("default/b", "")))
			rt.Commit(t, dir)
			rt.Write(t, dir, rt.File("shop/a.yaml", rt.ConfigMap("default/b", "k: v")))
			if include, _ := entries(t, "--since main "+dir); (len(include) == 1) != c.kept {
				t.Errorf("got %v; want kept to be %t", include, c.kept)
			}
		})
	}
}
