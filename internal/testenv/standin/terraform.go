package standin

import (
	"cmp"
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"
	applymeta "k8s.io/client-go/applyconfigurations/meta/v1"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

// applyTerraform does what tofu-controller would leave behind, and touches no cloud: the output Secret, then Ready.
func (r *Runner) applyTerraform(ctx context.Context, terraform *unstructured.Unstructured) {
	if _, applied := r.applied.Load(terraform.GetUID()); applied && marked(terraform) {
		return
	}
	id := object.Of(terraform)
	what := id.String() + " was marked Ready without being applied"
	if target := object.Map(terraform.Object, "spec", "writeOutputsToSecret"); target != nil && terraform.GetDeletionTimestamp() == nil {
		name := object.String(target, "name")
		secret := corev1.Secret(name, id.Namespace).WithStringData(r.outputs(id, object.Strings(target, "outputs"))).
			// The owner tells the order proof which unit supplies the Secret.
			WithOwnerReferences(applymeta.OwnerReference().
				WithAPIVersion(terraform.GetAPIVersion()).WithKind(id.Kind).WithName(id.Name).WithUID(terraform.GetUID()))
		if _, err := r.client.CoreV1().Secrets(id.Namespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: kube.FieldManager, Force: true}); err != nil {
			return
		}
		what += ", and Secret " + name + " holds stand-in outputs"
	}
	r.applied.Store(terraform.GetUID(), true)
	r.note(what, "a test must not touch a real cloud")
	r.markReady(ctx, terraform)
}

// outputs gives the declared values, or else placeholders. A listed output may be "name" or "name:key".
func (r *Runner) outputs(id object.ID, listed []string) map[string]string {
	declared := map[string]string{}
	for _, standIn := range r.Settings.Terraform {
		if standIn.Name == id.Name && (standIn.Namespace == "" || standIn.Namespace == id.Namespace) {
			declared = standIn.Outputs
		}
	}
	if len(listed) == 0 {
		return declared
	}
	data := map[string]string{}
	for _, output := range listed {
		name, key, renamed := strings.Cut(output, ":")
		if !renamed {
			key = name
		}
		value, ok := declared[name]
		if !ok {
			value = cmp.Or(r.Repository.RunPlaceholder, "stand-in")
		}
		data[key] = value
	}
	return data
}
