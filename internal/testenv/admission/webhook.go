package admission

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

// maxReview has room for an object and its old version, each as large as the API server takes.
const maxReview = 8 << 20

// Webhook serves the policies to a cluster that has no MutatingAdmissionPolicy, as those before Kubernetes 1.36.
type Webhook struct {
	// Expose serves a handler by TLS where the API server can reach it. It is called once, and only if the webhook is needed.
	Expose func(http.Handler) (address string, authority []byte)

	address   string
	authority []byte
	// evaluators has those of earlier revisions too, since the API server takes a while to stop asking for them.
	evaluators sync.Map
}

type webhookKey struct{}

// WithWebhook lets Install fall back on a webhook.
func WithWebhook(ctx context.Context, webhook *Webhook) context.Context {
	return context.WithValue(ctx, webhookKey{}, webhook)
}

// installWebhook gives each policy a webhook of its own, so that the API server still does the matching.
func installWebhook(ctx context.Context, client *kube.Client, policies []Policy) error {
	w, _ := ctx.Value(webhookKey{}).(*Webhook)
	if w == nil {
		return errors.New("the cluster serves no MutatingAdmissionPolicy: use Kubernetes 1.36 or later")
	}
	if w.address == "" {
		w.address, w.authority = w.Expose(w)
	}
	var webhooks []any
	for i, policy := range policies {
		compiled, err := compile(policy)
		if err != nil {
			return err
		}
		// Pods can reach the address too, and a policy may hold stand-in Secrets.
		path := "/" + rand.Text()
		w.evaluators.Store(path, compiled)
		webhook := policy.selection("rules")
		webhook["name"] = fmt.Sprintf("%d.%s.bringup.dev", i, policy.name)
		webhook["clientConfig"] = map[string]any{"url": "https://" + w.address + path, "caBundle": base64.StdEncoding.EncodeToString(w.authority)}
		webhook["matchConditions"] = policy.matchConditions()
		webhook["failurePolicy"], webhook["sideEffects"] = "Fail", "None"
		webhook["admissionReviewVersions"], webhook["timeoutSeconds"] = []any{"v1"}, int64(30)
		webhooks = append(webhooks, webhook)
	}
	_, err := client.Apply(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": policyGroup + "/v1", "kind": "MutatingWebhookConfiguration", "metadata": map[string]any{"name": kube.WebhookName}, "webhooks": webhooks,
	}})
	return err
}

func (w *Webhook) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	stored, _ := w.evaluators.Load(r.URL.Path)
	policy, known := stored.(evaluator)
	if !known {
		http.NotFound(out, r)
		return
	}
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(http.MaxBytesReader(out, r.Body, maxReview)).Decode(&review); err != nil || review.Request == nil {
		http.Error(out, "this is no AdmissionReview", http.StatusBadRequest)
		return
	}
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID}
	before, after, err := policy.mutate(r.Context(), review.Request)
	if err == nil {
		response.Patch, err = difference(before.Object, after.Object)
	}
	if err != nil {
		response.Result = &metav1.Status{Message: err.Error()}
	} else {
		response.Allowed, response.PatchType = true, new(admissionv1.PatchTypeJSONPatch)
	}
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}) // The API server reports a broken answer.
}

// difference is a JSON patch that replaces each top-level field that has changed.
func difference(before, after map[string]any) ([]byte, error) {
	patches := []map[string]any{}
	for field, value := range after {
		if !reflect.DeepEqual(before[field], value) {
			patches = append(patches, map[string]any{"op": "add", "path": "/" + pointerKey(field), "value": value})
		}
	}
	for field := range before {
		if _, kept := after[field]; !kept {
			patches = append(patches, map[string]any{"op": "remove", "path": "/" + pointerKey(field)})
		}
	}
	return json.Marshal(patches)
}
