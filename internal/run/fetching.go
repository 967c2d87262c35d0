package run

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
	"github.com/bringup-dev/bringup/internal/testenv/redirect"
	"github.com/bringup-dev/bringup/internal/testenv/relay"
	"github.com/bringup-dev/bringup/internal/testenv/serve"
)

// serveFlux gives Flux the working tree and its way out, before it starts.
func (r *Rollout) serveFlux(ctx context.Context) (err error) {
	r.packed, err = serve.Pack(r.Input.Repository.Trees)
	if err != nil {
		return err
	}
	r.redirector, err = redirect.New(r.proxy, r.Client)
	if err != nil {
		return err
	}
	r.redirector.Route(r.Input.Repository, r.packed)
	r.redirector.Publish()
	// A local provider has led a port to the proxy itself.
	if r.proxy.Address() == "" {
		address, err := relay.InPod(ctx, r.lifetime, r.Client, r.proxy.Accept)
		if err != nil {
			return err
		}
		r.proxy.SetAddress(address)
	}
	if !r.capabilities.Workloads {
		return nil
	}
	if r.Input.Settings.OwnCNI() {
		r.fixed = append(r.fixed, report.StandIn{
			What: "source-controller reached the API server and its sources through bringup",
			Why:  "that it finds them with no Service and no cluster DNS is not proved; the other controllers reached the API server themselves",
		})
	}
	name, data, err := admission.ProxySecret(r.proxy)
	if err != nil {
		return err
	}
	namespace := r.Input.Repository.Bootstrap.Namespace
	apply := metav1.ApplyOptions{FieldManager: kube.FieldManager + "-proxy"}
	if _, err := r.Client.CoreV1().Namespaces().Apply(ctx, corev1.Namespace(namespace), apply); err != nil {
		return err
	}
	_, err = r.Client.CoreV1().Secrets(namespace).Apply(ctx, corev1.Secret(name, namespace).WithData(data), apply)
	return err
}
