// Package embedded runs the real control plane and the real Flux as local processes, and simulates the node.
package embedded

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/tuning"
)

// Provider makes embedded clusters. They end with the process that made them.
type Provider struct {
	// CallWebhooks is for tests that serve a mutating webhook themselves.
	CallWebhooks bool

	running sync.Map // name → *host
}

// Preflight gets the programs on first use.
func (*Provider) Preflight(ctx context.Context, spec cluster.Spec) (cluster.Capabilities, error) {
	if spec.Settings.OwnCNI() {
		return cluster.Capabilities{}, spec.Settings.Refuse("cni", "the embedded provider runs no container, so it cannot show that a CNI works: use --provider kind")
	}
	chosen, err := choose(ctx, spec, true)
	if err != nil || chosen.flux != nil {
		return cluster.Capabilities{}, err
	}
	return cluster.Capabilities{Manifests: os.DirFS(chosen.manifests)}, nil
}

// Create starts the control plane and the simulated node.
func (p *Provider) Create(ctx context.Context, entry *ledger.Entry, spec cluster.Spec) (*cluster.Cluster, error) {
	chosen, err := choose(ctx, spec, false)
	if err != nil {
		return nil, err
	}
	if chosen.flux == nil {
		go chosen.build.Warm(append([]string{"controlplane"}, slices.Sorted(maps.Values(fluxPrograms))...)...)
	}
	tuned := tuning.Choose(tuning.Embedded, tuning.Facts{
		Untuned: spec.Settings.Untuned, Minor: chosen.minor, Patched: chosen.flux == nil, RoomInMemory: fits(sharedMemory, spec.BuildRoom),
	})
	var builds string
	if tuned.Has(tuning.BuildsInMemory) {
		if builds, err = makeBuildFolder(entry, sharedMemory, spec.BuildRoom); err != nil {
			return nil, err
		}
	}
	host, err := newHost(entry.Dir, chosen)
	if err != nil {
		return nil, err
	}
	host.tuned, host.services = tuned, spec.Services()
	host.callWebhooks = p.CallWebhooks
	p.running.Store(entry.Name, host)
	plane, err := startControlPlane(ctx, host)
	if err != nil {
		return nil, err
	}
	if err := plane.writeKubeconfig(entry.Kubeconfig(), entry.Name, "bringup", adminGroup); err != nil {
		return nil, err
	}
	client, err := kube.New(plane.admin)
	if err != nil {
		return nil, err
	}
	if err := spec.Proxy.ListenOnLoopback(); err != nil {
		return nil, err
	}
	if err := startNode(ctx, host.lifetime, &node{client: client, flux: newFluxRunner(plane, client, spec.Proxy, builds), imageMissing: spec.ImageMissing}); err != nil {
		return nil, err
	}
	return &cluster.Cluster{Config: plane.admin, StandIns: append(standIns(), tuned.StandIns()...), Broken: host.broken}, nil
}

// Delete ends the processes, and removes what they had in memory. Those of another bringup have ended with it.
func (p *Provider) Delete(_ context.Context, entry *ledger.Entry) error {
	if running, ok := p.running.LoadAndDelete(entry.Name); ok {
		running.(*host).close()
	}
	return removeBuildFolder(entry)
}

func standIns() []report.StandIn {
	return []report.StandIn{
		{What: "containers did not run", Caveat: true,
			Why: "the embedded provider simulates the node: a pod that has all that it names reports Ready or completes, and no image is pulled"},
		{What: "webhooks were not called", Caveat: true,
			Why: "no pod serves them: admission webhooks are off, CRDs convert without theirs, and aggregated APIs are empty"},
	}
}
