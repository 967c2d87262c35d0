package eks

import (
	"context"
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

var (
	must = clustertest.Must
	says = clustertest.Says

	quick = Provider{patience: 5 * time.Second, maxDelay: 10 * time.Millisecond}
)

// The embedded cluster has one node.
const oneNode = "eks: {nodes: 1}"

// trial is one cluster's life in a fake account.
type trial struct {
	t        *testing.T
	aws      *ekstest.Server
	provider Provider
	entry    *ledger.Entry
	spec     cluster.Spec
	notes    *clustertest.Notes
}

// newTrial takes the text of a bringup.yaml, and the API server if the stack is to get that far.
func newTrial(t *testing.T, settings string, backend *kube.Client) *trial {
	t.Helper()
	file, err := config.Parse([]byte(settings))
	must(t, err)
	tr := &trial{t: t, aws: ekstest.Start(t), provider: quick, entry: clustertest.Entry(t, "eks"), notes: &clustertest.Notes{}}
	tr.spec = cluster.Spec{Settings: file.For("staging"), Progress: tr.notes}
	tr.spec.Settings.Cloud.AWSAccount = ekstest.Account
	if backend != nil {
		tr.aws.Serve(t, backend.Config)
	}
	return tr
}

func (tr *trial) allow(grants ...string) { tr.spec.Settings.Cloud.EKS = grants }

func (tr *trial) create() (*cluster.Cluster, error) {
	return tr.provider.Create(tr.t.Context(), tr.entry, tr.spec)
}

func (tr *trial) up() *cluster.Cluster {
	tr.t.Helper()
	made, err := tr.create()
	must(tr.t, err)
	return made
}

func (tr *trial) delete() error {
	return tr.provider.Delete(cluster.WithProgress(context.Background(), tr.notes), tr.entry)
}

// down deletes the cluster, and checks that only the bystanders remain.
func (tr *trial) down(bystanders ...string) {
	tr.t.Helper()
	must(tr.t, tr.delete())
	tr.remains(bystanders...)
}

func (tr *trial) remains(want ...string) {
	tr.t.Helper()
	if got := tr.aws.Remaining(); !slices.Equal(got, want) {
		tr.t.Fatalf("the account holds %q, want %q\n%s", got, want, tr.notes)
	}
}

func (tr *trial) add(resources ...*ekstest.Resource) {
	tr.aws.With(func(s *ekstest.State) { s.Resources = append(s.Resources, resources...) })
}

func (tr *trial) stack() (last ekstest.Stack) {
	tr.aws.With(func(s *ekstest.State) { last = *s.Stacks[len(s.Stacks)-1] })
	return last
}

func (tr *trial) vpc() string { return "vpc-" + tr.entry.Name }

func ownedBy(name string) map[string]string {
	return map[string]string{"kubernetes.io/cluster/" + name: "owned"}
}
