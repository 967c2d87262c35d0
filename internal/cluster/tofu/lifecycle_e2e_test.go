//go:build e2e

package tofu

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report/redact"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// A folder stands for the cloud. The network is a file in it, which cannot be destroyed while one named "stuck" is there too.
const network = `
variable "cloud" { type = string }
resource "terraform_data" "network" {
  input = var.cloud
  provisioner "local-exec" { command = "touch ${var.cloud}/network" }
  provisioner "local-exec" {
    when    = destroy
    command = "test ! -e ${self.input}/stuck && rm ${self.input}/network"
  }
}
`

const noCluster = `output "kubeconfig" { value = terraform_data.network.id }`

const localCluster = `
variable "program" { type = string }
variable "bringup_name" { type = string }
resource "terraform_data" "cluster" {
  input = terraform_data.network.output
  provisioner "local-exec" { command = "${var.program} start-cluster ${var.cloud} && echo changed >$KUBECONFIG && echo hunter2-secret" }
  provisioner "local-exec" {
    when    = destroy
    command = "cd ${self.input} && rm wanted && until test -e stopped; do sleep 0.1; done"
  }
}
resource "terraform_data" "dns" {
  input = terraform_data.cluster.id
  provisioner "local-exec" {
    when    = destroy
    command = "false"
  }
}
import {
  to = terraform_data.dns
  id = "the real one"
}
module "names" { source = "../shared" }
output "kubeconfig" {
  value     = file("${terraform_data.cluster.output}/kubeconfig")
  sensitive = true
}
output "name" { value = var.bringup_name }
output "zones" { value = module.names.zones }
output "login" {
  value     = { password = "hunter2-secret" }
  sensitive = true
}
`

// repository has the network and more in infra/, and returns its folder and that of the cloud.
func repository(t *testing.T, settings string, files map[string]string) (dir, cloud string) {
	t.Helper()
	clustertest.Needs(t, program)
	cloud = t.TempDir()
	files["infra/network.tf"] = network
	files["bringup.yaml"] = fmt.Sprintf("tofu:\n  module: infra\n  variables: {cloud: %q}\n%s", cloud, settings)
	return clustertest.Files(t, files), cloud
}

func digest(t *testing.T, dir string) string {
	t.Helper()
	tree, err := snapshot.Take(t.Context(), dir)
	must(t, err)
	return tree.Digest()
}

func TestAModuleThatMakesALocalCluster(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the real backend got %s", r.Method) }))
	defer backend.Close()
	dir, cloud := repository(t, "  exclude: [terraform_data.dns]\n  clusterVars: {CLUSTER_NAME: name, ZONES: zones}", map[string]string{
		"infra/cluster.tf": strings.ReplaceAll(localCluster, "\n", "\r\n"), "shared/main.tf": `output "zones" { value = ["a", "b"] }`,
		"infra/backend.tf":        fmt.Sprintf("terraform {\n backend \"http\" { address = %q }\n}", backend.URL),
		"infra/terraform.tfstate": `{"version": 4, "resources": "of the real cluster"}`, "my-kubeconfig": "mine",
	})
	t.Setenv("TF_VAR_program", os.Args[0])
	t.Setenv("KUBECONFIG", filepath.Join(dir, "my-kubeconfig"))
	t.Setenv("TF_WORKSPACE", "production")
	t.Setenv("TF_CLI_ARGS_init", "-backend-config=address="+backend.URL)
	before, tr := digest(t, dir), newTrial(t, dir)

	made, err := quick.Create(t.Context(), tr.entry, tr.spec)
	must(t, err)
	if want := map[string]string{"CLUSTER_NAME": tr.entry.Name, "ZONES": `["a","b"]`}; !maps.Equal(made.Variables, want) {
		t.Errorf("variables are %v, want %v", made.Variables, want)
	}
	if redact.Text("hunter2-secret "+tr.entry.Name) != "*** "+tr.entry.Name {
		t.Error("the secrets are not the sensitive outputs")
	}
	says(t, made.StandIns, "terraform_data.dns was not applied")
	client, err := kube.New(made.Config)
	must(t, err)
	clustertest.Apply(t, client, `{apiVersion: v1, kind: ConfigMap, metadata: {name: proof, namespace: default}}`)
	if digest(t, dir) != before {
		t.Error("the repository has changed")
	}

	must(t, os.RemoveAll(dir))
	must(t, tr.delete())
	if !exists(cloud, "stopped") || exists(cloud, "network") {
		t.Error("the cluster or its network is still there")
	}
	says(t, tr.notes, "2 × terraform_data", "terraform_data.cluster: create done", "Stopping Flux", "terraform_data.cluster: delete done")
	if strings.Contains(tr.notes.String(), "hunter2") {
		t.Errorf("the progress shows a secret:\n%s", tr.notes)
	}
	must(t, tr.delete())
}

func TestAFailedApplyIsDestroyed(t *testing.T) {
	dir, cloud := repository(t, "", map[string]string{"infra/main.tf": `resource "terraform_data" "cluster" {
  input = terraform_data.password.id
  provisioner "local-exec" { command = "echo no quota for ${terraform_data.password.output}; exit 1" }
}
resource "terraform_data" "password" { input = "hunter2-${terraform_data.network.id}" }
output "password" {
  value     = terraform_data.password.output
  sensitive = true
}
output "kubeconfig" { value = terraform_data.cluster.id }
`})
	tr := newTrial(t, dir)
	_, err := quick.Create(t.Context(), tr.entry, tr.spec)
	shown := redact.Text(fmt.Sprint(err))
	says(t, shown, "tofu apply in infra", "infra/main.tf:3", "terraform_data.cluster", "no quota for ***")
	if strings.Contains(shown, "hunter2") || !exists(cloud, "network") {
		t.Fatalf("the error shows a secret, or nothing was made: %v", err)
	}

	must(t, os.WriteFile(filepath.Join(cloud, "stuck"), nil, 0o600))
	says(t, tr.delete(), "tofu destroy", "these were not removed:\n  terraform_data.network\n", tr.workspace().statePath(), "bringup sweep")
	must(t, os.Remove(filepath.Join(cloud, "stuck")))
	must(t, tr.delete())
	if exists(cloud, "network") {
		t.Error("the second destroy did not finish the job")
	}
}

func TestWhatIsRefusedBeforeTheApply(t *testing.T) {
	for name, c := range map[string]struct {
		settings, file, text, want string
		usage                      bool
	}{
		"an import":         {"", "a.tf", "import {\n to = terraform_data.network\n id = \"real\"\n}", "imports terraform_data.network", true},
		"a missing output":  {"  clusterVars:\n    VPC: vpc", "a.tf", "", `bringup.yaml:5: tofu.clusterVars.VPC: infra gives no output "vpc"`, true},
		"a later override":  {"", "zzzz_override.tf", "", "could replace the run's private backend", true},
		"prevent_destroy":   {"", "a.tf", "resource \"terraform_data\" \"a\" {\n lifecycle { prevent_destroy = true }\n}", "terraform_data.a has prevent_destroy", true},
		"another name":      {"", "a.auto.tfvars", `bringup_name = "production"`, "only bringup may set the variable bringup_name", true},
		"a missing input":   {"", "a.tf", `variable "size" {}`, "infra/a.tf:1: No value for required variable", false},
		"a syntax error":    {"", "a.tf", "resource {", "a.tf line 1", false},
		"a wrong reference": {"", "a.tf", "\noutput \"a\" { value = var.absent }", "infra/a.tf:2", false},
	} {
		t.Run(name, func(t *testing.T) {
			dir, cloud := repository(t, c.settings, map[string]string{"infra/main.tf": noCluster + "\nvariable \"bringup_name\" {}", "infra/" + c.file: c.text})
			tr := newTrial(t, dir)
			_, err := quick.Create(t.Context(), tr.entry, tr.spec)
			says(t, err, c.want)
			if errors.As(err, &config.UsageError{}) != c.usage || exists(cloud, "network") {
				t.Errorf("the exit code is wrong, or something was made: %v", err)
			}
			must(t, tr.delete())
		})
	}
}

const slowCluster = `resource "terraform_data" "cluster" {
  provisioner "local-exec" { command = "touch ${terraform_data.network.output}/begun; sleep 600" }
}
output "kubeconfig" { value = terraform_data.cluster.id }
`

func TestAnInterruptedApplyIsDestroyed(t *testing.T) {
	dir, cloud := repository(t, "", map[string]string{"infra/main.tf": slowCluster})
	tr := newTrial(t, dir)
	ctx, interrupt := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := quick.Create(ctx, tr.entry, tr.spec)
		ended <- err
	}()
	clustertest.Await(t, "the apply", func() bool { return exists(cloud, "begun") })
	interrupt()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the interruption", err)
	}
	must(t, tr.delete())
	if exists(cloud, "network") {
		t.Error("the network is still there")
	}
}

func TestAKilledRunIsDestroyedByAnother(t *testing.T) {
	dir, cloud := repository(t, "", map[string]string{"infra/main.tf": slowCluster})
	book := ledger.Ledger{Dir: t.TempDir()}
	t.Setenv("BRINGUP_STATE_DIR", book.Dir)
	doomed := exec.CommandContext(t.Context(), os.Args[0], "be-run", dir)
	must(t, doomed.Start())
	clustertest.Await(t, "the apply", func() bool { return exists(cloud, "begun") })
	must(t, doomed.Process.Kill())
	says(t, doomed.Wait(), "killed")

	names, err := os.ReadDir(book.Dir)
	must(t, err)
	entry, err := book.Take(names[0].Name())
	must(t, err)
	must(t, quick.Delete(t.Context(), entry))
	if exists(cloud, "network") {
		t.Error("the network is still there")
	}
	must(t, entry.Remove())
}
