//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/eks/ekstest"
	"github.com/bringup-dev/bringup/internal/fixturetest"
)

func onCloud(t *testing.T, provider string) []string {
	t.Helper()
	return []string{"test", fixturetest.Path(t, "fixtures/cluster-facts"), "--env", "staging", "--provider", provider, reachTheLab(t)}
}

func wantFactsArrived(t *testing.T, run *fixturetest.Run, count int) {
	t.Helper()
	if scenarios := run.Report.Scenarios; len(scenarios) != count || scenarios[1].Status != "passed" || scenarios[count-1].Status != "passed" || !run.Unit("Kustomization/flux-system/app").Ready {
		t.Errorf("the facts did not reach Flux:\n%s", run.Output())
	}
}

// production has what a repository for EKS usually asks of AWS.
const production = `
apiVersion: v1
kind: Service
metadata: {name: web, namespace: default, annotations: {service.beta.kubernetes.io/aws-load-balancer-scheme: internet-facing}}
spec: {type: LoadBalancer, ports: [{port: 80}]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: dns, namespace: default, annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::444455556666:role/dns"}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: ebs.csi.aws.com
---
apiVersion: v1
kind: Secret
metadata: {name: password, namespace: default}
stringData: {password: "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"}
sops: {mac: "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"}
`

const madeSafe = `Feature: A cluster in a cloud
  Scenario: Nothing is public, lost or aimed at the real roles
    Then the Service "default/web" satisfies "metadata.annotations['service.beta.kubernetes.io/aws-load-balancer-scheme'] == 'internal'"
    And the Service "default/web" satisfies "spec.loadBalancerSourceRanges == ['10.0.0.0/16']"
    And the ServiceAccount "default/dns" satisfies "!has(metadata.annotations)"
    And the StorageClass "fast" satisfies "self.parameters.tagSpecification_bringup.startsWith('bringup:cluster=bringup-')"
`

func TestEKSWithKindAsTheCluster(t *testing.T) {
	t.Run("1.36", func(t *testing.T) {
		long(t)
		onKindAsEKS(t, "1.36", "mutatingadmissionpolicies")
	})
	t.Run("1.35", func(t *testing.T) { onKindAsEKS(t, "1.35", "mutatingwebhookconfigurations") })
}

// bringup sees this cluster only through the fake's endpoint, and is given no address at which the cluster could reach it.
func onKindAsEKS(t *testing.T, version, admission string) {
	t.Helper()
	const policy = "arn:aws:iam::" + ekstest.Account + ":policy/dns"
	dir := fixturetest.Copy(t, "fixtures/cluster-facts")
	fixturetest.Write(t, dir, "app/production.yaml", production)
	fixturetest.Write(t, dir, "features/safe.feature", madeSafe)
	fixturetest.Edit(t, dir, "bringup.yaml", "nodes: 1", "nodes: 1\n  nodePolicies: ["+policy+"]")
	fixturetest.Edit(t, dir, "clusters/staging/app.yaml", "prune: true", "prune: true\n  decryption: {provider: sops}")
	aws := ekstest.Start(t)
	backend := plainKind(t)
	aws.Serve(t, backend.Config)

	run := fixturetest.Bringup(t, "test", dir, "--env", "staging", "--provider", "eks", "--kubernetes-version", version, "--allow-eks", "nodePolicies="+policy, reachTheLab(t)).
		WantCode(0).WantOutput("AWS account "+ekstest.Account, "EKS "+version, "Stopping Flux", "DELETE_COMPLETE")
	wantFactsArrived(t, run, 3)
	clustertest.Says(t, aws.Calls(), "cloudformation:CreateStack", admission, "deployments/source-controller/scale", "services/web", "cloudformation:DeleteStack")
	secret, err := backend.CoreV1().Secrets("default").Get(t.Context(), "password", metav1.GetOptions{})
	clustertest.Must(t, err)
	if password := string(secret.Data["password"]); !strings.HasPrefix(password, "bringup-placeholder-") || strings.Contains(run.Output(), password) {
		t.Errorf("the password %q can be guessed, or is in the log", password)
	}
	if left := aws.Remaining(); len(left) > 0 {
		t.Errorf("the account still holds %q", left)
	}
}

func TestEKSCleansUpWhenTheStackNeverComes(t *testing.T) {
	aws := ekstest.Start(t)
	wantEmpty := func() {
		t.Helper()
		if left := aws.Remaining(); len(left) > 0 {
			t.Fatalf("the account still holds %q", left)
		}
	}
	held := func(user *fixturetest.User) *fixturetest.Run {
		aws.With(func(s *ekstest.State) { s.Hold = true })
		return user.Start(onCloud(t, "eks")...).Await("CREATE_IN_PROGRESS")
	}

	aws.With(func(s *ekstest.State) { s.FailCreate = []ekstest.Failure{{Resource: "Vpc", Reason: "too many VPCs"}} })
	failed := fixturetest.Bringup(t, onCloud(t, "eks")...).WantCode(3)
	clustertest.Says(t, failed.Report.Error, "Vpc (AWS::EC2::VPC) CREATE_FAILED: too many VPCs")
	wantEmpty()

	user := fixturetest.NewUser(t)
	interrupted := held(user)
	clustertest.Must(t, interrupted.Process.Signal(syscall.SIGINT))
	interrupted.Await("Deleting the stack")
	aws.With((*ekstest.State).Settle)
	interrupted.Wait().WantCode(3)
	user.WantNothingLeft()
	wantEmpty()

	killed := held(user)
	clustertest.Must(t, killed.Process.Kill())
	killed.Wait()
	aws.With(func(s *ekstest.State) {
		s.Settle()
		s.Resources = []*ekstest.Resource{{ID: "eni-stranger", VPC: s.Stacks[len(s.Stacks)-1].VPC()}}
	})
	user.Run("sweep").WantCode(3).WantOutput("aws ec2 delete-network-interface --network-interface-id eni-stranger", "aws cloudformation delete-stack")
	aws.With(func(s *ekstest.State) { s.Resources = nil })
	user.Run("sweep").WantCode(0)
	user.WantNothingLeft()
	wantEmpty()
}

func TestTofuWithAModuleThatMakesAKindCluster(t *testing.T) {
	long(t)
	clustertest.Needs(t, "tofu")
	clustertest.Needs(t, "kind")
	t.Setenv("BRINGUP_TOFU_STATE", "local")
	t.Setenv("RUNNER_ENVIRONMENT", "")
	t.Setenv("TF_VAR_mirror", os.Getenv("BRINGUP_MIRROR"))
	run := fixturetest.Bringup(t, onCloud(t, "tofu")...).WantCode(0).WantOutput("Stopping Flux", "terraform_data.cluster: delete done")
	wantFactsArrived(t, run, 2)

	texts := []string{run.Output()}
	reports, _ := filepath.Glob(filepath.Join(run.ReportDir, "*.*"))
	for _, name := range reports {
		data, err := os.ReadFile(name)
		clustertest.Must(t, err)
		texts = append(texts, string(data))
	}
	if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "vpc-of-") }) {
		t.Error("a sensitive output is in the log or in a report")
	}
	clusters, err := exec.CommandContext(t.Context(), "kind", "get", "clusters").Output()
	clustertest.Must(t, err)
	for name := range strings.FieldsSeq(string(clusters)) {
		if strings.Contains(run.Output(), name) {
			t.Errorf("the cluster %s is still there", name)
		}
	}
}
