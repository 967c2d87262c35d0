//go:build e2e

package tofu

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/eks/ekstest"
	"github.com/bringup-dev/bringup/internal/ledger"
)

func TestASweepElsewhereDestroysWhatALostRunnerMade(t *testing.T) {
	const place = "s3://states/ci/bringup"
	ekstest.UseEndpoint(t, clustertest.Moto(t))
	dir, cloud := repository(t, "  varFiles: [test.tfvars]", map[string]string{
		"infra/main.tf": slowCluster, "shared/size.tf": `variable "size" {}`, "test.tfvars": "size = 1",
	})
	must(t, os.Symlink("../shared/size.tf", filepath.Join(dir, "infra", "size.tf")))
	tr := newTrial(t, dir)
	tr.spec.Settings.Cloud.TofuState = place

	// A bucket that cannot take the state stops the run first.
	_, err := quick.Preflight(t.Context(), tr.spec)
	says(t, err, "the bucket states", "NoSuchBucket")
	_, err = quick.Create(t.Context(), tr.entry, tr.spec)
	if says(t, err, "NoSuchBucket"); exists(cloud, "network") {
		t.Fatal("the module was applied")
	}

	b, err := openBucket(t.Context(), place)
	must(t, err)
	_, err = b.client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &b.name})
	must(t, err)
	runner := t.TempDir()
	doomed := exec.CommandContext(t.Context(), os.Args[0], "be-run", dir)
	doomed.Env = append(os.Environ(), "BRINGUP_STATE_DIR="+runner, "BRINGUP_TOFU_STATE="+place)
	must(t, doomed.Start())
	var found []ledger.Record
	clustertest.Await(t, "the state of the network, while the apply goes on", func() bool {
		if found, err = quick.Find(t.Context(), tr.spec); len(found) != 1 {
			return false
		}
		state, _ := b.get(t.Context(), found[0].Name, stateFile)
		return exists(cloud, "begun") && strings.Contains(string(state), `"network"`)
	})
	must(t, doomed.Process.Kill())
	says(t, doomed.Wait(), "killed")
	lost, err := ledger.Ledger{Dir: runner}.Take(found[0].Name)
	must(t, err)
	clustertest.Await(t, "the end of its tofu", func() bool {
		orphans, err := lost.HasOrphans()
		return err == nil && !orphans
	})
	must(t, lost.Remove())
	must(t, os.RemoveAll(dir))
	if lifetime := found[0].ExpiresAt.Sub(found[0].CreatedAt); lifetime != time.Hour+margin {
		t.Errorf("a sweep may remove it after %s", lifetime)
	}

	tr.entry = &ledger.Entry{Record: found[0]}
	must(t, os.WriteFile(filepath.Join(cloud, "stuck"), nil, 0o600))
	says(t, tr.delete(), "terraform_data.network", "bringup sweep --provider tofu --tofu-state "+place)
	must(t, os.Remove(filepath.Join(cloud, "stuck")))
	must(t, tr.delete())
	left, err := b.client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: &b.name})
	must(t, err)
	if exists(cloud, "network") || len(left.Contents) > 0 {
		t.Errorf("the network is still there, or the bucket still holds %d files", len(left.Contents))
	}
}
