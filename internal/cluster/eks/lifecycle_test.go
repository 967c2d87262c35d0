package eks

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/eks/ekstest"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

// The cases share one API server, which the first of them empties.
func TestLifecycle(t *testing.T) {
	backend := clustertest.Embedded(t)
	for _, c := range []struct {
		name string
		run  func(*testing.T, *kube.Client)
	}{
		{"from nothing to nothing", fromNothingToNothing},
		{"throttled", throttled},
		{"slow IAM", slowRoles},
		{"an expired token", expiredToken},
		{"a web identity", webIdentity},
		{"an existing VPC", existingVPC},
		{"nodes that never come", missingNodes},
		{"leftovers", leftovers},
		{"a stranger in the VPC", strangerInVPC},
		{"a leftover that may not be removed", forbiddenLeftover},
		{"a listing that is denied", deniedListing},
		{"a cluster that does not answer", silentCluster},
		{"another account", otherAccount},
		{"a kill", killed},
		{"a stack that deleted itself", deletedItself},
		{"no CNI", withoutCNI},
		{"storage", storage},
		{"the repository's own EBS driver", ownDriver},
		{"add-ons that take their time", slowAddons},
		{"pods for each node", podsForEachNode},
		{"rights for pods", rightsForPods},
		{"volumes that are not given back", stuckVolumes},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(t, backend) })
	}
}

func fromNothingToNothing(t *testing.T, backend *kube.Client) {
	t.Setenv("BRINGUP_OWNER", "renovate[bot]")
	tr := newTrial(t, "eks: {nodes: 1, spot: true, instanceType: m7g.large, lifetime: 2h}", backend)
	tr.provider.patience = time.Minute
	made, name := tr.up(), tr.entry.Name
	says(t, tr.notes, "account "+ekstest.Account, "region us-east-1", name, "EKS 1.36 with 1 × m7g.large (spot)", "a new VPC",
		"Expiry (AWS::Scheduler::Schedule) CREATE_COMPLETE", "Cluster (AWS::EKS::Cluster) CREATE_COMPLETE")
	want := map[string]string{
		"CLUSTER_NAME": name, "CLUSTER_ENDPOINT": made.Config.Host, "AWS_REGION": ekstest.Region,
		"AWS_ACCOUNT_ID": ekstest.Account, "VPC_ID": tr.vpc(), "OIDC_ISSUER": ekstest.Issuer,
	}
	if !maps.Equal(made.Variables, want) {
		t.Errorf("variables are %v, want %v", made.Variables, want)
	}
	want = map[string]string{
		nameTag: name, ownerTag: "renovate_bot_", envTag: "staging", expiresTag: tr.entry.CreatedAt.Add(2 * time.Hour).Format(time.RFC3339),
	}
	if !maps.Equal(tr.stack().Tags, want) {
		t.Errorf("tags are %v, want %v", tr.stack().Tags, want)
	}
	says(t, tr.stack().Template, "/1.36/amazon-linux-2023/arm64/", "use1-az1", "use1-az2", "BootstrapSelfManagedAddons: true", "m7g.large", "MarketType: spot")
	kubeconfig, err := os.ReadFile(tr.entry.Kubeconfig())
	must(t, err)
	says(t, string(kubeconfig), made.Config.Host, "get-token", name)

	clustertest.Apply(t, backend,
		`{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`,
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: flux, namespace: default, labels: {app.kubernetes.io/part-of: flux}},
  spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`)
	tr.down()
	says(t, tr.aws.Calls(), "deployments/flux/scale", "DELETE /api/v1/namespaces/default/services/web", "cloudformation:DeleteStack")
	tr.down()
	checkPolicy(t, tr.aws.Calls())
}

// checkPolicy checks that the documented policy allows every call.
func checkPolicy(t *testing.T, calls []string) {
	t.Helper()
	text, err := os.ReadFile("../../../docs/eks-policy.json")
	must(t, err)
	var policy struct{ Statement []struct{ Action []string } }
	must(t, json.Unmarshal(text, &policy))
	allowed := []string{"sts:GetCallerIdentity"} // It needs no permission.
	for _, statement := range policy.Statement {
		allowed = append(allowed, statement.Action...)
	}
	for _, call := range calls {
		allows := func(pattern string) bool { matched, _ := path.Match(pattern, call); return matched }
		if !strings.HasPrefix(call, "kubernetes:") && !slices.ContainsFunc(allowed, allows) {
			t.Errorf("docs/eks-policy.json does not allow %s", call)
		}
	}
}

func throttled(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, oneNode, backend)
	tr.aws.With(func(s *ekstest.State) { s.Throttle, s.LoseAnswer = true, true })
	tr.up()
	tr.remains(tr.entry.Name)
	says(t, tr.stack().Template, "use1-az2", "use1-az4")
	tr.add(&ekstest.Resource{ID: "classic-1", VPC: tr.vpc(), Tags: ownedBy(tr.entry.Name)})
	tr.down()
}

func slowRoles(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, oneNode, backend)
	tr.aws.With(func(s *ekstest.State) {
		s.FailCreate, s.RefuseRequests = []ekstest.Failure{{Resource: "Nodes", Reason: "Invalid IAM Instance Profile ARN"}}, 9
	})
	tr.up()
	says(t, tr.notes, "Invalid IAM Instance Profile", "IAM was slow", "Nodes (AWS::AutoScaling::AutoScalingGroup) CREATE_COMPLETE")
	tr.remains(tr.entry.Name)
	tr.down()
}

func expiredToken(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, oneNode, backend)
	client, err := kube.New(tr.up().Config)
	must(t, err)
	// A token's time has whole seconds.
	next := time.Now().Truncate(time.Second).Add(time.Second)
	time.Sleep(time.Until(next))
	tr.aws.With(func(s *ekstest.State) { s.TokensSince = next })
	sent := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "late"}}
	_, err = client.CoreV1().ConfigMaps("default").Create(t.Context(), sent, metav1.CreateOptions{})
	must(t, err)

	tr.aws.With(func(s *ekstest.State) { s.TokensSince = next.Add(time.Hour) })
	_, err = client.CoreV1().ConfigMaps("default").Get(t.Context(), "late", metav1.GetOptions{})
	says(t, err, "credentials")
}

func webIdentity(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, oneNode, backend)
	token := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(token, []byte(ekstest.WebIdentity), 0o600))
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", token)
	t.Setenv("AWS_ROLE_ARN", "arn:aws:iam::"+ekstest.Account+":role/ci")
	tr.up()
	tr.down()
	says(t, tr.aws.Calls(), "sts:AssumeRoleWithWebIdentity", "cloudformation:CreateStack")
}

func existingVPC(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, "eks: {nodes: 1, subnets: [subnet-0a, subnet-0a2, subnet-0b]}", backend)
	tr.allow("subnets=subnet-0a", "subnets=subnet-0a2", "subnets=subnet-0b")
	tr.add(&ekstest.Resource{ID: "sg-theirs", VPC: ekstest.ExistingVPC}, &ekstest.Resource{ID: "sg-ours", VPC: ekstest.ExistingVPC, Tags: ownedBy(tr.entry.Name)})
	made := tr.up()
	says(t, made.Variables["VPC_ID"], ekstest.ExistingVPC)
	says(t, made.Cloud.Ranges, "[172.20.0.0/16]")
	if len(made.Inside)+len(made.Granted) > 0 {
		t.Errorf("pods may reach %v and %q", made.Inside, made.Granted)
	}
	says(t, tr.stack().Template, `ServiceIpv4Cidr: "10.100.0.0/16"`, `["subnet-0a","subnet-0a2","subnet-0b"]`)
	if template := tr.stack().Template; strings.Contains(template, "AWS::EC2::VPC") || strings.Contains(template, "AWS::EC2::Subnet") {
		t.Errorf("the stack holds a network, and would delete it:\n%s", template)
	}
	tr.down("sg-theirs")
	checkPolicy(t, tr.aws.Calls())
}

func missingNodes(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, "eks: {nodes: 3}", backend)
	tr.provider.patience = 300 * time.Millisecond
	_, err := tr.create()
	says(t, err, "of 3, 1 registered and 1 Ready", "aws autoscaling describe-scaling-activities")
	tr.down()
}

func withoutCNI(t *testing.T, backend *kube.Client) {
	setReady := func(status string) {
		patch := `{"status": {"conditions": [{"type": "Ready", "status": "` + status + `"}]}}`
		_, err := backend.CoreV1().Nodes().PatchStatus(context.Background(), "simulated", []byte(patch))
		must(t, err)
	}
	setReady("False")
	defer setReady("True")
	early := newTrial(t, "cni: none\n"+oneNode, backend)
	early.provider.patience = 300 * time.Millisecond
	_, err := early.create()
	says(t, err, "waiting for the add-on "+identityAddon)
	const idle = `selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {nodeSelector: {a: b}, containers: [{name: a, image: a}]}}`
	clustertest.Apply(t, backend,
		`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: eks-pod-identity-agent, namespace: kube-system}, spec: {`+idle+`}}`,
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: ebs-csi-controller, namespace: kube-system}, spec: {replicas: 0, `+idle+`}}`)
	for settings, addons := range map[string][]string{
		"cni: none\n": {"coredns", identityAddon, "kube-proxy", driverAddon}, "cni: none\nkubeProxy: false\n": {"coredns", identityAddon, driverAddon},
	} {
		tr := newTrial(t, settings+oneNode, backend)
		tr.aws.With(func(s *ekstest.State) { s.Deny = []string{"eks:DescribeAddon"} })
		tr.up()
		says(t, tr.stack().Template, "BootstrapSelfManagedAddons: false")
		tr.aws.With(func(s *ekstest.State) {
			if !slices.Equal(s.Addons, addons) {
				t.Errorf("%q gets the add-ons %q, want %q", settings, s.Addons, addons)
			}
		})
		checkPolicy(t, tr.aws.Calls())
	}
	tr := newTrial(t, oneNode, backend)
	tr.provider.patience = 300 * time.Millisecond
	_, err = tr.create()
	says(t, err, "1 registered and 0 Ready")
}

func TestFailedCreateNamesTheFirstFailure(t *testing.T) {
	tr := newTrial(t, "", nil)
	tr.aws.With(func(s *ekstest.State) {
		s.FailCreate = []ekstest.Failure{{Resource: "Cluster", Reason: "too many clusters"}}
	})
	_, err := tr.create()
	if want := "making the stack " + tr.entry.Name + ": Cluster (AWS::EKS::Cluster) CREATE_FAILED: too many clusters"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	tr.down()
}

func TestSlowIAMIsNotRetriedForever(t *testing.T) {
	tr := newTrial(t, "", nil)
	tr.aws.With(func(s *ekstest.State) {
		s.FailCreate = slices.Repeat([]ekstest.Failure{{Resource: "Expiry", Reason: "must allow AWS EventBridge Scheduler to assume the role"}}, stackAttempts)
	})
	_, err := tr.create()
	says(t, err, "Expiry", "to assume the role")
	tr.down()
}

func TestDeniedCreateLeavesNothingToDelete(t *testing.T) {
	tr := newTrial(t, "", nil)
	tr.aws.With(func(s *ekstest.State) { s.Deny = []string{"cloudformation:CreateStack", "ec2:DescribeVolumes"} })
	_, err := tr.create()
	says(t, err, "AccessDenied")
	tr.down()
}

func TestInterruptedCreate(t *testing.T) {
	tr := newTrial(t, "", nil)
	tr.aws.With(func(s *ekstest.State) { s.Hold = true })
	ctx, interrupt := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := tr.provider.Create(ctx, tr.entry, tr.spec)
		ended <- err
	}()
	clustertest.Await(t, "the stack", func() bool { return len(tr.aws.Remaining()) > 0 })
	interrupt()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want the interruption", err)
	}
	tr.aws.With(func(s *ekstest.State) { s.Hold = false })
	tr.down()
}
