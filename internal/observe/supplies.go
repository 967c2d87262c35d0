package observe

import (
	"context"
	"errors"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/bringup-dev/bringup/internal/check/order"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

var (
	webhookKinds  = []schema.GroupKind{object.ValidatingWebhooks, object.MutatingWebhooks}
	suppliedKinds = append([]schema.GroupKind{
		object.CRD, object.Namespace, object.ConfigMap, object.Secret, object.Role, object.RoleBinding, object.ClusterRole, object.ClusterRoleBinding,
	}, webhookKinds...)
)

// Present lists the objects of a cluster that one unit may supply to another.
func Present(ctx context.Context, client *kube.Client) (map[object.ID]order.Origin, error) {
	present := map[object.ID]order.Origin{}
	for _, kind := range suppliedKinds {
		objects, err := client.ListMetadata(ctx, kind)
		if err != nil {
			return nil, fmt.Errorf("listing %s objects: %w", kind.Kind, err)
		}
		for id, metadata := range objects {
			origin := order.Origin{Labels: metadata.Labels}
			for _, owner := range metadata.OwnerReferences {
				origin.Owners = append(origin.Owners, object.New(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), id.Namespace, owner.Name))
			}
			present[id] = origin
		}
	}
	return present, nil
}

// CompleteFacts reads those facts for the order proof that the timeline does not have.
func CompleteFacts(ctx context.Context, client *kube.Client, f *order.Facts) (err error) {
	if f.Present, err = Present(ctx, client); err != nil {
		return err
	}
	_, lists, err := client.Discovery().ServerGroupsAndResources()
	// An aggregated API whose pod is down has no CRD to wait for.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return err
	}
	f.Resources = map[schema.GroupKind]string{}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				f.Resources[schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind).GroupKind()] = resource.Name
			}
		}
	}
	for i, unit := range f.Units {
		if f.Units[i].Rendered, f.Units[i].Hooks, err = timeline.Rendered(client, unit.Unstructured); err != nil {
			return err
		}
	}
	if f.Grants, err = grants(ctx, client); err != nil {
		return err
	}
	f.Webhooks, err = webhooks(ctx, client)
	return err
}

func grants(ctx context.Context, client *kube.Client) ([]order.Grant, error) {
	rules := map[object.ID][]rbacv1.PolicyRule{}
	var found []order.Grant
	for _, kind := range []schema.GroupKind{object.Role, object.ClusterRole, object.RoleBinding, object.ClusterRoleBinding} {
		list, err := client.List(ctx, kind, "")
		if err != nil {
			return nil, err
		}
		for _, u := range list {
			read, err := object.Typed[struct {
				Rules    []rbacv1.PolicyRule `json:"rules"`
				Subjects []rbacv1.Subject    `json:"subjects"`
				RoleRef  rbacv1.RoleRef      `json:"roleRef"`
			}](&u)
			if err != nil {
				return nil, err
			}
			rules[object.Of(&u)] = read.Rules
			role := object.New(object.ClusterRole, "", read.RoleRef.Name)
			if read.RoleRef.Kind == object.Role.Kind {
				role = object.New(object.Role, u.GetNamespace(), read.RoleRef.Name)
			}
			if len(read.Subjects) > 0 {
				found = append(found, order.Grant{Binding: object.Of(&u), Role: role, Subjects: read.Subjects, Rules: rules[role]})
			}
		}
	}
	return found, nil
}

func webhooks(ctx context.Context, client *kube.Client) ([]order.Webhook, error) {
	var found []order.Webhook
	for _, kind := range webhookKinds {
		list, err := client.List(ctx, kind, "")
		if err != nil {
			return nil, err
		}
		for _, u := range list {
			// The two kinds share every field that matters here.
			configuration, err := object.Typed[admissionv1.ValidatingWebhookConfiguration](&u)
			if err != nil {
				return nil, err
			}
			for _, hook := range configuration.Webhooks {
				if hook.ClientConfig.Service == nil || hook.FailurePolicy != nil && *hook.FailurePolicy == admissionv1.Ignore {
					continue
				}
				servers, err := servers(ctx, client, hook.ClientConfig.Service)
				if err != nil {
					return nil, err
				}
				found = append(found, order.Webhook{ValidatingWebhook: hook, Configuration: object.Of(&u), Servers: servers})
			}
		}
	}
	return found, nil
}

func servers(ctx context.Context, client *kube.Client, ref *admissionv1.ServiceReference) ([]object.ID, error) {
	services, err := client.CoreV1().Services(ref.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + ref.Name})
	if err != nil || len(services.Items) == 0 || len(services.Items[0].Spec.Selector) == 0 {
		return nil, err
	}
	selector := labels.SelectorFromSet(services.Items[0].Spec.Selector)
	var ids []object.ID
	for _, kind := range []schema.GroupKind{object.Deployment, object.StatefulSet, object.DaemonSet} {
		workloads, listErr := client.List(ctx, kind, ref.Namespace)
		err = errors.Join(err, listErr)
		for _, u := range workloads {
			if podLabels, _, _ := unstructured.NestedStringMap(u.Object, "spec", "template", "metadata", "labels"); selector.Matches(labels.Set(podLabels)) {
				ids = append(ids, object.Of(&u))
			}
		}
	}
	return ids, err
}
