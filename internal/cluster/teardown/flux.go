package teardown

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

// The operator comes first, since it would start the controllers again.
var fluxSelectors = []string{"app.kubernetes.io/name=flux-operator", "app.kubernetes.io/part-of=flux"}

// stopFlux scales Flux to zero. Deleting its objects instead would prune the controllers that do the removing.
func stopFlux(ctx context.Context, client *kube.Client) (running []string, err error) {
	var failures []error
	for _, selector := range fluxSelectors {
		deployments, err := client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return nil, err
		}
		for _, deployment := range deployments.Items {
			id := object.New(object.Deployment, deployment.Namespace, deployment.Name)
			wanted := *deployment.Spec.Replicas > 0
			if wanted {
				failures = append(failures, client.Merge(ctx, id, map[string]any{"spec": map[string]any{"replicas": 0}}, "scale"))
			}
			pods, err := client.CoreV1().Pods(id.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)})
			if err != nil {
				return nil, err
			}
			if wanted || len(pods.Items) > 0 {
				running = append(running, id.String())
			}
		}
	}
	return running, errors.Join(failures...)
}
