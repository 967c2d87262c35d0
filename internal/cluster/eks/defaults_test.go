package eks

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/eks/ekstest"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

// tagsOfVolumes reads a StorageClass as the EBS driver does.
func tagsOfVolumes(t *testing.T, backend *kube.Client, name string) map[string]string {
	t.Helper()
	class, err := backend.StorageV1().StorageClasses().Get(t.Context(), name, metav1.GetOptions{})
	must(t, err)
	tags := map[string]string{}
	for parameter, tag := range class.Parameters {
		if key, value, _ := strings.Cut(tag, "="); strings.HasPrefix(parameter, "tagSpecification") {
			tags[key] = value
		}
	}
	return tags
}

func storage(t *testing.T, backend *kube.Client) {
	clustertest.Apply(t, backend, `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: gp2}, provisioner: kubernetes.io/aws-ebs, parameters: {type: gp2}}`)
	tr := newTrial(t, oneNode, backend)
	tr.up()
	// An earlier case has left the cluster closed to new claims.
	_ = backend.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings().Delete(t.Context(), "bringup-teardown", metav1.DeleteOptions{})
	claim := clustertest.Apply(t, backend, `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: plain, namespace: default},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	says(t, claim.Object["spec"], "storageClassName:"+defaultClass)
	says(t, tr.notes, "Waiting for the add-on "+identityAddon, "Waiting for the add-on "+driverAddon)
	says(t, tr.stack().Template, `"aws:RequestTag/bringup:cluster"`, "AWS::EKS::PodIdentityAssociation", `Namespace: "kube-system"`)
	for _, class := range []string{defaultClass, "gp2"} {
		tr.add(&ekstest.Resource{ID: "vol-" + class, Tags: tagsOfVolumes(t, backend, class)})
	}
	tr.down()
}

func ownDriver(t *testing.T, backend *kube.Client) {
	tr := newTrial(t, oneNode, backend)
	tr.spec.Installs = func(names ...string) (string, bool) { return "storage", slices.Contains(names, driverAddon) }
	tr.up()
	says(t, tr.stack().Template, "AWS::EKS::PodIdentityAssociation", `Namespace: "storage"`)
	tr.aws.With(func(s *ekstest.State) {
		if slices.Contains(s.Addons, driverAddon) || !slices.Contains(s.Addons, identityAddon) {
			t.Errorf("the add-ons are %q", s.Addons)
		}
	})
}

func slowAddons(t *testing.T, backend *kube.Client) {
	create := func(states ...string) (left []string, err error) {
		tr := newTrial(t, "eks: {nodes: 1, addons: [metrics-server, vpc-cni]}", backend)
		tr.provider.patience = time.Second
		tr.aws.With(func(s *ekstest.State) { s.AddonStates = map[string][]string{"metrics-server": states} })
		_, err = tr.create()
		tr.aws.With(func(s *ekstest.State) { left = s.AddonStates["metrics-server"] })
		return left, err
	}
	if left, err := create("CREATING", "DEGRADED"); err != nil || len(left) > 0 {
		t.Errorf("it ended with %v while the add-on was still to be %q", err, left)
	}
	_, err := create("CREATE_FAILED")
	says(t, err, "add-on metrics-server", "CREATE_FAILED", "too few replicas")
	_, err = create(slices.Repeat([]string{"DEGRADED"}, 10000)...)
	says(t, err, "add-on metrics-server", "gave up after", "DEGRADED")
}

func podsForEachNode(t *testing.T, backend *kube.Client) {
	for instanceType, pods := range map[string]string{defaultInstanceType: "110", "m4.large": "20"} {
		tr := newTrial(t, "eks: {nodes: 1, instanceType: "+instanceType+"}", backend)
		tr.up()
		says(t, tr.stack().Template, `"ENABLE_PREFIX_DELEGATION": "true"`, "maxPods: "+pods+"\n", "DependsOn: [NodeAccess, Cni")
	}
}

func rightsForPods(t *testing.T, backend *kube.Client) {
	const policy = "arn:aws:iam::aws:policy/ElasticLoadBalancingFullAccess"
	if newTrial(t, oneNode, backend).up().Cloud.NodeIdentity {
		t.Error("pods are sent to a role that has nothing for them")
	}
	tr := newTrial(t, "eks: {nodes: 1, nodePolicies: ["+policy+"]}", backend)
	tr.allow("nodePolicies=" + policy)
	if !tr.up().Cloud.NodeIdentity {
		t.Error("pods are not sent to the node's role")
	}
	const internalOnly = `StringNotEquals: {"elasticloadbalancing:Scheme": internal}`
	says(t, tr.stack().Template, "ClusterRole:", "Deny", internalOnly, "NodeRole:", policy, "Deny", internalOnly, "HttpPutResponseHopLimit: 2")
}
