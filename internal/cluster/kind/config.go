package kind

import (
	"fmt"
	"math/rand/v2"
	"strings"

	seam "github.com/bringup-dev/bringup/internal/cluster"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/testenv/tuning"
)

const kubeletPatch = "kind: KubeletConfiguration\nfailCgroupV1: false\n"

func clusterConfig(entry *ledger.Entry, node nodeImage, daemon daemon, tuned tuning.Set) *v1alpha4.Cluster {
	cluster := &v1alpha4.Cluster{
		KubeadmConfigPatches:         []string{kubeletPatch + strings.Join(tuned.Kubelet(), "\n")},
		KubeadmConfigPatchesJSON6902: kubeadmPatches(tuned),
		Nodes: []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole, Image: node.image, Labels: map[string]string{
			seam.ExpiresLabel: fmt.Sprint(entry.ExpiresAt.Unix()),
		}}},
	}
	if node.minor < seam.StablePolicyMinor {
		cluster.FeatureGates = map[string]bool{"MutatingAdmissionPolicy": true}
		cluster.RuntimeConfig = map[string]string{"admissionregistration.k8s.io/v1beta1": "true"}
	}
	if daemon.remote != "" {
		// kind would look for a free port on this machine, which says nothing about that one.
		cluster.Networking.APIServerAddress = "0.0.0.0"
		cluster.Networking.APIServerPort = 20000 + rand.Int32N(12000)
	}
	return cluster
}

// kubeadmPatches are in both of kubeadm's versions, and kind skips the one that it does not write.
// Flags are a mapping in v1beta3, and a list in v1beta4.
func kubeadmPatches(tuned tuning.Set) []v1alpha4.PatchJSON6902 {
	if len(tuned) == 0 {
		return nil
	}
	older := []string{"- {op: add, path: /etcd, value: {local: {extraArgs: {}}}}"}
	newer := append([]string{
		"- {op: add, path: /etcd, value: {local: {extraArgs: []}}}",
		"- {op: add, path: /scheduler, value: {extraArgs: []}}",
	}, tuned.Kubeadm("ClusterConfiguration")...)
	for _, part := range []struct{ program, path string }{
		{tuning.Etcd, "/etcd/local"}, {tuning.APIServer, "/apiServer"}, {tuning.ControllerManager, "/controllerManager"}, {tuning.Scheduler, "/scheduler"},
	} {
		for _, flag := range tuned.Flags(part.program) {
			name, value, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
			older = append(older, fmt.Sprintf("- {op: add, path: %s/extraArgs/%s, value: %q}", part.path, name, value))
			newer = append(newer, fmt.Sprintf("- {op: add, path: %s/extraArgs/-, value: {name: %s, value: %q}}", part.path, name, value))
		}
		var env []string
		for _, variable := range tuned.Env(part.program) {
			name, value, _ := strings.Cut(variable, "=")
			env = append(env, fmt.Sprintf("{name: %s, value: %q}", name, value))
		}
		newer = append(newer, fmt.Sprintf("- {op: add, path: %s/extraEnvs, value: [%s]}", part.path, strings.Join(env, ", ")))
	}
	patch := func(version, kind string, lines []string) v1alpha4.PatchJSON6902 {
		return v1alpha4.PatchJSON6902{Group: "kubeadm.k8s.io", Version: version, Kind: kind, Patch: strings.Join(lines, "\n")}
	}
	patches := []v1alpha4.PatchJSON6902{patch("v1beta3", "ClusterConfiguration", older), patch("v1beta4", "ClusterConfiguration", newer)}
	if lines := tuned.Kubeadm("InitConfiguration"); len(lines) > 0 {
		patches = append(patches, patch("v1beta4", "InitConfiguration", lines))
	}
	return patches
}
