package teardown

import (
	"context"
	"errors"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

const policyName = "bringup-teardown"

// forbidNewResources keeps StatefulSets, gateway controllers and operators from replacing what gets removed.
func forbidNewResources(ctx context.Context, client *kube.Client) ([]string, error) {
	named, admission := metav1.ObjectMeta{Name: policyName}, client.AdmissionregistrationV1()
	_, policyErr := admission.ValidatingAdmissionPolicies().Create(ctx, &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: named,
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{
				creating("", "services", "persistentvolumeclaims"), creating(ingress.Group, "ingresses"),
				creating(gateway.Group, "gateways"), creating(nodeClaim.Group, "nodeclaims"),
			}},
			Validations: []admissionv1.Validation{{
				Expression: `request.kind.kind == "Service" && object.spec.type != "LoadBalancer"`,
				Message:    "the cluster is being removed",
			}},
		},
	}, metav1.CreateOptions{})
	_, bindingErr := admission.ValidatingAdmissionPolicyBindings().Create(ctx, &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: named,
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: policyName, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		},
	}, metav1.CreateOptions{})
	for _, err := range []error{policyErr, bindingErr} {
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return nil, err
		}
	}
	// Nothing answers bringup's own webhook once the run has ended, and it would keep controllers from dropping their finalizers.
	err := admission.MutatingWebhookConfigurations().Delete(ctx, kube.WebhookName, metav1.DeleteOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	_, err = client.CoreV1().Services(metav1.NamespaceDefault).Create(ctx, &corev1.Service{
		ObjectMeta: named,
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}},
	}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil && strings.Contains(err.Error(), "ValidatingAdmissionPolicy '"+policyName+"'") {
		return nil, nil
	}
	return nil, errors.Join(errors.New("the policy against new load balancers and volumes is not in effect"), err)
}

func creating(group string, resources ...string) admissionv1.NamedRuleWithOperations {
	return admissionv1.NamedRuleWithOperations{RuleWithOperations: admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: resources},
	}}
}
