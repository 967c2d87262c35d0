package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/kustomize"
)

func (r *Rollout) apiConfigMap() object.ID {
	return object.New(object.ConfigMap, r.Input.Repository.Bootstrap.Namespace, kustomize.APIConfigMap)
}

// locateAPI finds the address at which pods reach the API server with no Service. It is needed without kube-proxy,
// and wherever the repository names that of its real cluster, which a test cluster must not dial.
func (r *Rollout) locateAPI(ctx context.Context) error {
	if !r.capabilities.Workloads || !r.Input.Settings.NoKubeProxy() && r.Input.Repository.Find(r.apiConfigMap()) == nil {
		return nil
	}
	r.fixed = append(r.fixed, report.StandIn{
		What: r.apiConfigMap().String() + " holds the address of the test cluster's API server",
		Why:  "Flux on the host network reads it; a real cluster needs its own before Flux starts",
	})
	return kube.Eventually(ctx, time.Minute, "finding the API server's address", func(ctx context.Context) error {
		slice, err := r.Client.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if len(slice.Endpoints) == 0 || len(slice.Ports) == 0 || slice.Ports[0].Port == nil {
			return errors.New("the Service default/kubernetes has no endpoint")
		}
		r.api = map[string]string{
			"KUBERNETES_SERVICE_HOST": slice.Endpoints[0].Addresses[0], "KUBERNETES_SERVICE_PORT": strconv.Itoa(int(*slice.Ports[0].Port)),
		}
		return nil
	})
}

// beforeFlux is what the cluster gets ahead of Flux's pods. Admission fills the ConfigMap.
func (r *Rollout) beforeFlux() []*repo.Object {
	before := r.Input.Repository.Bootstrap.Before
	if r.api == nil {
		return before
	}
	id := r.apiConfigMap()
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(object.ConfigMap.WithVersion("v1"))
	u.SetNamespace(id.Namespace)
	u.SetName(id.Name)
	for _, o := range before {
		if o.ID == id {
			return before
		}
	}
	return append([]*repo.Object{{Unstructured: u, ID: id}}, before...)
}

// followNodes records when each node is first Ready, for as long as the cluster lives.
func (c *Cluster) followNodes() {
	var mu sync.Mutex
	readyAt := map[string]time.Time{}
	c.Client.Follow(c.lifetime, kube.Follower{Resource: kube.Nodes, Reconcile: func(node *unstructured.Unstructured) {
		mu.Lock()
		defer mu.Unlock()
		if readyAt[node.GetName()].IsZero() && timeline.Condition(node, "Ready").Status == metav1.ConditionTrue {
			readyAt[node.GetName()] = time.Now()
		}
	}})
	c.nodesReadyAt = func() map[string]time.Time {
		mu.Lock()
		defer mu.Unlock()
		return maps.Clone(readyAt)
	}
}

// awaitKubelet waits for a sign of life. The Node itself may look Ready throughout a short stop.
func (c *Cluster) awaitKubelet(ctx context.Context, node string, start func() error) error {
	version := func(ctx context.Context) (string, error) {
		lease, err := c.Client.CoordinationV1().Leases("kube-node-lease").Get(ctx, node, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		return lease.ResourceVersion, nil
	}
	last, err := version(ctx)
	if err := errors.Join(err, start()); err != nil {
		return err
	}
	return kube.Eventually(ctx, 3*time.Minute, "waiting for node "+node, func(ctx context.Context) error {
		now, err := version(ctx)
		if err == nil && now == last {
			return fmt.Errorf("the kubelet of %s has not started", node)
		}
		return err
	})
}
