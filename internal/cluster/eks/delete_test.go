package eks

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/eks/ekstest"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

func leftovers(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, oneNode, backend)
	tr.up()
	name := tr.entry.Name
	var bystanders []string
	for _, kind := range []string{"classic-", "arn:balancer/", "arn:targets/", "i-", "vol-", "eni-", "sg-"} {
		for id, tags := range map[string]map[string]string{
			"untagged": nil, "similar": ownedBy(name + "x"), "shared": {"kubernetes.io/cluster/" + name: "shared"},
			"disputed": {"kubernetes.io/cluster/" + name: "owned", "elbv2.k8s.aws/cluster": "production"},
		} {
			tr.add(&ekstest.Resource{ID: kind + id, Tags: tags})
			bystanders = append(bystanders, kind+id)
		}
		tr.add(&ekstest.Resource{ID: kind + "ours", VPC: tr.vpc(), Tags: ownedBy(name)})
	}
	tr.add(
		// These outlast the first attempt to delete the stack, and the stack.
		&ekstest.Resource{ID: "eni-cni", VPC: tr.vpc(), Tags: map[string]string{"cluster.k8s.amazonaws.com/name": name}, Busy: 1},
		&ekstest.Resource{ID: "arn:targets/busy", Tags: map[string]string{"elbv2.k8s.aws/cluster": name}, Busy: 8},
	)
	tr.down(bystanders...)
	checkPolicy(t, tr.aws.Calls())
}

func strangerInVPC(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, oneNode, backend)
	tr.up()
	tr.add(&ekstest.Resource{ID: "eni-stranger", VPC: tr.vpc()})
	says(t, tr.delete(), "was not removed", "DELETE_FAILED", tr.vpc(), "has dependencies",
		"aws ec2 delete-network-interface --network-interface-id eni-stranger --region us-east-1",
		"aws cloudformation delete-stack --stack-name "+tr.entry.Name+" --region us-east-1")
	tr.remains(tr.entry.Name, "eni-stranger")

	tr.aws.With(func(s *ekstest.State) { s.Resources = nil })
	tr.down()
}

func forbiddenLeftover(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, oneNode, backend)
	tr.up()
	tr.provider.patience = 300 * time.Millisecond
	tr.add(&ekstest.Resource{ID: "vol-1", Tags: ownedBy(tr.entry.Name)}, &ekstest.Resource{ID: "sg-1", Tags: ownedBy(tr.entry.Name), Busy: math.MaxInt})
	tr.aws.With(func(s *ekstest.State) { s.Deny = []string{"ec2:DeleteVolume"} })
	says(t, tr.delete(), "the volume vol-1 was not removed", "AccessDenied", "aws ec2 delete-volume --volume-id vol-1 --region us-east-1",
		"sg-1 is in use", "aws ec2 delete-security-group --group-id sg-1 --region us-east-1")
	tr.remains("vol-1", "sg-1")
}

func deniedListing(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, oneNode, backend)
	tr.up()
	tr.aws.With(func(s *ekstest.State) { s.Deny = []string{"ec2:DescribeVolumes"} })
	says(t, tr.delete(), "not fully known", "DescribeVolumes")
	tr.remains()
}

func silentCluster(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, oneNode, backend)
	tr.up()
	tr.provider.patience = 300 * time.Millisecond
	tr.add(&ekstest.Resource{ID: "classic-1", VPC: tr.vpc(), Tags: ownedBy(tr.entry.Name)})
	tr.aws.With(func(s *ekstest.State) { s.RefuseRequests = math.MaxInt })
	tr.down()
	says(t, tr.notes, "does not answer", "removing the load balancer classic-1")
}

func otherAccount(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, oneNode, backend)
	tr.up()
	tr.aws.With(func(s *ekstest.State) { s.Account = "444455556666" })
	says(t, tr.delete(), "it is in account "+ekstest.Account, "444455556666", "aws cloudformation delete-stack")
	tr.remains(tr.entry.Name)
}

// No provisioner runs here, so the volumes stay.
func stuckVolumes(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, oneNode, backend)
	tr.up()
	tr.provider.patience = 300 * time.Millisecond
	clustertest.Apply(t, backend, clustertest.Volume("1", "ebs.csi.aws.com", "vol-untagged"), clustertest.Volume("2", "efs.csi.aws.com", "fs-1::fsap-2"))
	tr.add(&ekstest.Resource{ID: "vol-untagged", Busy: math.MaxInt}, &ekstest.Resource{ID: "vol-bystander"})
	says(t, tr.delete(), "aws efs delete-access-point --access-point-id fsap-2", "aws ec2 delete-volume --volume-id vol-untagged")

	// The cluster is gone, and only the ledger knows whose the volume is.
	tr.aws.With(func(s *ekstest.State) { s.Resources[0].Busy = 0 })
	tr.down("vol-bystander")
}

func TestDeleteLeavesAStrangersStack(t *testing.T) {
	tr := newTrial(t, "", nil)
	tr.aws.With(func(s *ekstest.State) { s.Stacks = []*ekstest.Stack{{Name: tr.entry.Name, Status: "CREATE_COMPLETE"}} })
	_, err := tr.create()
	says(t, err, "already exists")
	says(t, tr.delete(), "lacks bringup's tags")
	if slices.Contains(tr.aws.Calls(), "cloudformation:DeleteStack") {
		t.Error("it was deleted")
	}
}

func TestDeleteBeforeCreateCallsNothing(t *testing.T) {
	tr := newTrial(t, "", nil)
	tr.down()
	if calls := tr.aws.Calls(); len(calls) > 0 {
		t.Errorf("it called %q", calls)
	}
}
