package seal

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

// ErrBypassed is for a cloud's node whose CNI sends packets past nftables. Such a node's interfaces cannot be stacked as kind's are.
var ErrBypassed = errors.New("its CNI sends packets past the seal")

// calicoDevice exists only in Calico's eBPF mode.
const calicoDevice = "bpfin.cali"

// checkCilium refuses a Cilium that came with the cluster and routes with eBPF. One that Flux installs is changed at admission.
func checkCilium(ctx context.Context, client *kube.Client) error {
	list, err := client.CoreV1().ConfigMaps("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=cilium-config"})
	if err != nil {
		return err
	}
	for _, config := range list.Items {
		if routesWithBPF(config.Data) {
			return fmt.Errorf("%w: install the test cluster's Cilium (in %s) with bpf.hostLegacyRouting=true", ErrBypassed, config.Namespace)
		}
	}
	return nil
}

// routesWithBPF follows Cilium, which does so unless it is told not to, or kube-proxy or masquerading needs iptables.
func routesWithBPF(config map[string]string) bool {
	masquerades := config["enable-ipv4-masquerade"] != "false" && config["enable-bpf-masquerade"] != "true"
	return config["enable-host-legacy-routing"] != "true" && config["kube-proxy-replacement"] != "false" && !masquerades
}
