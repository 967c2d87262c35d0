// Package cluster is the seam between a run and wherever its cluster comes from.
package cluster

import (
	"cmp"
	"context"
	"io/fs"
	"net/netip"

	"k8s.io/client-go/rest"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
	"github.com/bringup-dev/bringup/internal/testenv/seal"
)

// ExpiresLabel is on the nodes of a local cluster, and holds its expiry in Unix time.
const ExpiresLabel = "bringup.dev/expires"

// Provider makes and removes clusters.
type Provider interface {
	// Preflight fails quickly, and says what to do, if no cluster can be made. It makes none.
	Preflight(ctx context.Context, spec Spec) (Capabilities, error)
	// Create returns once the API server answers. Whatever it makes can be found again from the entry.
	Create(ctx context.Context, entry *ledger.Entry, spec Spec) (*Cluster, error)
	// Delete removes all that Create made, also after it failed, or in another process after a kill.
	// It succeeds when there is nothing to remove.
	Delete(ctx context.Context, entry *ledger.Entry) error
}

// Spec is the cluster that a run wants.
type Spec struct {
	// Dir is the repository, which paths in Settings are relative to.
	Dir      string
	Settings config.Settings
	// AllowEgress is for a provider that seals its cluster itself.
	AllowEgress []seal.Destination
	// ServiceRange is for a local cluster. Read it with Services.
	ServiceRange netip.Prefix
	// Flux may be nil, which asks for pins.Flux.
	Flux *Flux
	// Installs tells what the repository brings itself. It may be nil.
	Installs Installer
	// BuildRoom is the most bytes that Flux's builds should hold at once, or 0 if that cannot be foreseen.
	BuildRoom uint64
	// Images returns some that will be needed, for a provider that can fetch them early. Only Create may call it.
	Images func() (first, later []string)
	// ImageMissing tells a provider that pulls no images whether one does not exist. It never waits for the answer, and may be nil.
	ImageMissing func(image string) (missing, known bool)
	// HeadStart does what it can in a cluster that answers and is not yet finished. Create may call it, and then waits for it.
	HeadStart func(context.Context, *kube.Client)
	Progress  Progress
	// Proxy is the way out for fetching. Create may lead a port to it and set its address; otherwise the run does, through the API.
	Proxy *proxy.Proxy
}

// The ranges of a local cluster.
var (
	DefaultServiceRange = netip.MustParsePrefix("10.96.0.0/16")
	PodRange            = netip.MustParsePrefix("10.244.0.0/16")
)

// Services returns the range of their addresses.
func (s Spec) Services() netip.Prefix { return cmp.Or(s.ServiceRange, DefaultServiceRange) }

// Progress shows what a provider is doing.
type Progress interface {
	// Note prints a line that stays.
	Note(format string, args ...any)
	// Meter shows how far a long step has come, from 0 to 1.
	Meter(label string, fraction float64)
}

// Cluster is a running cluster.
type Cluster struct {
	Config *rest.Config
	// Variables are facts of the cluster, which reach Flux in the ConfigMap cluster-vars.
	Variables map[string]string
	StandIns  []report.StandIn
	Cloud     Cloud
	// Seal is set if the provider has sealed the cluster. Otherwise the run does, through the API server.
	Seal *seal.Seal
	// Inside lists the networks that hold nothing but this cluster.
	Inside []netip.Prefix
	// Granted lists the destinations, as --allow-egress takes them, that another grant of the command line implies.
	Granted []string
	// MakeFolder makes a folder that anyone may write to, on each node. It is nil where bringup has no hand on the nodes.
	MakeFolder func(ctx context.Context, path string) error
	// Broken receives an error when the cluster itself has failed. It may be nil.
	Broken <-chan error
}

// Capabilities are all that the rest of a run may know about a provider.
type Capabilities struct {
	// Workloads is set when containers really run and webhooks are called.
	Workloads bool
	// LoadBalancers is set when something gives LoadBalancer Services an address.
	LoadBalancers bool
	// Billed is set when a cluster costs money and many minutes. The run's timeout then starts once it is there.
	Billed bool
	// Manifests has the layout of pins.Manifests. It is set when the provider dictates the Flux version.
	Manifests fs.FS
}
