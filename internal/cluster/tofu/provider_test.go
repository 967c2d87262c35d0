package tofu

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
)

func TestPreflight(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for settings, want := range map[string]string{
		"":                       "set tofu.module",
		"tofu:\n  module: docs":  "bringup.yaml:2: tofu.module: docs is not a folder with .tf",
		"tofu: {module: absent}": "absent is not a folder",
		"tofu: {module: infra, varFiles: [test.tfvars]}":       "tofu.varFiles.0: there is no file test.tfvars",
		"tofu: {module: infra, varFiles: [infra/test.tfvars]}": "needs OpenTofu",
	} {
		tr := newTrial(t, clustertest.Files(t, map[string]string{"bringup.yaml": settings, "infra/main.tofu": "", "infra/test.tfvars": "", "docs/a.md": ""}))
		_, err := quick.Preflight(t.Context(), tr.spec)
		says(t, err, want)
		if errors.As(err, &config.UsageError{}) == (want == "needs OpenTofu") {
			t.Errorf("%v has the wrong exit code", err)
		}
		must(t, tr.delete())
	}
}

func TestAFileOfVariablesCannotLeaveTheRepository(t *testing.T) {
	dir := clustertest.Files(t, map[string]string{"bringup.yaml": "tofu: {module: ., varFiles: [test.tfvars]}", "main.tf": ""})
	outside := clustertest.Files(t, map[string]string{"private": "key = 1"})
	must(t, os.Symlink(filepath.Join(outside, "private"), filepath.Join(dir, "test.tfvars")))
	tr := newTrial(t, dir)
	_, err := quick.Preflight(t.Context(), tr.spec)
	says(t, err, "no file test.tfvars inside the repository")
}

func TestAJobDoesNotStartWithItsOnlyStateOnTheRunner(t *testing.T) {
	withProgram(t, program)
	for _, c := range []struct{ variable, value, place, want string }{
		{"CI", "", "", "<nil>"},
		{"CI", "true", "", "give --tofu-state s3://BUCKET/PREFIX"},
		{"CI", "true", "local", "<nil>"},
		{"CI", "true", "/mnt/state", "neither s3://BUCKET/PREFIX nor local"},
		{"RUNNER_ENVIRONMENT", "github-hosted", "local", "this disk is thrown away"},
		{"DAGGER_RUN", "1", "", "this disk is thrown away"},
	} {
		for _, name := range append(slices.Clone(jobVariables), "RUNNER_ENVIRONMENT", "DAGGER_RUN") {
			t.Setenv(name, "")
		}
		t.Setenv(c.variable, c.value)
		tr := newTrial(t, clustertest.Files(t, map[string]string{"bringup.yaml": "tofu: {module: .}", "main.tf": ""}))
		tr.spec.Settings.Cloud.TofuState = c.place
		_, err := quick.Preflight(t.Context(), tr.spec)
		says(t, err, c.want)
		_, err = quick.Find(t.Context(), tr.spec)
		says(t, err, c.want)
	}
}

func TestTheExampleNamesItsProgram(t *testing.T) {
	found := map[string]definition{}
	readDefinitions("../../../examples/tofu-eks/outputs.tf", "", found)
	says(t, found["output.kubeconfig"].credentialPrograms(), "[aws]")
}

func TestTheCopyHasTheModuleAndNoState(t *testing.T) {
	dir := clustertest.Files(t, map[string]string{
		"bringup.yaml": "tofu: {module: envs/test/, varFiles: [test.tfvars], variables: {name: 'ci-${bringup_name}'}}", ".gitignore": "*.tfvars",
		"envs/test/main.tf": "", "shared/providers.tf": "# shared", "test.tfvars": "", "envs/test/terraform.tfvars": "",
		"envs/test/terraform.tfstate": "", "envs/test/terraform.tfstate.d/prod/x": "", "envs/test/.terraform/environment": "",
	})
	must(t, os.Symlink("../../shared/providers.tf", filepath.Join(dir, "envs/test/providers.tf")))
	tr := newTrial(t, dir)
	w := tr.workspace()
	must(t, w.fill(t.Context(), tr.spec))

	entries, err := os.ReadDir(w.copyOf("envs/test"))
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if want := []string{"main.tf", "providers.tf", overrideFile}; !slices.Equal(names, want) {
		t.Errorf("the module has %q, want %q", names, want)
	}
	must(t, os.RemoveAll(dir))
	linked, err := os.ReadFile(w.copyOf("envs/test/providers.tf"))
	must(t, err)
	says(t, string(linked), "# shared")
	saved, err := w.inputs()
	must(t, err)
	says(t, saved.Args, "-var-file=../../test.tfvars", "-var=name=ci-"+tr.entry.Name)
}

func TestAnIgnoredModuleIsNamed(t *testing.T) {
	tr := newTrial(t, clustertest.Files(t, map[string]string{"bringup.yaml": "tofu: {module: infra}", ".gitignore": "infra", "infra/main.tf": ""}))
	says(t, tr.workspace().fill(t.Context(), tr.spec), "Git ignores the files of infra")
}

func TestResourcesThatInstallFlux(t *testing.T) {
	var planned plan
	must(t, json.Unmarshal([]byte(`{"resource_changes": [
		{"address": "module.gitops.flux_bootstrap_git.this", "mode": "managed", "type": "flux_bootstrap_git"},
		{"address": "helm_release.a", "mode": "managed", "type": "helm_release", "change": {"after": {"chart": "oci://example/charts/flux-instance"}}},
		{"address": "helm_release.b", "mode": "managed", "type": "helm_release", "change": {"after": {"chart": "influxdb"}}}]}`), &planned))
	if got, want := planned.addresses(installsFlux), []string{"module.gitops.flux_bootstrap_git.this", "helm_release.a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDeletionProtectionIsRefused(t *testing.T) {
	var planned plan
	must(t, json.Unmarshal([]byte(`{"resource_changes": [
		{"address": "google_container_cluster.a", "mode": "managed", "change": {"after": {"deletion_protection": true}}},
		{"address": "google_container_cluster.b", "mode": "managed", "change": {"after": {"deletion_protection": false}}}]}`), &planned))
	err := review{plan: &planned}.checkDestroyable()
	says(t, err, "google_container_cluster.a has deletion_protection")
	if strings.Contains(err.Error(), "cluster.b") {
		t.Errorf("it also refuses one without: %v", err)
	}
}

func TestOpen(t *testing.T) {
	client := clustertest.Embedded(t)
	file := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, kube.WriteKubeconfig(file, "local", client.Config))
	open := func(t *testing.T, kubeconfig string, runBegins time.Duration) (*trial, error) {
		t.Helper()
		tr := newTrial(t, clustertest.Files(t, map[string]string{"bringup.yaml": "tofu: {module: .}"}))
		tr.entry.CreatedAt = tr.entry.CreatedAt.Add(runBegins)
		value, err := json.Marshal(kubeconfig)
		must(t, err)
		if err := quick.adopt(t.Context(), tr.workspace(), tr.spec.Settings, output{Value: value}); err != nil {
			return tr, err
		}
		_, err = tr.workspace().open(t.Context(), tr.spec.Settings, map[string]output{"kubeconfig": {Value: value}})
		return tr, err
	}
	text, err := os.ReadFile(file)
	must(t, err)

	t.Run("a new cluster", func(t *testing.T) {
		_, err := open(t, strings.ReplaceAll(string(text), "current-context: local", ""), 0)
		must(t, err)
	})
	t.Run("a cluster that is older than the run", func(t *testing.T) {
		clustertest.Apply(t, client, `{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`)
		tr, err := open(t, string(text), time.Hour)
		says(t, err, "before this run, so bringup leaves it alone")
		must(t, quick.empty(t.Context(), tr.workspace()))
		_, err = client.Get(t.Context(), object.New(object.Service, "default", "web"))
		must(t, err)
	})
	t.Run("no kubeconfig", func(t *testing.T) {
		for _, value := range []string{"", file, "users: [token-that-is-secret"} {
			_, err := open(t, value, 0)
			says(t, err, `the output "kubeconfig" is not the text of a kubeconfig`)
			if strings.Contains(err.Error(), "token-that-is-secret") {
				t.Errorf("the error quotes the output: %v", err)
			}
		}
	})
	t.Run("a program that is missing", func(t *testing.T) {
		_, err := open(t, `{contexts: [{name: a, context: {cluster: a, user: a}}], clusters: [{name: a, cluster: {server: "`+client.Config.Host+`"}}],
  users: [{name: a, user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: absent-login}}}], kind: Config, apiVersion: v1}`, 0)
		says(t, err, `"absent-login", which is not installed`)
	})
	t.Run("a Flux that runs already", func(t *testing.T) {
		clustertest.Apply(t, client, clustertest.CRD(object.KustomizeGroup, "Kustomization"),
			`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: real, namespace: default}}`)
		_, err := open(t, string(text), 0)
		says(t, err, "Kustomization/default/real", "tofu.exclude")
	})
}
