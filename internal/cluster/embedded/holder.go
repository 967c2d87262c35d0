package embedded

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"sync"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

// holdLimit gives the controllers of a busy machine time, and stays below the timeout of the webhook.
const holdLimit = 3 * time.Second

// The API server consults the holder before RBAC, which alone decides. It never does so for bringup's own requests.
const authorizers = `apiVersion: apiserver.config.k8s.io/v1
kind: AuthorizationConfiguration
authorizers:
  - type: Webhook
    name: holder
    webhook:
      connectionInfo: {type: KubeConfigFile, kubeConfigFile: %q}
      timeout: 5s
      failurePolicy: NoOpinion
      cacheUnauthorizedRequests: false
      subjectAccessReviewVersion: v1
      matchConditionSubjectAccessReviewVersion: v1
      matchConditions:
        - expression: >-
            has(request.resourceAttributes) && request.resourceAttributes.verb == "get" &&
            request.resourceAttributes.group + "/" + request.resourceAttributes.resource in
            ["apps/deployments", "apps/statefulsets", "apps/daemonsets", "batch/jobs", "apiextensions.k8s.io/customresourcedefinitions"]
  - {type: RBAC, name: rbac}
`

// holder delays the reading of a new workload or CRD until it is up. Helm looks once, just too early, and then sleeps
// for five seconds: a moment's delay here spares it those, and changes neither what it waits for nor what it may read.
type holder struct {
	client *kube.Client
	// deadlines has one for each revision of an object, so that one which never comes up is held only once.
	deadlines sync.Map
}

type revision struct {
	uid        types.UID
	generation int64
}

// startHolder serves the API server alone, until the cluster ends.
func (c *controlPlane) startHolder(client *kube.Client) error {
	authority, err := newAuthority("bringup holder")
	if err != nil {
		return err
	}
	pair, err := authority.issue("holder")
	if err != nil {
		return err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(authority.certificate)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{pair.certificate.Raw}, PrivateKey: pair.key}},
		ClientCAs:    trusted, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13, NextProtos: []string{"h2"},
	})
	if err != nil {
		return err
	}
	server := &http.Server{Handler: &holder{client: client}, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // Without it, reads are only not held.
	context.AfterFunc(c.lifetime, func() { _ = server.Close() })

	kubeconfig := c.file("holder.kubeconfig")
	err = kube.WriteKubeconfig(kubeconfig, "holder", &rest.Config{
		Host:            "https://" + listener.Addr().String(),
		TLSClientConfig: rest.TLSClientConfig{CAData: authority.certPEM, CertData: pair.certPEM, KeyData: pair.keyPEM},
	})
	if err != nil {
		return err
	}
	return os.WriteFile(c.file("authorizers.yaml"), fmt.Appendf(nil, authorizers, kubeconfig), 0o600)
}

func (h *holder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review authorizationv1.SubjectAccessReview
	if json.NewDecoder(r.Body).Decode(&review) == nil && review.Spec.ResourceAttributes != nil {
		_ = kube.Eventually(r.Context(), holdLimit, "holding a read", func(ctx context.Context) error {
			return h.pending(ctx, review.Spec.ResourceAttributes)
		})
	}
	// An empty status neither allows nor denies.
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(authorizationv1.SubjectAccessReview{TypeMeta: review.TypeMeta})
}

var errNotUp = errors.New("it is not up yet")

func (h *holder) pending(ctx context.Context, asked *authorizationv1.ResourceAttributes) error {
	if item := h.notUp(ctx, asked); item != nil && item.GetDeletionTimestamp() == nil {
		deadline, _ := h.deadlines.LoadOrStore(revision{item.GetUID(), item.GetGeneration()}, time.Now().Add(holdLimit))
		if time.Now().Before(deadline.(time.Time)) {
			return errNotUp
		}
	}
	return nil
}

// notUp returns the object that is asked for, if it is there and still on its way.
func (h *holder) notUp(ctx context.Context, asked *authorizationv1.ResourceAttributes) metav1.Object {
	if asked.Group == kube.CRDs.Group {
		crd, err := h.client.CRD(ctx, asked.Name)
		if err != nil || apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
			return nil
		}
		return crd
	}
	resource := schema.GroupVersionResource{Group: asked.Group, Version: "v1", Resource: asked.Resource}
	u, err := h.client.Dynamic.Resource(resource).Namespace(asked.Namespace).Get(ctx, asked.Name, metav1.GetOptions{})
	if err != nil {
		return nil
	}
	if resource == kube.Jobs {
		if object.String(u.Object, "status", "completionTime") != "" {
			return nil
		}
	} else if result, err := kstatus.Compute(u); err != nil || result.Status != kstatus.InProgressStatus {
		return nil
	}
	return u
}
