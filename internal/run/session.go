package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"github.com/bringup-dev/bringup/internal/admission"
	"github.com/bringup-dev/bringup/internal/bootstrap"
	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fetch"
	"github.com/bringup-dev/bringup/internal/kube"
	"github.com/bringup-dev/bringup/internal/ledger"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/proxy"
	"github.com/bringup-dev/bringup/internal/pulled"
	"github.com/bringup-dev/bringup/internal/redirect"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/seal"
	"github.com/bringup-dev/bringup/internal/serve"
	"github.com/bringup-dev/bringup/internal/standin"
	"github.com/bringup-dev/bringup/internal/timeline"
)

// A cluster may outlive its run's timeout by this much before sweep takes it for lost.
const grace = 30 * time.Minute

// Session is a cluster with one revision of a repository in it. It is used from one goroutine at a time.
type Session struct {
	// Input is the revision that the cluster has been given.
	Input  *Input
	Entry  *ledger.Entry
	Client *kube.Client

	provider     cluster.Provider
	capabilities cluster.Capabilities
	cluster      *cluster.Cluster
	// stays is set for a cluster that gets further revisions.
	stays bool
	// drills is set when its scenarios make commits.
	drills bool
	// settled is set once its first revision has come to rest.
	settled bool
	// revised is set once it has had more than one.
	revised bool
	// switched is set from a new revision until the cluster has first come to rest with it.
	switched bool
	// halfSwitched is set while the cluster may have the policies of a revision that it did not get.
	halfSwitched bool
	// wasDown is set when the last revision did not come up.
	wasDown bool
	version string
	// lifetime ends with the session, or with the error that broke its cluster.
	lifetime context.Context
	end      context.CancelCauseFunc
	// deadline is when the current revision's time is up.
	deadline time.Time

	manifests  bootstrap.Options
	plan       *bootstrap.Plan
	charts     []bootstrap.EarlyChart
	proxy      *proxy.Proxy
	redirector *redirect.Redirector
	webhook    admission.Webhook
	packed     *serve.Packed
	players    *standin.Players
	dismiss    context.CancelFunc
	timeline   *timeline.Timeline
	observer   *diagnose.Observer
	before     map[object.ID]bool
	// seal is nil where no container runs.
	seal *seal.Seal
	// fixed are the stand-ins of the cluster itself.
	fixed []report.StandIn
	// api tells pods where the API server is, if they need to be told.
	api          map[string]string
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
func Open(ctx context.Context, record *Record, in *Input, lease Lease) (*Session, error) {
	provider, err := Provider(in.Settings.Provider)
	if err != nil {
		return nil, err
	}
	s := &Session{Input: in, provider: provider, stays: lease.Stays, drills: lease.Drills || in.Suite.Commits()}
	spec := cluster.Spec{Dir: in.Dir, Settings: in.Settings, Installs: in.Repository.Installs, Progress: record}
	if !lease.Stays {
		spec.BuildRoom = in.Repository.BuildRoom()
	}
	if spec.AllowEgress, err = seal.Parse(in.Overrides.AllowEgress...); err != nil {
		return nil, err
	}
	if err := s.checkFlux(in, record.Note); err != nil {
		return nil, err
	}
	if s.capabilities, err = provider.Preflight(ctx, spec); err != nil {
		return nil, stopped(ctx, err)
	}
	book, err := ledger.Default()
	if err != nil {
		return nil, err
	}
	if s.Entry, err = book.Begin(in.Settings.Provider, in.Repository.Env, max(lease.For, in.Settings.Timeout+grace)); err != nil {
		return nil, err
	}
	s.lifetime, s.end = context.WithCancelCause(context.WithoutCancel(ctx))
	if lease.Recorded != nil {
		err = lease.Recorded(s.Entry)
	}
	if err == nil {
		err = s.create(ctx, record, spec)
	}
	if err == nil {
		err = s.within(ctx, func(ctx context.Context) error { return s.bootstrap(ctx, record) })
	}
	if err != nil {
		return nil, errors.Join(stopped(ctx, err), s.Close(ctx, record))
	}
	return s, nil
}

// create prepares Flux's manifests while the cluster starts, unless a cluster made in vain would cost money.
func (s *Session) create(ctx context.Context, record *Record, spec cluster.Spec) (err error) {
	record.Stage("creating the cluster")
	record.Note("%s, on %s", s.Entry.Name, s.Entry.Provider)
	s.deadline = time.Now().Add(s.Input.Settings.Timeout)
	if s.proxy, err = proxy.New(s.lifetime, fetch.New(cmp.Or(s.Input.Origin, s.Input.Dir), s.Input.Settings.Mirrors)); err != nil {
		return err
	}
	spec.Proxy = s.proxy
	s.webhook.Expose = func(handler http.Handler) (string, []byte) { return s.proxy.Address(), s.proxy.HandleDirect(handler) }
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	planned := sync.OnceValue(func() error { return s.prepare(ctx, record) })
	if s.capabilities.Billed {
		if err := planned(); err != nil {
			return err
		}
	} else {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, s.deadline, s.timeUp())
		defer cancel()
	}
	go func() {
		if err := planned(); err != nil {
			abandon(err)
		}
	}()
	spec.Images = func() (first, later []string) {
		if planned() != nil {
			return nil, nil
		}
		return s.plan.Images, pulled.Recall(s.Input.Repository)
	}
	spec.HeadStart = func(ctx context.Context, client *kube.Client) {
		if planned() == nil {
			s.plan.InstallKinds(ctx, client)
		}
	}
	s.cluster, err = s.provider.Create(ctx, s.Entry, spec)
	if err != nil {
		err = stopped(ctx, err)
		abandon(err)
		_ = planned() // It writes into the cluster's folder, which is about to be removed.
		return err
	}
	if s.capabilities.Billed {
		s.deadline = time.Now().Add(s.Input.Settings.Timeout)
	}
	if err := planned(); err != nil {
		return err
	}
	return s.connect(ctx)
}

func (s *Session) prepare(ctx context.Context, record *Record) (err error) {
	s.manifests = bootstrap.Options{Manifests: s.capabilities.Manifests, Pinned: s.capabilities.Manifests != nil, Dir: s.Entry.Dir}
	s.manifests.Overlays = bootstrap.Overlays(s.Input.Settings)
	if !s.manifests.Pinned {
		if s.manifests.Manifests, err = bootstrap.FetchManifests(ctx, s.proxy.Fetcher, filepath.Join(s.Entry.Dir, "manifests")); err != nil {
			return err
		}
	}
	if s.plan, err = bootstrap.NewPlan(s.Input.Repository, s.manifests); err != nil {
		return err
	}
	return s.fetchCharts(ctx, record)
}

func (s *Session) connect(ctx context.Context) (err error) {
	go func() {
		select {
		case err := <-s.cluster.Broken:
			s.end(fmt.Errorf("the cluster broke: %w", err))
		case <-s.lifetime.Done():
		}
	}()
	if s.Client, err = kube.New(s.cluster.Config); err != nil {
		return err
	}
	err = kube.Eventually(ctx, time.Minute, "reaching the API server", func(context.Context) error {
		version, err := s.Client.Discovery().ServerVersion()
		if err == nil {
			s.version = version.GitVersion
		}
		return err
	})
	if err == nil {
		err = s.adapt(ctx, s.Input)
	}
	_, inCloud := s.cloudPolicies()
	s.fixed = append(inCloud, s.cluster.StandIns...)
	return err
}

// errTimeUp is the cause of a context that the run's timeout ended.
var errTimeUp = errors.New("the run's time is up")

func (s *Session) timeUp() error {
	return fmt.Errorf("%w after %s; raise --timeout if it needs longer", errTimeUp, s.Input.Settings.Timeout)
}

// within runs a step until the revision's time is up or the cluster breaks.
func (s *Session) within(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.lifetime, func() { cancel(context.Cause(s.lifetime)) })()
	ctx, stop := context.WithDeadlineCause(ctx, s.deadline, s.timeUp())
	defer stop()
	return stopped(ctx, step(admission.WithWebhook(ctx, &s.webhook)))
}

// stopped prefers the reason for which a step was stopped to whatever error that caused.
func stopped(ctx context.Context, err error) error {
	cause := context.Cause(ctx)
	if err == nil || cause == nil || errors.Is(err, cause) {
		return err
	}
	return fmt.Errorf("%w (%s)", cause, err) //nolint:errorlint // The effect must not pass for a usage error.
}

// Broken is closed when the cluster has failed, or the session is closed.
func (s *Session) Broken() <-chan struct{} { return s.lifetime.Done() }

// Close deletes the cluster, even if the context has ended. If that fails, the ledger keeps it for sweep.
func (s *Session) Close(ctx context.Context, record *Record) error {
	record.Stage("deleting the cluster")
	s.end(errors.New("the cluster was deleted"))
	if err := s.provider.Delete(cluster.WithProgress(context.WithoutCancel(ctx), record), s.Entry); err != nil {
		return errors.Join(fmt.Errorf("cluster %s was not removed; 'bringup sweep' tries again: %w", s.Entry.Name, err), s.Entry.Release())
	}
	return s.Entry.Remove()
}
