// Package teardown makes a cluster give back what it took from its cloud, while its controllers still run.
package teardown

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

// Patience is how long a cloud may take to remove one sort of resource.
const Patience = 5 * time.Minute

const (
	requestTimeout = 20 * time.Second
	pollInterval   = 500 * time.Millisecond
)

// A pass asks once for the removal of something, and names what is still there.
type pass func(context.Context, *kube.Client) (remaining []string, err error)

// ErrUnreachable means that nothing was removed, and that what is left is unknown.
var ErrUnreachable = errors.New("the cluster does not answer, so its load balancers and volumes were not removed")

// Run stops Flux, then removes load balancers, volumes and autoscaled nodes. Its error lists all that is left,
// and the volumes among that are also returned. It destroys data: call it only for a cluster that the run has made.
func Run(ctx context.Context, config *rest.Config, patience time.Duration) ([]Volume, error) {
	config = rest.CopyConfig(config)
	config.Timeout = requestTimeout
	client, err := kube.New(config)
	if err == nil {
		err = repeat(ctx, client, min(patience, requestTimeout), answers)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	progress := cluster.ProgressOf(ctx)
	progress.Note("Stopping Flux, then removing load balancers and volumes")
	// Each of these two makes up for the other, and neither leaves anything in the cloud.
	for _, prepare := range []pass{stopFlux, forbidNewResources} {
		if err := repeat(ctx, client, min(patience, time.Minute), prepare); err != nil {
			progress.Note("Going on, although %v", err)
		}
	}
	var failures []error
	// Nodes go last, since the controllers of the others may run on them.
	for _, remove := range []pass{removeLoadBalancers, removeVolumes, removeAutoscaledNodes} {
		failures = append(failures, repeat(ctx, client, patience, remove))
	}
	left, err := provisionedVolumes(ctx, client)
	return left, errors.Join(append(failures, err)...)
}

func answers(ctx context.Context, client *kube.Client) ([]string, error) {
	_, err := client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	return nil, err
}

func repeat(ctx context.Context, client *kube.Client, patience time.Duration, step pass) error {
	deadline := time.Now().Add(patience)
	for {
		remaining, err := step(ctx, client)
		if err == nil && len(remaining) == 0 {
			return nil
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			if len(remaining) == 0 {
				return err
			}
			return errors.Join(fmt.Errorf("these were still there after %s:\n  %s", patience, strings.Join(remaining, "\n  ")), err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
}

// listIfServed takes a kind that the cluster does not know for one with no objects.
func listIfServed(ctx context.Context, client *kube.Client, kind schema.GroupKind) ([]unstructured.Unstructured, error) {
	if _, err := client.Mapper.RESTMapping(kind); meta.IsNoMatchError(err) {
		return nil, nil
	}
	return client.List(ctx, kind, "")
}
