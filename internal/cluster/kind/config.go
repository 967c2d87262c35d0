package kind

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/ledger"
)

const restartPeriod = "2s"

// A changed Secret reaches a pod's volume only at a sync, which is usually a minute away.
const kubeletPatch = `kind: KubeletConfiguration
failCgroupV1: false
serializeImagePulls: false
registryPullQPS: 0
syncFrequency: 5s
crashLoopBackOff:
  maxContainerRestartPeriod: ` + restartPeriod

// A cluster that is thrown away needs no fsync, elections or slow RSA keys, and can spend memory to save time. It keeps its fair
// queues, since cert-manager throttles itself without them. etcd's gRPC is much faster on a port that it does not share with HTTP.
// kind writes kubeadm's v1beta4 from Kubernetes 1.36 on, where flags are a list, and skips the patch for the other version.
var kubeadmPatches = []v1alpha4.PatchJSON6902{
	{Group: "kubeadm.k8s.io", Version: "v1beta3", Kind: "ClusterConfiguration", Patch: `
- {op: add, path: /etcd, value: {local: {extraArgs: {unsafe-no-fsync: "true"}}}}
- {op: add, path: /controllerManager/extraArgs/leader-elect, value: "false"}
- {op: add, path: /controllerManager/extraArgs/kube-api-qps, value: "200"}
- {op: add, path: /controllerManager/extraArgs/kube-api-burst, value: "300"}`},
	{Group: "kubeadm.k8s.io", Version: "v1beta4", Kind: "ClusterConfiguration", Patch: `
- {op: add, path: /etcd, value: {local: {extraArgs: [{name: unsafe-no-fsync, value: "true"}], extraEnvs: [{name: GOGC, value: "300"}]}}}
- {op: add, path: /encryptionAlgorithm, value: ECDSA-P256}
- {op: add, path: /etcd/local/extraArgs/-, value: {name: listen-client-http-urls, value: "https://127.0.0.1:2382"}}
- {op: add, path: /etcd/local/extraArgs/-, value: {name: backend-batch-interval, value: 1s}}
- {op: add, path: /apiServer/extraEnvs, value: [{name: GOGC, value: "300"}]}
- {op: add, path: /scheduler, value: {extraArgs: [{name: leader-elect, value: "false"}]}}
- {op: add, path: /controllerManager/extraArgs/-, value: {name: leader-elect, value: "false"}}
- {op: add, path: /controllerManager/extraArgs/-, value: {name: kube-api-qps, value: "200"}}
- {op: add, path: /controllerManager/extraArgs/-, value: {name: kube-api-burst, value: "300"}}`},
	// That phase restarts the kubelet, only so that it can renew its certificate in a year.
	{Group: "kubeadm.k8s.io", Version: "v1beta4", Kind: "InitConfiguration", Patch: `
- {op: add, path: /skipPhases/-, value: kubelet-finalize}`},
}

// Compressing CRDs costs more than sending them.
var uncompressed = v1alpha4.PatchJSON6902{Group: "kubeadm.k8s.io", Version: "v1beta4", Kind: "ClusterConfiguration", Patch: `
- {op: add, path: /apiServer/extraArgs/-, value: {name: feature-gates, value: APIResponseCompression=false}}`}

func clusterConfig(entry *ledger.Entry, node nodeImage, daemon daemon) *v1alpha4.Cluster {
	cluster := &v1alpha4.Cluster{
		KubeadmConfigPatches:         []string{kubeletPatch},
		KubeadmConfigPatchesJSON6902: kubeadmPatches,
		Nodes: []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole, Image: node.image, Labels: map[string]string{
			cluster.ExpiresLabel: fmt.Sprint(entry.ExpiresAt.Unix()),
		}}},
	}
	if node.minor < stablePolicyMinor {
		cluster.FeatureGates = map[string]bool{"MutatingAdmissionPolicy": true, "KubeletCrashLoopBackOffMax": true}
		cluster.RuntimeConfig = map[string]string{"admissionregistration.k8s.io/v1beta1": "true"}
	}
	// A later release may have dropped that gate, and would then refuse to start.
	if node.minor == stablePolicyMinor {
		cluster.KubeadmConfigPatchesJSON6902 = slices.Concat(kubeadmPatches, []v1alpha4.PatchJSON6902{uncompressed})
	}
	if daemon.remote != "" {
		// kind would look for a free port on this machine, which says nothing about that one.
		cluster.Networking.APIServerAddress = "0.0.0.0"
		cluster.Networking.APIServerPort = 20000 + rand.Int32N(12000)
	}
	return cluster
}
