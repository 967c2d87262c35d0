package standin

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

const authoritySecret = "bringup-ca"

var outsideIssuers = []string{"acme", "vault", "venafi"}

// issuers has cert-manager sign with a CA of the run wherever an issuer would ask someone outside.
func (p *Plan) issuers() {
	issuers := slices.DeleteFunc(p.ofKind(reference.Issuer, reference.ClusterIssuer), func(o *repo.Object) bool {
		return !slices.ContainsFunc(outsideIssuers, func(key string) bool { return object.Map(o.Object, "spec", key) != nil })
	})
	if len(issuers) == 0 || !p.capabilities.Workloads {
		return
	}
	p.Policies = append(p.Policies, admission.New("issuers", reference.Issuer.Group, "issuers clusterissuers",
		"has(object.spec) && "+admission.Literal(outsideIssuers)+".exists(key, key in object.spec)",
		admission.Set("/spec", admission.Literal(map[string]any{"ca": map[string]any{"secretName": authoritySecret}}))))
	for _, o := range issuers {
		p.note(o.ID.String()+" signs with a CA of the run", "a test cluster cannot reach an outside authority, or prove that it owns a domain")
		if o.ID.Is(reference.Issuer) {
			p.Objects = append(p.Objects, authorityIn(o.ID.Namespace))
		}
	}
	p.tasks = append(p.tasks, (*Runner).supplyClusterAuthority)
}

// supplyClusterAuthority puts the CA where cert-manager looks for the Secret of a ClusterIssuer.
func (r *Runner) supplyClusterAuthority(ctx context.Context) {
	supplied := map[string]bool{}
	r.client.Follow(ctx, kube.Follower{Resource: kube.Deployments, Reconcile: func(u *unstructured.Unstructured) {
		for _, container := range object.Maps(u.Object, "spec", "template", "spec", "containers") {
			for _, arg := range object.Strings(container, "args") {
				namespace, found := strings.CutPrefix(arg, "--cluster-resource-namespace=")
				if strings.HasPrefix(namespace, "$(") {
					namespace = u.GetNamespace()
				}
				if found && !supplied[namespace] {
					_, err := r.client.ApplyWith(ctx, authorityIn(namespace), metav1.ApplyOptions{FieldManager: kube.FieldManager})
					supplied[namespace] = err == nil
				}
			}
		}
	}})
}

func authorityIn(namespace string) *unstructured.Unstructured {
	certificate, key := authority()
	return manifest(object.New(object.Secret, namespace, authoritySecret), map[string]any{
		"type": string(corev1.SecretTypeTLS), "data": map[string]any{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key},
	})
}

// authority gives a certificate and its key in base64. It lives as long as the process, so an upgrade keeps it.
var authority = sync.OnceValues(func() (string, string) {
	// None of these fails on a key of this curve.
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	made, _ := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "bringup stand-in"}, key)
	certificate, _ := certutil.EncodeCertificates(made)
	private, _ := keyutil.MarshalPrivateKeyToPEM(key)
	return base64.StdEncoding.EncodeToString(certificate), base64.StdEncoding.EncodeToString(private)
})
