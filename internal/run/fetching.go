package run

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/bringup-dev/bringup/internal/admission"
	"github.com/bringup-dev/bringup/internal/kube"
	"github.com/bringup-dev/bringup/internal/redirect"
	"github.com/bringup-dev/bringup/internal/relay"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/serve"
)

// serveFlux gives Flux the working tree and its way out, before it starts.
func (s *Session) serveFlux(ctx context.Context) (err error) {
	if s.packed, err = serve.Pack(s.Input.Repository.Trees); err != nil {
		return err
	}
	if s.redirector, err = redirect.New(s.proxy, s.Client); err != nil {
		return err
	}
	s.redirector.Route(s.Input.Repository, s.packed)
	s.redirector.Publish()
	// A local provider has led a port to the proxy itself.
	if s.proxy.Address() == "" {
		address, err := relay.InPod(ctx, s.lifetime, s.Client, s.proxy.Accept)
		if err != nil {
			return err
		}
		s.proxy.SetAddress(address)
	}
	if !s.capabilities.Workloads {
		return nil
	}
	if s.Input.Settings.OwnCNI() {
		s.fixed = append(s.fixed, report.StandIn{
			What: "source-controller reached the API server and its sources through bringup",
			Why:  "that it finds them with no Service and no cluster DNS is not proved; the other controllers reached the API server themselves",
		})
	}
	name, data, err := admission.ProxySecret(s.proxy)
	if err != nil {
		return err
	}
	namespace, apply := s.Input.Repository.Bootstrap.Namespace, metav1.ApplyOptions{FieldManager: kube.FieldManager + "-proxy"}
	if _, err := s.Client.CoreV1().Namespaces().Apply(ctx, corev1.Namespace(namespace), apply); err != nil {
		return err
	}
	_, err = s.Client.CoreV1().Secrets(namespace).Apply(ctx, corev1.Secret(name, namespace).WithData(data), apply)
	return err
}
