package seal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
)

// SealedLabel is given to a node of a cloud's cluster once it has its rules.
const SealedLabel = "bringup.dev/sealed"

// Cloud is the nodes of a cluster that bringup reaches only through its API server.
type Cloud struct {
	client           *kube.Client
	inside, services []netip.Prefix
	// own holds the workloads that the cluster came with.
	own              map[object.ID]bool
	pods, nodes, api *kube.Cache
	changed          chan struct{}

	// The rest is written by Plan alone.
	guards     map[string]string
	surveys    map[string]string
	surveyedAt time.Time
	apiHosts   []netip.Addr
}

// OnCloud starts the guards, and waits for them. It follows the cluster until lifetime ends. Inside lists networks that hold only this cluster.
func OnCloud(ctx, lifetime context.Context, client *kube.Client, inside []netip.Prefix) (*Cloud, error) {
	c := &Cloud{client: client, inside: inside, own: map[object.ID]bool{}, changed: make(chan struct{}, 1), surveys: map[string]string{}}
	if err := checkCilium(ctx, client); err != nil {
		return nil, err
	}
	if err := c.learnWhatCameFirst(ctx); err != nil {
		return nil, err
	}
	if err := startGuards(ctx, client); err != nil {
		return nil, err
	}
	notify := func(*unstructured.Unstructured) {
		select {
		case c.changed <- struct{}{}:
		default:
		}
	}
	c.pods = client.Follow(lifetime, kube.Follower{Resource: kube.Pods, Reconcile: notify, Deleted: notify})
	c.nodes = client.Follow(lifetime, kube.Follower{Resource: kube.Nodes})
	c.api = client.Follow(lifetime, kube.Follower{
		Resource: discoveryv1.SchemeGroupVersion.WithResource("endpointslices"), Fields: "metadata.namespace=default,metadata.name=kubernetes",
	})
	return c, kube.Eventually(ctx, 10*time.Minute, "waiting for DaemonSet/"+Namespace+"/"+guardName+" ("+guardImage+")", c.guarded)
}

func (c *Cloud) learnWhatCameFirst(ctx context.Context) error {
	for _, resource := range []schema.GroupVersionResource{kube.Deployments, kube.DaemonSets, kube.StatefulSets, kube.Pods} {
		list, err := c.client.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, item := range list.Items {
			c.own[workloadOf(&item)] = true
		}
	}
	ranges, err := c.client.NetworkingV1().ServiceCIDRs().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, item := range ranges.Items {
		c.services = append(c.services, prefixes(item.Spec.CIDRs)...)
	}
	return nil
}

func prefixes(texts []string) []netip.Prefix {
	var list []netip.Prefix
	for _, text := range texts {
		if prefix, err := netip.ParsePrefix(text); err == nil {
			list = append(list, prefix.Masked())
		}
	}
	return list
}

// guarded fails until every node's guard takes commands.
func (c *Cloud) guarded(ctx context.Context) error {
	set, err := c.client.AppsV1().DaemonSets(Namespace).Get(ctx, guardName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if !c.pods.Synced() || !c.nodes.Synced() || !c.api.Synced() {
		return errors.New("the cluster has not been read")
	}
	plan, err := c.Plan(ctx)
	if errors.Is(err, ErrBypassed) {
		return nil // Apply fails on it, without a wait.
	}
	if wanted := int(set.Status.DesiredNumberScheduled); err == nil && len(plan) < max(1, wanted) {
		err = fmt.Errorf("it runs on %d of %d nodes", len(plan), wanted)
	}
	if err != nil {
		time.Sleep(time.Second)
	}
	return err
}

// Plan gives rules to each node whose guard runs.
func (c *Cloud) Plan(ctx context.Context) (map[string]Rules, error) {
	nodes, inside := c.nodeNetworks()
	var ownPods []netip.Addr
	var ownUIDs []string
	c.guards = map[string]string{}
	for _, pod := range c.pods.Objects() {
		id := workloadOf(pod)
		switch {
		case ended(pod):
		case id == object.New(object.DaemonSet, Namespace, guardName) && object.String(pod.Object, "status", "phase") == "Running":
			c.guards[object.String(pod.Object, "spec", "nodeName")] = pod.GetName()
		case onHostNetwork(pod) && c.own[id]:
			ownUIDs = append(ownUIDs, cmp.Or(pod.GetAnnotations()[corev1.MirrorPodAnnotationKey], string(pod.GetUID())))
		case !onHostNetwork(pod):
			for _, address := range addressesOf(pod) {
				if c.own[id] {
					ownPods = append(ownPods, address)
				}
				if !slices.ContainsFunc(inside, func(network netip.Prefix) bool { return network.Contains(address) }) {
					inside = append(inside, single(address))
				}
			}
		}
	}
	slices.SortFunc(inside, netip.Prefix.Compare)
	failure := c.survey(ctx)
	plan := map[string]Rules{}
	for node, survey := range c.surveys {
		rules, err := surveyed(survey, ownUIDs)
		if err != nil {
			failure = errors.Join(failure, fmt.Errorf("node %s: %w", node, err))
			continue
		}
		rules.Nodes, rules.Inside, rules.Unrouted, rules.OwnPods = nodes, inside, c.services, ownPods
		c.openAPI(&rules)
		plan[node] = rules
	}
	return plan, failure
}

func (c *Cloud) nodeNetworks() (nodes []netip.Addr, inside []netip.Prefix) {
	inside = slices.Clone(c.inside)
	for _, node := range c.nodes.Objects() {
		ranges, _, _ := unstructured.NestedStringSlice(node.Object, "spec", "podCIDRs")
		inside = append(inside, prefixes(ranges)...)
		for _, entry := range object.Maps(node.Object, "status", "addresses") {
			if address, err := netip.ParseAddr(object.String(entry, "address")); err == nil {
				nodes = append(nodes, address)
			}
		}
	}
	return nodes, inside
}

// survey looks at each new node, and from time to time at all of them again.
func (c *Cloud) survey(ctx context.Context) error {
	maps.DeleteFunc(c.surveys, func(node, _ string) bool { return c.guards[node] == "" })
	again := time.Since(c.surveyedAt) >= readEvery
	if again {
		c.surveyedAt = time.Now()
		found, _ := c.Resolve(ctx, c.apiURL().Hostname()) // It keeps the addresses that it has had.
		c.apiHosts = union(c.apiHosts, found)
	}
	due := slices.DeleteFunc(slices.Collect(maps.Keys(c.guards)), func(node string) bool { return !again && c.surveys[node] != "" })
	var mu sync.Mutex
	var group sync.WaitGroup
	var failure error
	for _, node := range due {
		group.Go(func() {
			survey, err := c.Shell(ctx, node, surveyScript)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failure = errors.Join(failure, fmt.Errorf("node %s: %w", node, err))
				return
			}
			c.surveys[node] = survey
		})
	}
	group.Wait()
	return failure
}

func (c *Cloud) apiURL() *url.URL { return c.client.CoreV1().RESTClient().Get().URL() }

// openAPI opens the API server, both behind its Service and under the name by which bringup knows it.
func (c *Cloud) openAPI(rules *Rules) {
	for _, slice := range c.api.Objects() {
		for _, endpoint := range object.Maps(slice.Object, "endpoints") {
			addresses, _, _ := unstructured.NestedStringSlice(endpoint, "addresses")
			for _, text := range addresses {
				if address, err := netip.ParseAddr(text); err == nil {
					rules.Inside = append(slices.Clip(rules.Inside), single(address))
				}
			}
		}
	}
	api := c.apiURL()
	rules.Names = append(rules.Names, api.Hostname())
	for _, address := range c.apiHosts {
		if open, err := parse(net.JoinHostPort(address.String(), cmp.Or(api.Port(), "443"))); err == nil {
			rules.Open = append(rules.Open, open)
		}
	}
}

// Load also labels the node, which lets pods onto it.
func (c *Cloud) Load(ctx context.Context, node, text string) error {
	if _, err := inGuard(ctx, c.client, c.guards[node], text, "nft", "--file", "-"); err != nil {
		return err
	}
	if known := c.nodes.Get("", node); known != nil && known.GetLabels()[SealedLabel] == "true" {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"}}}`, SealedLabel)
	_, err := c.client.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// Shell runs a script in a node's guard.
func (c *Cloud) Shell(ctx context.Context, node, script string) (string, error) {
	return inGuard(ctx, c.client, c.guards[node], "", "sh", "-c", script)
}

// Resolve asks this machine's resolver, since a guard has no program for it.
func (c *Cloud) Resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	for i := range found {
		found[i] = found[i].Unmap()
	}
	return found, err
}

// Changed receives when a pod may have come or gone.
func (c *Cloud) Changed() <-chan struct{} { return c.changed }

// StandIn names what the seal leaves open because the cluster needs it.
func (c *Cloud) StandIn() report.StandIn {
	names := []string{"the nodes' services", "DNS lookups"}
	for _, id := range slices.SortedFunc(maps.Keys(c.own), object.Compare) {
		names = append(names, id.String())
	}
	return report.StandIn{What: "not sealed: " + report.Some(names, 30), Why: "the cluster came with these, and needs its cloud"}
}
