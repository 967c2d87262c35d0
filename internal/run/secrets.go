package run

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/report/redact"
)

// readSecrets tells the redactor the values of the Secrets that the cluster has now.
func (c *Cluster) readSecrets(ctx context.Context) error {
	list, err := c.Client.CoreV1().Secrets("").List(ctx, metav1.ListOptions{
		FieldSelector: "type!=helm.sh/release.v1,type!=bootstrap.kubernetes.io/token",
	})
	if err != nil {
		return fmt.Errorf("reading which values are secret: %w", err)
	}
	for _, secret := range list.Items {
		for key, value := range secret.Data {
			if key != "namespace" {
				redact.Add(string(value))
			}
		}
	}
	return nil
}

// learnSecrets tells the redactor the same, even once the run has been stopped.
func (c *Cluster) learnSecrets(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	return c.readSecrets(ctx)
}
