//go:build e2e

package tofu

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/eks/ekstest"
)

// useLocalAWSProvider makes a folder the only source of providers, so that tofu asks no registry.
func useLocalAWSProvider(t *testing.T) {
	t.Helper()
	binary := os.Getenv("BRINGUP_TEST_AWS_PROVIDER")
	_, version, named := strings.Cut(filepath.Base(binary), "terraform-provider-aws_v")
	if !named {
		t.Skip("BRINGUP_TEST_AWS_PROVIDER is not the path of a terraform-provider-aws_vVERSION")
	}
	mirror := t.TempDir()
	folder := filepath.Join(mirror, "registry.opentofu.org", "hashicorp", "aws", version, runtime.GOOS+"_"+runtime.GOARCH)
	must(t, os.MkdirAll(filepath.Dir(folder), 0o700))
	must(t, os.Symlink(filepath.Dir(binary), folder))
	settings := filepath.Join(t.TempDir(), "tofurc")
	must(t, os.WriteFile(settings, fmt.Appendf(nil, "provider_installation {\n filesystem_mirror { path = %q }\n}\n", mirror), 0o600))
	t.Setenv("TF_CLI_CONFIG_FILE", settings)
}

// moto's clusters have an invented address and no API server, so this stops short of connecting.
func TestTheExampleAgainstMoto(t *testing.T) {
	clustertest.Needs(t, program)
	useLocalAWSProvider(t)
	ekstest.UseEndpoint(t, clustertest.Moto(t))
	withProgram(t, "aws")
	tr := newTrial(t, "../../../examples/tofu-eks")
	tr.spec.Settings.Cloud.TofuState = localState
	t.Setenv("RUNNER_ENVIRONMENT", "")
	_, err := quick.Preflight(t.Context(), tr.spec)
	must(t, err)
	w := tr.workspace()
	outputs, _, err := w.build(t.Context(), tr.spec, func(output) error { return nil })
	must(t, err)
	says(t, tr.notes, "1 × aws_eks_cluster", "aws_eks_node_group.this: create done")
	says(t, outputs["cluster_name"].text(), tr.entry.Name)
	says(t, outputs["vpc_id"].text(), "vpc-")
	says(t, outputs["kubeconfig"].text(), "get-token", tr.entry.Name, "eu-west-1")

	must(t, tr.delete())
	says(t, tr.notes, "aws_eks_cluster.this: delete done", "aws_vpc.this: delete done")
}
