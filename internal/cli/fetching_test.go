package cli

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	helmrepo "helm.sh/helm/v4/pkg/repo/v1"

	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/source/cache"
)

// serveOutside serves the chart app 1.0.0, a file, and at /git/ a repository with a sound and a broken folder.
func serveOutside(t *testing.T) *httptest.Server {
	t.Helper()
	sound, broken := rt.ConfigMap("default/fetched", "k: v"), rt.ConfigMap("default/fetched", "k: 1")
	files := rt.New(t, rt.File("sound.yaml", sound)+rt.File("broken.yaml", broken))
	_, err := chartutil.Save(&helmchart.Chart{Metadata: &helmchart.Metadata{APIVersion: "v2", Name: "app", Version: "1.0.0"}}, files)
	index, indexErr := helmrepo.IndexDirectory(files, "")
	git, gitErr := exec.LookPath("git")
	if err != nil || indexErr != nil || gitErr != nil || index.WriteFile(filepath.Join(files, "index.yaml"), 0o600) != nil {
		t.Fatal(err, indexErr, gitErr)
	}
	listed := "resources: [a.yaml]\n"
	repository := rt.New(t, rt.File("sound/a.yaml", sound)+rt.File("broken/a.yaml", broken)+rt.File("sound/kustomization.yaml", listed)+rt.File("broken/kustomization.yaml", listed))
	rt.Commit(t, repository)
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir(files)))
	routes.Handle("/git/", &cgi.Handler{Path: git, Root: "/git/other.git", Args: []string{"http-backend"},
		Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Join(repository, ".git")}})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	t.Setenv("BRINGUP_OFFLINE", "")
	t.Setenv(cache.DirVariable, t.TempDir())
	return server
}

func TestCheckReadsWhatLiesOutside(t *testing.T) {
	url := serveOutside(t).URL
	base := func(entry string) string {
		return rt.File("clusters/test/a.yaml", rt.Kustomization("a", "")) + rt.File("a/kustomization.yaml", "resources:\n- "+url+entry+"\n")
	}
	source := rt.File("clusters/test/a.yaml", strings.Replace(rt.Kustomization("sound", ""), "name: flux-system}", "name: other}", 1),
		rt.Object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/other", "spec: {interval: 1m, url: '"+url+"/git/other.git', ref: {branch: main}}"))
	for _, tc := range []struct{ sound, old, with, says string }{
		{source, "./sound", "./broken", "[schema]"},
		{source, "./sound", "./absent", "[missing-path]"},
		{source, "branch: main", "branch: mian", "[source-failed]"},
		{base("/git/other.git//sound?ref=main"), "//sound", "//broken", "[schema]"},
		{base("/git/other.git//sound?ref=main"), "ref=main", "ref=v9", "a/kustomization.yaml:2"},
		{base("/sound.yaml"), "/sound", "/broken", "[schema]"},
		{base("/sound.yaml"), "/sound", "/absent", "a/kustomization.yaml:2"},
	} {
		if out := runReading(t, "check "+rt.New(t, tc.sound), exitPassed); strings.Contains(out, "unread") {
			t.Errorf("not all was read:\n%s", out)
		}
		runReading(t, "check "+rt.New(t, strings.Replace(tc.sound, tc.old, tc.with, 1)), exitFailed, tc.says)
	}
}

func TestCheckWithAndWithoutTheChartsServer(t *testing.T) {
	server := serveOutside(t)
	repository := func(version, more string) string {
		return " " + rt.New(t, rt.File("clusters/test/a.yaml",
			rt.Object("source.toolkit.fluxcd.io/v1", "HelmRepository", "flux-system/charts", "spec: {url: '"+server.URL+"'}"),
			rt.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/app",
				"spec: {interval: 1m, chart: {spec: {chart: app, version: "+version+", sourceRef: {kind: HelmRepository, name: charts}}}}"), more))
	}
	const unread = "1 of them unread"
	runReading(t, "check --offline"+repository("1.0.0", ""), exitPassed, unread)
	runReading(t, "check"+repository("1.0.1", ""), exitFailed, "[chart-not-found]", "whose newest is 1.0.0", "a.yaml:4")
	runReading(t, "check"+repository("1.0.0", ""), exitPassed)
	server.Close()
	for _, command := range []string{"check", "check --offline"} {
		if out := runReading(t, command+repository("1.0.0", ""), exitPassed); strings.Contains(out, unread) {
			t.Errorf("%s did not use the cache:\n%s", command, out)
		}
	}
	runReading(t, "check"+repository("1.x", ""), exitNoVerdict, "--offline")
	runReading(t, "check"+repository("1.x", rt.ConfigMap("default/a", "k: 1")), exitFailed, "[schema]")
}
