//go:build e2e

package tofu

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/eks/ekstest"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

const place = "s3://states/ci/bringup"

// This resource ends late enough for tofu to write its state while the apply goes on.
const lateWrite = `resource "terraform_data" "routes" {
  provisioner "local-exec" { command = "sleep 21 # ${terraform_data.network.id}" }
}
`

func storedTrial(t *testing.T, module string) (tr *trial, cloud string) {
	t.Helper()
	dir, cloud := repository(t, "  varFiles: [test.tfvars]", map[string]string{
		"infra/main.tf": module, "shared/size.tf": `variable "size" {}`, "test.tfvars": "size = 1",
	})
	must(t, os.Symlink("../shared/size.tf", filepath.Join(dir, "infra", "size.tf")))
	tr = newTrial(t, dir)
	tr.spec.Settings.Cloud.TofuState = place
	return tr, cloud
}

// moveOn throws the runner away, and leaves the trial what a sweep on another machine finds.
func (tr *trial) moveOn(t *testing.T) {
	t.Helper()
	must(t, tr.entry.Remove())
	must(t, os.RemoveAll(tr.spec.Dir))
	found, err := quick.Find(t.Context(), tr.spec)
	must(t, err)
	if len(found) != 1 || found[0].ExpiresAt.Sub(found[0].CreatedAt) != time.Hour+margin {
		t.Fatalf("a sweep finds %+v", found)
	}
	tr.entry = &ledger.Entry{Record: found[0]}
}

func TestTheStateOutlivesItsRunner(t *testing.T) {
	ekstest.UseEndpoint(t, clustertest.Moto(t))
	b, err := openBucket(t.Context(), place)
	must(t, err)
	wantNothingLeft := func(t *testing.T, cloud string) {
		t.Helper()
		left, err := b.client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: &b.name})
		must(t, err)
		if exists(cloud, "network") || len(left.Contents) > 0 {
			t.Errorf("the network is still there, or the bucket still holds %d files", len(left.Contents))
		}
	}

	t.Run("nothing starts without the bucket", func(t *testing.T) {
		tr, cloud := storedTrial(t, slowCluster)
		_, err := quick.Preflight(t.Context(), tr.spec)
		says(t, err, "the bucket states", "NoSuchBucket")
		_, err = quick.Create(t.Context(), tr.entry, tr.spec)
		says(t, err, "NoSuchBucket")
		if exists(cloud, "network") {
			t.Error("the module was applied")
		}
	})
	_, err = b.client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &b.name})
	must(t, err)

	t.Run("a job that is cancelled before it can destroy", func(t *testing.T) {
		tr, cloud := storedTrial(t, slowCluster)
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := quick.Create(ctx, tr.entry, tr.spec)
			ended <- err
		}()
		clustertest.Await(t, "the apply", func() bool { return exists(cloud, "begun") })
		cancel()
		says(t, <-ended, "canceled")
		tr.moveOn(t)

		must(t, os.WriteFile(filepath.Join(cloud, "stuck"), nil, 0o600))
		says(t, tr.delete(), "terraform_data.network", "bringup sweep --provider tofu --tofu-state "+place)
		must(t, os.Remove(filepath.Join(cloud, "stuck")))
		must(t, tr.delete())
		wantNothingLeft(t, cloud)
	})

	t.Run("a runner that is lost during the apply", func(t *testing.T) {
		tr, cloud := storedTrial(t, lateWrite+strings.Replace(slowCluster, "sleep 600", "sleep 600 # ${terraform_data.routes.id}", 1))
		runner := ledger.Ledger{Dir: t.TempDir()}
		doomed := exec.CommandContext(t.Context(), os.Args[0], "be-run", tr.spec.Dir)
		doomed.Env = append(os.Environ(), "BRINGUP_STATE_DIR="+runner.Dir, "BRINGUP_TOFU_STATE="+place)
		must(t, doomed.Start())
		clustertest.Await(t, "the apply", func() bool { return exists(cloud, "begun") })
		entries, err := runner.List()
		must(t, err)
		clustertest.Await(t, "the state in the bucket", func() bool {
			state, _ := b.get(t.Context(), entries[0].Name, stateFile)
			return strings.Contains(string(state), `"routes"`)
		})
		must(t, doomed.Process.Kill())
		says(t, doomed.Wait(), "killed")
		tr.entry, err = runner.Take(entries[0].Name)
		must(t, err)
		clustertest.Await(t, "the end of its tofu", func() bool {
			orphans, err := tr.entry.HasOrphans()
			return err == nil && !orphans
		})
		tr.moveOn(t)

		says(t, tr.delete(), "killed during the apply", tr.entry.Name)
		wantNothingLeft(t, cloud)
	})
}
