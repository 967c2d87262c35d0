// Package embedded runs the real control plane and the real Flux as local processes, and simulates the node.
package embedded

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/embedded/programs"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/tuning"
)

// Provider makes embedded clusters. They end with the process that made them.
type Provider struct {
	// CallWebhooks is for tests that serve a mutating webhook themselves.
	CallWebhooks bool

	running sync.Map // name → *host
}

// Preflight builds the programs on first use.
func (*Provider) Preflight(ctx context.Context, spec cluster.Spec) (cluster.Capabilities, error) {
	if want := spec.Settings.KubernetesVersion; want != "" && minor(want) != minor(pins.EmbeddedKubernetes) {
		return cluster.Capabilities{}, config.Usagef("the embedded provider runs Kubernetes %s, not %s: leave the version out, or use --provider kind",
			pins.EmbeddedKubernetes, want)
	}
	if spec.Settings.OwnCNI() {
		return cluster.Capabilities{}, spec.Settings.Refuse("cni", "the embedded provider runs no container, so it cannot show that a CNI works: use --provider kind")
	}
	set, err := programs.Ensure(ctx, func(p programs.Progress) {
		switch {
		case p.Fraction == 0:
			spec.Progress.Note("%s", p.Step)
		case p.Left == 0:
			spec.Progress.Meter(p.Step, p.Fraction)
		default:
			spec.Progress.Meter(fmt.Sprintf("%s (about %s left)", p.Step, p.Left.Round(10*time.Second)), p.Fraction)
		}
	})
	return cluster.Capabilities{Manifests: os.DirFS(set.Manifests())}, err
}

func minor(version string) string {
	parts := strings.SplitN(strings.TrimPrefix(version, "v"), ".", 3)
	return strings.Join(parts[:min(2, len(parts))], ".")
}

// Create starts the control plane and the simulated node.
func (p *Provider) Create(ctx context.Context, entry *ledger.Entry, spec cluster.Spec) (*cluster.Cluster, error) {
	set, err := programs.Locate()
	if err != nil {
		return nil, err
	}
	go set.Warm(append([]string{"controlplane"}, slices.Sorted(maps.Values(fluxPrograms))...)...)
	tuned := tuning.Choose(tuning.Embedded, tuning.Facts{
		Untuned: spec.Settings.Untuned, Minor: int(version.MustParse(pins.EmbeddedKubernetes).Minor()), RoomInMemory: fits(sharedMemory, spec.BuildRoom),
	})
	var builds string
	if tuned.Has(tuning.BuildsInMemory) {
		if builds, err = makeBuildFolder(entry, sharedMemory, spec.BuildRoom); err != nil {
			return nil, err
		}
	}
	host, err := newHost(entry.Dir, set)
	if err != nil {
		return nil, err
	}
	host.tuned = tuned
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
	if err := startNode(ctx, host.lifetime, client, newFluxRunner(plane, client, spec.Proxy, builds)); err != nil {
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
			Why: "the embedded provider simulates the node: pods report Ready, Jobs complete and volumes bind, and no image is pulled"},
		{What: "webhooks were not called", Caveat: true,
			Why: "no pod serves them: admission webhooks are off, CRDs convert without theirs, and aggregated APIs are empty"},
	}
}
