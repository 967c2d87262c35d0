package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/fetch/fetchtest"
)

func TestPoliciesJudgeTheDeclaredSource(t *testing.T) {
	t.Parallel()
	mirror, _ := chartMirror(t)
	in := func(env string) *fixturetest.Run {
		return fixturetest.Embedded(t, "test", fixturetest.Path(t, "fixtures/url-policy"), "--env", env, "--mirror", mirror.URL, "--chart-mirror", mirror.URL)
	}
	in("sound").WantCode(0)
	in("broken").WantCode(1).WantOutput("oci://elsewhere.example/charts/app is not ours")
}

const companyMirror = "https://" + fetchtest.Host + "/mirror"

var companyFlags = []string{"--env", "production", "--provider", "embedded", "--timeout", "4m", "--mirror", "registry.example=" + companyMirror, "--chart-mirror", "https://charts.example/=" + companyMirror + "/"}

// atACompany returns a copy of fixtures/company, with remote bases too, and the network that it needs.
func atACompany(t *testing.T) (dir string, company *fetchtest.Company) {
	t.Helper()
	company = fetchtest.Start(t)
	for _, path := range []string{"charts", "mirror/charts", "mirror/stable"} {
		company.AddChart(path)
	}
	settings := func(name string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", namespace: default}}"
	}
	files := map[string]string{}
	for _, name := range []string{"settings", "https-base", "ssh-base"} {
		files[name+"/settings.yaml"], files[name+"/kustomization.yaml"] = settings(name), "resources: [settings.yaml]"
	}
	company.AddRepository("app", files)
	company.AddFile("base.yaml", settings("file-base"))

	dir = fixturetest.Copy(t, "fixtures/company")
	fixturetest.Write(t, dir, "bases/kustomization.yaml", fmt.Sprintf(`resources:
  - https://%[1]s/git/app//https-base?ref=main
  - git@%[1]s:/git/app//ssh-base?ref=main
  - https://%[1]s/base.yaml
`, fetchtest.Host))
	fixturetest.Write(t, dir, "clusters/production/bases.yaml", `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: bases, namespace: flux-system},
  spec: {interval: 1h, prune: true, path: ./bases, sourceRef: {kind: GitRepository, name: flux-system}}}`)
	return dir, company
}

func TestTheUsersLoginsFetchEverythingAndStayOutOfTheCluster(t *testing.T) {
	t.Parallel()
	dir, company := atACompany(t)
	user := fixturetest.NewPreviewer(t)
	user.Env = append(user.Env, company.Environment(fetchtest.Everywhere(fetchtest.Password))...)
	run := user.Run(append([]string{"preview", "up", dir}, companyFlags...)...).WantCode(0)
	client := fixturetest.Connect(t, run.Kubeconfig())
	for _, name := range []string{"https-settings", "ssh-settings", "https-base", "ssh-base", "file-base"} {
		if _, err := client.CoreV1().ConfigMaps("default").Get(t.Context(), name, metav1.GetOptions{}); err != nil {
			t.Error(err)
		}
	}
	folder := filepath.Dir(run.Kubeconfig())
	fixturetest.WantNowhere(t, fetchtest.Secrets(), run, client, folder)
	wantPrivate(t, client, folder)
}

func TestARefusedLoginGivesNoVerdictAndNamesTheHost(t *testing.T) {
	t.Parallel()
	dir, company := atACompany(t)
	user := fixturetest.NewUser(t)
	const stale = "a-stale-password"
	user.Env = company.Environment(fetchtest.Everywhere(stale))
	run := user.Run(append([]string{"test", dir}, companyFlags...)...).WantCode(3).WantErrors()
	run.WantOutput("bringup cannot fetch from "+fetchtest.Host+": it refused the login", "docker login "+fetchtest.Host)
	fixturetest.WantNowhere(t, []string{stale, fetchtest.Basic(stale), fetchtest.ProxyPassword}, run, nil)
}

func TestALoginDoesNotHideTheRepositorysFaults(t *testing.T) {
	t.Parallel()
	dir, company := atACompany(t)
	fixturetest.Edit(t, dir, "clusters/production/charts.yaml", "{tag: 1.0.0}", "{tag: 9.9.9}")
	fixturetest.Edit(t, dir, "clusters/production/git.yaml", "https://"+fetchtest.Host+"/git/app\n  secretRef: {name: login}", "https://"+fetchtest.Host+"/git/app\n  secretRef: {name: logni}")
	user := fixturetest.NewUser(t)
	user.Env = company.Environment(fetchtest.Everywhere(fetchtest.Password))
	run := user.Run(append([]string{"test", dir, skipCheck}, companyFlags...)...).WantCode(1).WantErrors(
		fixturetest.Culprit{Rule: repo.ChartNotFound, Object: "HelmRelease/default/mirrored-oci", Says: []string{"9.9.9", fetchtest.Host}},
		fixturetest.Culprit{Rule: repo.SourceFailed, Object: "Kustomization/default/by-https", Says: []string{`"logni" not found`}},
	)
	if strings.Contains(run.Output(), "sources.bringup.invalid") {
		t.Errorf("an alias shows:\n%s", run.Output())
	}
}
