package run

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
	"github.com/bringup-dev/bringup/internal/testenv/bootstrap"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
	"github.com/bringup-dev/bringup/internal/testenv/redirect"
	"github.com/bringup-dev/bringup/internal/testenv/seal"
	"github.com/bringup-dev/bringup/internal/testenv/standin"
)

// grace is how long a cluster may outlive its run's timeout before sweep takes it for lost.
const grace = 30 * time.Minute

// Cluster is a test cluster, from its creation to its deletion. It is used from one goroutine at a time.
type Cluster struct {
	Entry  *ledger.Entry
	Client *kube.Client
	// Current is the rollout of the revision that it was given last.
	Current *Rollout

	lease        Lease
	provider     cluster.Provider
	capabilities cluster.Capabilities
	provided     *cluster.Cluster
	version      string
	services     netip.Prefix
	// lifetime ends with the cluster's deletion, or with the error that broke it.
	lifetime context.Context
	end      context.CancelCauseFunc

	environment
	observations
}

// environment is what bringup puts around Flux.
type environment struct {
	manifests  bootstrap.Options
	proxy      *proxy.Proxy
	redirector *redirect.Redirector
	webhook    admission.Webhook
	// policyDigest identifies the admission policies in the cluster. It is empty if they are not known.
	policyDigest string
	standIns     *standin.Runner
	stopStandIns context.CancelFunc
	// seal is nil where no container runs.
	seal *seal.Seal
	// fixed are the stand-ins of the cluster itself.
	fixed []report.StandIn
	// api tells pods where the API server is, if they need to be told.
	api map[string]string
}

// observations is what bringup has seen of a cluster.
type observations struct {
	timeline *timeline.Timeline
	observer *observe.Observer
	// before holds what was there before Flux.
	before       map[object.ID]bool
	nodesReadyAt func() map[string]time.Time
}

// Lease says for how long a cluster is wanted.
type Lease struct {
	// Stays is set when the cluster will get further revisions.
	Stays bool
	// Drills is set when the scenarios of a later revision make commits.
	Drills bool
	// For is its lifetime, if that is longer than one run.
	For time.Duration
	// Recorded is called once the cluster is in the ledger, before anything is made. It may be nil.
	Recorded func(*ledger.Entry) error
}

// Open makes a cluster and starts Flux on a revision. If it fails, it leaves nothing behind.
func Open(ctx context.Context, record *Record, in *Input, lease Lease) (*Cluster, error) {
	lease.Drills = lease.Drills || in.Suite.Commits()
	c := &Cluster{lease: lease, observations: observations{before: map[object.ID]bool{}}}
	first := &Rollout{Cluster: c, Input: in, state: rolling}
	c.Current = first
	spec, err := c.preflight(ctx, record, in)
	if err != nil {
		return nil, err
	}
	book, err := ledger.Default()
	if err != nil {
		return nil, err
	}
	c.Entry, err = book.Begin(in.Settings.Provider, in.Repository.Env, max(lease.For, in.Settings.Timeout+grace))
	if err != nil {
		return nil, err
	}
	c.lifetime, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	if lease.Recorded != nil {
		err = lease.Recorded(c.Entry)
	}
	if err == nil {
		err = first.create(ctx, record, spec)
	}
	if err == nil {
		err = first.within(ctx, func(ctx context.Context) error { return first.bootstrap(ctx, record) })
	}
	if err != nil {
		return nil, errors.Join(stopped(ctx, err), c.Close(ctx, record))
	}
	return c, nil
}

// preflight chooses the provider, and asks it whether it can make a cluster for a revision.
func (c *Cluster) preflight(ctx context.Context, record *Record, in *Input) (spec cluster.Spec, err error) {
	c.provider, err = Provider(in.Settings.Provider)
	if err != nil {
		return spec, err
	}
	spec = cluster.Spec{Dir: in.Dir, Settings: in.Settings, Flux: fluxOf(in, record), Installs: in.Repository.Installs, Progress: record}
	c.services = standin.ServiceRange(in.Repository, in.Settings)
	if spec.ServiceRange = c.services; !c.lease.Stays {
		spec.BuildRoom = in.Repository.BuildRoom()
	}
	spec.AllowEgress, err = seal.Parse(in.Overrides.AllowEgress...)
	if err != nil {
		return spec, err
	}
	c.capabilities, err = c.provider.Preflight(ctx, spec)
	return spec, stopped(ctx, err)
}

// Broken is closed when the cluster has failed, or is deleted.
func (c *Cluster) Broken() <-chan struct{} { return c.lifetime.Done() }

// Close deletes the cluster, even if the context has ended. If that fails, the ledger keeps it for sweep.
func (c *Cluster) Close(ctx context.Context, record *Record) error {
	record.Stage("deleting the cluster")
	c.end(errors.New("the cluster was deleted"))
	if err := c.provider.Delete(cluster.WithProgress(context.WithoutCancel(ctx), record), c.Entry); err != nil {
		return errors.Join(fmt.Errorf("cluster %s was not removed; 'bringup sweep' tries again: %w", c.Entry.Name, err), c.Entry.Release())
	}
	return c.Entry.Remove()
}
