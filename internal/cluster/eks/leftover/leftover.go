// Package leftover finds and removes what a cluster's controllers made in AWS outside its stack.
package leftover

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/cluster/eks/query"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

// Resource is one thing in AWS.
type Resource struct {
	Kind, ID string
	// Cluster is the bringup cluster that its tags name as its owner, if any.
	Cluster string
	// Command removes it, given a --region.
	Command string

	remove func(context.Context) error
}

// Remove asks AWS to remove the resource. One that is gone already counts as removed.
func (r Resource) Remove(ctx context.Context) error {
	err := r.remove(ctx)
	if strings.Contains(query.Code(err), "NotFound") {
		return nil
	}
	return err
}

// List returns the resources of every bringup cluster in the region, in an order in which they can be removed.
// With an error, it still returns those of the kinds that it could list.
func List(ctx context.Context, client query.Client) ([]Resource, error) {
	var all []Resource
	var failures []error
	for _, list := range []func(context.Context, query.Client) ([]Resource, error){
		classicBalancers, balancers, targetGroups, instances, volumes, interfaces, securityGroups,
	} {
		found, err := list(ctx, client)
		all, failures = append(all, found...), append(failures, err)
	}
	return slices.DeleteFunc(all, func(r Resource) bool { return r.Cluster == "" }), errors.Join(failures...)
}

// VolumeTag holds the name of the cluster in which a volume was made.
const VolumeTag = "bringup:cluster"

// The tags by which Kubernetes' controllers for AWS mark what they make.
const (
	ownedPrefix   = "kubernetes.io/cluster/"
	balancerOwner = "elbv2.k8s.aws/cluster"
	cniOwner      = "cluster.k8s.amazonaws.com/name"
)

// owner is empty for what a cluster merely shares, and for what a stack or its node group removes itself.
func owner(tags map[string]string) string {
	if tags["aws:cloudformation:stack-id"] != "" || tags["aws:autoscaling:groupName"] != "" {
		return ""
	}
	// The repository's own EBS driver may also give a volume the tag of the real cluster.
	if name := tags[VolumeTag]; strings.HasPrefix(name, ledger.NamePrefix) {
		return name
	}
	names := []string{tags[balancerOwner], tags[cniOwner]}
	for key, value := range tags {
		if name, ok := strings.CutPrefix(key, ownedPrefix); ok && value == "owned" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
	if len(names) != 1 || !strings.HasPrefix(names[0], ledger.NamePrefix) {
		return ""
	}
	return names[0]
}

func call(client query.Client, api query.API, action, parameter, id string) func(context.Context) error {
	return func(ctx context.Context) error { return client.Do(ctx, api, action, query.Params{parameter: id}) }
}
