package scenario

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/scenario/gateway"
)

const responseLimit = 10 * time.Second

// awaitResponse repeats a GET through the Gateway until the response is as expected.
func (t *trial) awaitResponse(ctx context.Context, id object.ID, target *url.URL, expected func(*http.Response) error) error {
	port := cmp.Or(target.Port(), map[string]string{"https": "443", "http": "80"}[target.Scheme])
	return t.await(ctx, id, func(ctx context.Context, u *unstructured.Unstructured) error {
		proxy, err := t.findPort(ctx, id, port)
		if err != nil {
			return err
		}
		roots, err := t.listenerRoots(ctx, u)
		if err != nil {
			return fmt.Errorf("has no certificate: %w", err)
		}
		ctx, cancel := context.WithTimeout(ctx, responseLimit)
		defer cancel()
		address, err := proxy.Forward(ctx, t.Client)
		if err != nil {
			return err
		}
		if err := fetch(ctx, address, target, roots, expected); err != nil {
			return fmt.Errorf("was asked for %s: %w", target.Redacted(), err)
		}
		return nil
	})
}

// fetch sends one request to a local address, whatever host the URL names.
func fetch(ctx context.Context, address string, target *url.URL, roots *x509.CertPool, expected func(*http.Response) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return err
	}
	transport := &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	return errors.Join(expected(response), response.Body.Close())
}

func (t *trial) findPort(ctx context.Context, id object.ID, number string) (gateway.Port, error) {
	ports, err := gateway.Ports(ctx, t.Client)
	for _, p := range ports {
		if p.Gateway == id.Namespace+"/"+id.Name && strconv.Itoa(int(p.Number)) == number {
			return p, nil
		}
	}
	return gateway.Port{}, cmp.Or(err, fmt.Errorf("has no Service with the port %s", number))
}

// listenerRoots trusts the public CAs, and the CA of each listener's certificate.
func (t *trial) listenerRoots(ctx context.Context, u *unstructured.Unstructured) (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, noVerdict{err}
	}
	for _, listener := range object.Maps(u.Object, "spec", "listeners") {
		for _, ref := range object.Maps(listener, "tls", "certificateRefs") {
			namespace := cmp.Or(object.String(ref, "namespace"), u.GetNamespace())
			// A missing Secret matters only if its listener is the one asked, and then the handshake fails.
			if secret, err := t.get(ctx, object.New(object.Secret, namespace, object.String(ref, "name"))); err == nil {
				roots.AppendCertsFromPEM(contents(secret)["ca.crt"])
			} else if unreachable(err) {
				return nil, err
			}
		}
	}
	return roots, nil
}
