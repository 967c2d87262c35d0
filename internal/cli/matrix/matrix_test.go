package matrix

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

var fleet = rt.File("clusters/production/a.yaml", rt.Kustomization("shared", ""), rt.Kustomization("shop", "")) +
	rt.File("clusters/staging/a.yaml", rt.Kustomization("shared", "")) +
	rt.File("shared/a.yaml", rt.ConfigMap("default/a", "")) +
	rt.File("shop/a.yaml", rt.ConfigMap("default/b", "")) + rt.File("shop/b.yaml", rt.ConfigMap("default/c", ""))

func TestEnvironmentsTimesVersions(t *testing.T) {
	dir := rt.New(t, fleet+rt.File("bringup.yaml", "environments: {production: {kubernetesVersions: [1.35, 1.36]}}"))
	m, err := Of(t.Context(), dir, "", io.Discard)
	got, _ := json.Marshal(m)
	want := `{"include":[{"env":"production","kubernetesVersion":"1.35"},{"env":"production","kubernetesVersion":"1.36"},{"env":"staging","kubernetesVersion":""}]}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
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
			dir := rt.New(t, fleet)
			rt.Commit(t, dir)
			rt.Write(t, dir, tc.write)
			if tc.remove != "" {
				if err := os.Remove(filepath.Join(dir, tc.remove)); err != nil {
					t.Fatal(err)
				}
			}
			var log strings.Builder
			m, err := Of(t.Context(), dir, "main", &log)
			var got []string
			for _, entry := range m.Include {
				got = append(got, entry.Env)
			}
			if err != nil || m.Include == nil || strings.Join(got, " ") != tc.want {
				t.Errorf("got %v, %v; want %q\n%s", got, err, tc.want, &log)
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
			var log strings.Builder
			m, err := Of(t.Context(), dir, "main", &log)
			if err != nil || (len(m.Include) == 1) != c.kept || c.kept != strings.Contains(log.String(), "reads is not known") {
				t.Errorf("got %v, %v; want kept to be %t\n%s", m.Include, err, c.kept, &log)
			}
		})
	}
}
