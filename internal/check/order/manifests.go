package order

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
)

// The kinds that the proof reads.
var (
	WebhookKinds = []schema.GroupKind{object.ValidatingWebhooks, object.MutatingWebhooks}
	RightsKinds  = []schema.GroupKind{object.Role, object.ClusterRole, object.RoleBinding, object.ClusterRoleBinding}
	ServerKinds  = []schema.GroupKind{object.Service, object.Deployment, object.StatefulSet, object.DaemonSet}
	// SuppliedKinds are those that one unit may supply to another.
	SuppliedKinds = slices.Concat([]schema.GroupKind{object.CRD, object.Namespace, object.ConfigMap, object.Secret}, RightsKinds, WebhookKinds)
)

// Manifests are objects by their ID, from a repository or a cluster. One that does not fit its kind counts as empty.
type Manifests map[object.ID]*unstructured.Unstructured

func (m Manifests) of(kinds ...schema.GroupKind) []object.ID {
	var ids []object.ID
	for id := range m {
		if id.Is(kinds...) {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, object.Compare)
	return ids
}

func typed[T any](u *unstructured.Unstructured) *T {
	if u != nil {
		if read, err := object.Typed[T](u); err == nil {
			return read
		}
	}
	return new(T)
}

// Grants lists the bindings, each with the rules of its role.
func (m Manifests) Grants() []Grant {
	var found []Grant
	for _, id := range m.of(object.RoleBinding, object.ClusterRoleBinding) {
		binding := typed[rbacv1.RoleBinding](m[id])
		role := object.New(object.ClusterRole, "", binding.RoleRef.Name)
		if binding.RoleRef.Kind == object.Role.Kind {
			role = object.New(object.Role, id.Namespace, role.Name)
		}
		rules := typed[rbacv1.Role](m[role]).Rules
		// No manifest holds the roles of Kubernetes itself.
		if all := []string{"*"}; m[role] == nil && slices.Contains([]string{"cluster-admin", "admin", "edit"}, role.Name) {
			rules = []rbacv1.PolicyRule{{Verbs: all, APIGroups: all, Resources: all}}
		}
		if len(binding.Subjects) > 0 {
			found = append(found, Grant{Binding: id, Role: role, Subjects: binding.Subjects, Rules: rules})
		}
	}
	return found
}

// Webhooks lists those that refuse what they match while their pods do not answer.
func (m Manifests) Webhooks() []Webhook {
	var found []Webhook
	workloads := m.of(ServerKinds[1:]...)
	for _, id := range m.of(WebhookKinds...) {
		// The two kinds share every field that matters here.
		for _, hook := range typed[admissionv1.ValidatingWebhookConfiguration](m[id]).Webhooks {
			service := hook.ClientConfig.Service
			if service == nil || hook.FailurePolicy != nil && *hook.FailurePolicy == admissionv1.Ignore {
				continue
			}
			var selector map[string]any
			if u := m[object.New(object.Service, service.Namespace, service.Name)]; u != nil {
				selector = object.Map(u.Object, "spec", "selector")
			}
			servers := slices.DeleteFunc(slices.Clone(workloads), func(workload object.ID) bool {
				pod, _ := reference.PodOf(m[workload])
				return workload.Namespace != service.Namespace || len(selector) == 0 || len(reference.Unmet(selector, object.Map(pod.Metadata, "labels"))) > 0
			})
			found = append(found, Webhook{ValidatingWebhook: hook, Configuration: id, Servers: servers})
		}
	}
	return found
}
