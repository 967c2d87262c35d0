package standin

import (
	"cmp"
	"context"
	"net"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
)

const noAddress = "none"

// assignAddress does what a cloud's load balancer controller would. The cluster IP really reaches the Service.
func (r *Runner) assignAddress(ctx context.Context, service *unstructured.Unstructured) {
	if object.String(service.Object, "spec", "type") != "LoadBalancer" ||
		len(object.Maps(service.Object, "status", "loadBalancer", "ingress")) > 0 {
		return
	}
	address := cmp.Or(r.Settings.LoadBalancer.Address, object.String(service.Object, "spec", "clusterIP"))
	ingress := map[string]any{"hostname": address}
	if net.ParseIP(address) != nil {
		ingress = map[string]any{"ip": address, "ipMode": "Proxy"}
	}
	id := object.Of(service)
	r.note(id.String()+" was given an address", "this cluster has no load balancer")
	_ = r.client.Merge(ctx, id, map[string]any{"status": map[string]any{"loadBalancer": map[string]any{"ingress": []any{ingress}}}}, "status")
}
