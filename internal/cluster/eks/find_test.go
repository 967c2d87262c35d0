package eks

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/eks/ekstest"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/config"
)

const doomedLedger = "BRINGUP_TEST_DOOMED_LEDGER"

// With doomedLedger set, this binary is a run that makes a cluster until it is killed.
func TestMain(m *testing.M) {
	if dir := os.Getenv(doomedLedger); dir != "" {
		entry, err := ledger.Ledger{Dir: dir}.Begin("eks", "staging", time.Hour)
		if err == nil {
			granted := config.Settings{Cloud: config.CloudGrants{AWSAccount: ekstest.Account}}
			_, err = quick.Create(context.Background(), entry, cluster.Spec{Settings: granted, Progress: &clustertest.Notes{}})
		}
		panic(err)
	}
	m.Run()
}

// kill returns the entry of a run that was killed while CloudFormation made its stack, which then gets finished.
func (tr *trial) kill() *ledger.Entry {
	tr.t.Helper()
	before, book := len(tr.aws.Remaining()), ledger.Ledger{Dir: tr.t.TempDir()}
	tr.aws.With(func(s *ekstest.State) { s.Hold = true })
	run := exec.CommandContext(tr.t.Context(), os.Args[0])
	run.Env, run.Stderr = append(os.Environ(), doomedLedger+"="+book.Dir), os.Stderr
	must(tr.t, run.Start())
	clustertest.Await(tr.t, "the stack", func() bool { return len(tr.aws.Remaining()) > before })
	must(tr.t, run.Process.Kill())
	says(tr.t, run.Wait(), "killed")
	tr.aws.With((*ekstest.State).Settle)
	entry, err := book.Take(tr.stack().Name)
	must(tr.t, err)
	tr.t.Cleanup(func() { _ = entry.Release() })
	return entry
}

func (tr *trial) find() []ledger.Record {
	tr.t.Helper()
	records, err := tr.provider.Find(tr.t.Context(), tr.spec)
	must(tr.t, err)
	return records
}

func killed(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, "", backend)
	expired := "2020-01-01T00:00:00Z"
	bystanders := []string{"bringup-by-hand", "bringup-copied", "production"}
	tr.aws.With(func(s *ekstest.State) {
		s.Stacks = []*ekstest.Stack{
			{Name: bystanders[0], Status: "CREATE_COMPLETE"},
			{Name: bystanders[1], Status: "CREATE_COMPLETE", Tags: map[string]string{nameTag: "bringup-original", expiresTag: expired}},
			{Name: bystanders[2], Status: "CREATE_COMPLETE", Tags: map[string]string{nameTag: bystanders[2], expiresTag: expired}},
		}
	})

	// On the same machine, the ledger is enough.
	tr.entry = tr.kill()
	tr.down(bystanders...)

	// On another, the stack's tags are.
	lost := tr.kill()
	found := tr.find()
	if len(found) != 1 || found[0].Name != lost.Name || !found[0].ExpiresAt.Equal(lost.ExpiresAt) || found[0].Env != "staging" {
		t.Fatalf("found %+v, want %+v", found, lost.Record)
	}
	tr.entry = &ledger.Entry{Record: found[0]}
	tr.down(bystanders...)

	// With no bringup at all, the stack's own schedule is. It leaves an hourly sweep the time to come first.
	lost = tr.kill()
	tr.aws.With(func(s *ekstest.State) { s.RunSchedules(lost.ExpiresAt.Add(time.Hour)) })
	tr.remains(append(slices.Clone(bystanders), lost.Name)...)
	tr.aws.With(func(s *ekstest.State) { s.RunSchedules(lost.ExpiresAt.Add(sweepLead)) })
	tr.remains(bystanders...)
}

func deletedItself(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, oneNode, backend)
	tr.aws.With(func(s *ekstest.State) {
		for _, name := range []string{"old", "older", "bringup-by-hand"} {
			s.Stacks = append(s.Stacks, &ekstest.Stack{Name: name, Status: "DELETE_COMPLETE"})
		}
	})
	tr.up()
	// The driver has been told the name of the real cluster.
	tags := tagsOfVolumes(t, backend, defaultClass)
	maps.Copy(tags, ownedBy("production"))
	tr.add(&ekstest.Resource{ID: "vol-ours", Tags: tags}, &ekstest.Resource{ID: "vol-theirs", Tags: ownedBy("bringup-by-hand")})
	tr.aws.With(func(s *ekstest.State) { s.RunSchedules(tr.entry.ExpiresAt.Add(sweepLead)) })
	tr.remains("vol-ours", "vol-theirs")

	found := tr.find()
	if len(found) != 1 || found[0].Name != tr.entry.Name {
		t.Fatalf("found %+v, want only %s", found, tr.entry.Name)
	}
	tr.entry = &ledger.Entry{Record: found[0]}
	tr.down("vol-theirs")
	if found := tr.find(); len(found) > 0 {
		t.Errorf("still found %+v", found)
	}
	checkPolicy(t, tr.aws.Calls())
}
