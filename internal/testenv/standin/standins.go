// Package standin supplies, while a cluster lives, the parts of the outside world that it lacks.
package standin

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/serve"
)

// Options say what to stand in for.
type Options struct {
	Repository   *repo.Repository
	Settings     config.StandIns
	Plan         *Plan
	Trees        []serve.Tree
	Capabilities cluster.Capabilities
	// Timeline is nil before Flux has started.
	Timeline *timeline.Timeline
	// MakeFolder is that of the cluster.
	MakeFolder func(ctx context.Context, path string) error
	// Earlier is what was done for earlier revisions, and still holds.
	Earlier []report.StandIn
}

// Runner runs the stand-ins. A write that fails is tried again a second later.
type Runner struct {
	Options
	client *kube.Client

	mu      sync.Mutex
	used    map[string]report.StandIn
	pending []*supply
	// applied holds the Terraform objects that have this revision's outputs.
	applied sync.Map
}

// Start supplies what can be supplied now, and goes on until the context ends.
func Start(ctx context.Context, client *kube.Client, options Options) *Runner {
	r := &Runner{Options: options, client: client, used: map[string]report.StandIn{}}
	for _, earlier := range options.Earlier {
		r.note(earlier.What, earlier.Why)
	}
	r.pending = supplies(options)
	for _, s := range r.pending {
		r.deliver(ctx, s)
	}
	client.Follow(ctx, kube.Follower{Resource: kube.Namespaces, Reconcile: func(u *unstructured.Unstructured) { r.supplyTo(ctx, u.GetName()) }})
	if !options.Capabilities.LoadBalancers && options.Settings.LoadBalancer.Address != noAddress {
		client.Follow(ctx, kube.Follower{Resource: kube.Services, Reconcile: func(u *unstructured.Unstructured) { r.assignAddress(ctx, u) }})
	}
	r.followStatuses(ctx)
	for _, task := range r.Plan.tasks {
		task(r, ctx)
	}
	if options.Capabilities.Workloads {
		r.noteLifted(ctx)
	}
	if r.Timeline != nil {
		go r.followRemoteUnits(ctx)
	}
	return r
}

func (r *Runner) note(what, why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.used[what] = report.StandIn{What: what, Why: why}
}

// Used lists what was done beyond what the settings declare.
func (r *Runner) Used() []report.StandIn {
	r.mu.Lock()
	defer r.mu.Unlock()
	var used []report.StandIn
	for _, what := range slices.Sorted(maps.Keys(r.used)) {
		used = append(used, r.used[what])
	}
	return used
}
