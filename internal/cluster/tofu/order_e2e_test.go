//go:build e2e

package tofu

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/config"
)

const requiredProviders = `
terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
    helm       = { source = "registry.terraform.io/hashicorp/helm" }
  }
}
`

// As the usual modules for EKS do, one module both makes the cluster and puts things into it.
const platform = requiredProviders + `
variable "kubeconfig" { type = string }
variable "cloud" { type = string }
resource "terraform_data" "cluster" { input = var.kubeconfig }
resource "kubernetes_config_map_v1" "facts" {
  count = 1
  metadata { name = "facts" }
}
resource "helm_release" "addon" {
  name  = "addon"
  chart = "${path.module}/chart"
}
resource "terraform_data" "script" {
  provisioner "local-exec" { command = "touch ${var.cloud}/script" }
}
resource "terraform_data" "after" { input = kubernetes_config_map_v1.facts[0].id }
output "path" { value = terraform_data.cluster.output }
`

const usesPlatform = requiredProviders + `
variable "existing" { type = string }
module "platform" {
  source     = "../platform"
  kubeconfig = var.existing
  cloud      = var.cloud
}
locals { path = module.platform.path }
provider "kubernetes" { config_path = local.path }
provider "helm" { kubernetes = { config_path = module.platform.path } }
output "kubeconfig" { value = file(local.path) }
`

// useClusterProviders makes a folder the only source of providers, so that tofu asks no registry.
func useClusterProviders(t *testing.T) {
	t.Helper()
	mirror := os.Getenv("BRINGUP_TEST_TOFU_PROVIDERS")
	if mirror == "" {
		t.Skip("BRINGUP_TEST_TOFU_PROVIDERS is not a folder with the providers kubernetes and helm; see .ci/run")
	}
	settings := clustertest.Files(t, map[string]string{"tofurc": fmt.Sprintf("provider_installation {\n filesystem_mirror { path = %q }\n}\n", mirror)})
	t.Setenv("TF_CLI_CONFIG_FILE", filepath.Join(settings, "tofurc"))
}

func TestNothingIsAppliedToAClusterBeforeItHasProvedToBeNew(t *testing.T) {
	useClusterProviders(t)
	client := clustertest.Embedded(t)
	existing := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, kube.WriteKubeconfig(existing, "local", client.Config))
	t.Setenv("TF_VAR_existing", existing)
	// create returns what the module has done by the time that Create ends.
	create := func(t *testing.T, root string, clusterIsOld bool) (tr *trial, done []string, err error) {
		dir, cloud := repository(t, "", map[string]string{
			"infra/main.tf": root, "platform/main.tf": platform, "platform/chart/Chart.yaml": "{apiVersion: v2, name: addon, version: 1.0.0}",
			"platform/chart/templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: addon}",
		})
		tr = newTrial(t, dir)
		tr.entry.CreatedAt = tr.entry.CreatedAt.Add(-time.Hour)
		if clusterIsOld {
			tr.entry.CreatedAt = tr.entry.CreatedAt.Add(2 * time.Hour)
		}
		_, err = quick.Create(t.Context(), tr.entry, tr.spec)
		for _, name := range []string{"facts", "addon"} {
			if _, err := client.CoreV1().ConfigMaps("default").Get(t.Context(), name, metav1.GetOptions{}); err == nil {
				done = append(done, name)
			}
		}
		if exists(cloud, "script") {
			done = append(done, "script")
		}
		return tr, done, err
	}

	for name, c := range map[string]struct {
		old, replacement, want string
		applies                bool
	}{
		"it shows after the first step": {"", "", "before this run, so bringup leaves it alone", true},
		"it is only looked up":          {"file(local.path)", "file(var.existing)", "depends on nothing that infra makes", false},
		"it answers before the apply":   {"{ value = file(local.path) }", "{\n value = file(var.existing)\n depends_on = [local.path]\n}", "leaves it alone", false},
		"the kubeconfig comes last":     {"{ value = file(local.path) }", "{\n value = file(local.path)\n depends_on = [module.platform]\n}", "before bringup can check", false},
		"helm aims elsewhere":           {"config_path = module.platform.path", "config_path = var.existing", "module.platform.helm_release.addon could change an existing cluster", false},
	} {
		t.Run(name, func(t *testing.T) {
			tr, done, err := create(t, strings.Replace(usesPlatform, c.old, c.replacement, 1), true)
			says(t, err, c.want)
			if !errors.As(err, &config.UsageError{}) || len(done) > 0 || strings.Contains(tr.notes.String(), "Applying") != c.applies {
				t.Errorf("the exit code is wrong, or it did %q:\n%s", done, tr.notes)
			}
			must(t, tr.delete())
		})
	}
	t.Run("a new cluster gets all of it", func(t *testing.T) {
		tr, done, err := create(t, usesPlatform, false)
		must(t, err)
		says(t, done, "[facts addon script]")
		says(t, tr.notes, "these wait", "terraform_data.cluster: create done", "Applying", "1 × helm_release", "terraform_data.after: create done")
		must(t, tr.delete())
		says(t, tr.notes, "helm_release.addon: delete done")
	})
}

func TestAMissingProgramIsRefusedBeforeTheApply(t *testing.T) {
	const inline = `yamlencode({ server = terraform_data.network.id, exec = { apiVersion = "client.authentication.k8s.io/v1", command = "cloud-login" } })`
	for name, files := range map[string]map[string]string{
		"in the output": {"infra/main.tf": `output "kubeconfig" { value = ` + inline + " }"},
		"in a template of another module": {
			"infra/main.tf":   "module \"a\" {\n source = \"../auth\"\n server = terraform_data.network.id\n}\noutput \"kubeconfig\" { value = module.a.text }",
			"auth/main.tf":    "variable \"server\" {}\nlocals { text = templatefile(\"${path.module}/config.tpl\", { server = var.server }) }\noutput \"text\" { value = local.text }",
			"auth/config.tpl": "server: ${server}\nexec:\n  apiVersion: client.authentication.k8s.io/v1\n  command: cloud-login\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			files["infra/unused.tf"] = `output "other" { value = ` + strings.Replace(inline, "cloud-login", "another-login", 1) + " }"
			dir, cloud := repository(t, "", files)
			tr := newTrial(t, dir)
			_, err := quick.Create(t.Context(), tr.entry, tr.spec)
			says(t, err, `"cloud-login", which is not installed`)
			if exists(cloud, "network") {
				t.Error("something was made")
			}

			withProgram(t, "cloud-login")
			tr = newTrial(t, dir)
			_, _, err = tr.workspace().prepare(t.Context(), tr.spec)
			must(t, err)
		})
	}
}
