// Package gateway reaches a Gateway's proxy through the API server, so that it needs no DNS and no load balancer.
package gateway

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/utils/ptr"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

const (
	envoyName      = "gateway.envoyproxy.io/owning-gateway-name"
	envoyNamespace = "gateway.envoyproxy.io/owning-gateway-namespace"
	standardName   = "gateway.networking.k8s.io/gateway-name"
)

// Port is a TCP port of the Service in front of a Gateway's proxy.
type Port struct {
	// Gateway has the form namespace/name.
	Gateway string
	Number  int32

	namespace, service, name string
}

// Ports lists those of all Gateways, in order. It knows their Services by Envoy Gateway's labels or by the standard one.
func Ports(ctx context.Context, client *kube.Client) ([]Port, error) {
	var ports []Port
	for _, selector := range []string{envoyName, standardName + ",!" + envoyName} {
		services, err := client.CoreV1().Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return nil, err
		}
		for _, s := range services.Items {
			gateway := cmp.Or(s.Labels[envoyNamespace], s.Namespace) + "/" + cmp.Or(s.Labels[envoyName], s.Labels[standardName])
			for _, p := range s.Spec.Ports {
				if p.Protocol != corev1.ProtocolUDP {
					ports = append(ports, Port{Gateway: gateway, Number: p.Port, namespace: s.Namespace, service: s.Name, name: p.Name})
				}
			}
		}
	}
	slices.SortStableFunc(ports, func(a, b Port) int { return cmp.Or(cmp.Compare(a.Gateway, b.Gateway), cmp.Compare(a.Number, b.Number)) })
	return ports, nil
}

// Forward opens a loopback address that leads to a Ready pod behind the port, until the context ends.
// Its errors read on from the Gateway's name.
func (p Port) Forward(ctx context.Context, client *kube.Client) (address string, err error) {
	list, err := client.DiscoveryV1().EndpointSlices(p.namespace).List(ctx, metav1.ListOptions{LabelSelector: "kubernetes.io/service-name=" + p.service})
	if err != nil {
		return "", err
	}
	for _, slice := range list.Items {
		for _, port := range slice.Ports {
			for _, e := range slice.Endpoints {
				if ptr.Deref(port.Name, "") != p.name || port.Port == nil || e.TargetRef == nil || !ptr.Deref(e.Conditions.Ready, true) {
					continue
				}
				if address, err = forward(ctx, client, p.namespace, e.TargetRef.Name, *port.Port); err != nil {
					err = fmt.Errorf("cannot be reached by port-forward to the pod %s: %w", e.TargetRef.Name, err)
				}
				return address, err
			}
		}
	}
	return "", fmt.Errorf("has no Ready pod behind its Service %s/%s", p.namespace, p.service)
}

func forward(ctx context.Context, client *kube.Client, namespace, pod string, port int32) (address string, err error) {
	transport, upgrader, err := spdy.RoundTripperFor(client.Config)
	if err != nil {
		return "", err
	}
	target := client.CoreV1().RESTClient().Post().Namespace(namespace).Resource("pods").Name(pod).SubResource("portforward").URL()
	dialer := spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, target)
	ready, ended := make(chan struct{}), make(chan error, 1)
	forwarder, err := portforward.NewOnAddresses(dialer, []string{"127.0.0.1"}, []string{fmt.Sprint("0:", port)}, ctx.Done(), ready, io.Discard, io.Discard)
	if err != nil {
		return "", err
	}
	go func() { ended <- forwarder.ForwardPorts() }()
	select {
	case err := <-ended:
		return "", cmp.Or(err, ctx.Err())
	case <-ctx.Done():
		return "", ctx.Err()
	case <-ready:
	}
	ports, err := forwarder.GetPorts()
	if err != nil {
		return "", err
	}
	return fmt.Sprint("127.0.0.1:", ports[0].Local), nil
}
