package run

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/bringup-dev/bringup/internal/testenv/standin"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/testenv/bootstrap"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
)

// create makes the cluster of a first rollout. It prepares Flux's manifests meanwhile, unless a cluster made in vain would cost money.
func (r *Rollout) create(ctx context.Context, record *Record, spec cluster.Spec) (err error) {
	record.Stage("creating the cluster")
	record.Note("%s, on %s", r.Entry.Name, r.Entry.Provider)
	r.extend()
	r.proxy, err = proxy.New(r.lifetime, fetch.New(r.Input.Dir, r.Input.Settings.Mirrors))
	if err != nil {
		return err
	}
	spec.Proxy, r.proxy.Layers = r.proxy, r.Input.store.Cache
	r.webhook.Expose = func(handler http.Handler) (string, []byte) { return r.proxy.Address(), r.proxy.HandleDirect(handler) }
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	planned := sync.OnceValue(func() error { return r.prepare(ctx, record) })
	if r.capabilities.Billed {
		if err := planned(); err != nil {
			return err
		}
	} else {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, r.deadline, r.timeUp())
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
		lacks := standin.NewPlan(r.Input.Repository, r.Input.Settings, r.capabilities, standin.Facts{Services: r.services})
		return r.plan.Images, r.Input.Repository.Images(lacks.Assumed)
	}
	if !r.capabilities.Workloads {
		spec.ImageMissing = r.imageQuestions()
	}
	spec.HeadStart = func(ctx context.Context, client *kube.Client) {
		if planned() == nil {
			r.plan.InstallKinds(ctx, client)
		}
	}
	r.provided, err = r.provider.Create(ctx, r.Entry, spec)
	if err != nil {
		err = stopped(ctx, err)
		abandon(err)
		_ = planned() // It writes into the cluster's folder, which is about to be removed.
		return err
	}
	if r.capabilities.Billed {
		r.extend()
	}
	if err := planned(); err != nil {
		return err
	}
	return r.connect(ctx)
}

func (r *Rollout) prepare(ctx context.Context, record *Record) (err error) {
	r.manifests = bootstrap.Options{Manifests: r.capabilities.Manifests, Pinned: r.capabilities.Manifests != nil, Dir: r.Entry.Dir}
	r.manifests.Overlays = bootstrap.Overlays(r.Input.Settings)
	if !r.manifests.Pinned {
		dir, err := bootstrap.FetchManifests(ctx, r.proxy.Fetcher, r.Input.store.Cache)
		if err != nil {
			return err
		}
		r.manifests.Manifests = os.DirFS(dir)
	}
	r.plan, err = bootstrap.NewPlan(r.Input.Repository, r.manifests)
	if err != nil {
		return err
	}
	return r.fetchCharts(ctx, record)
}

func (r *Rollout) connect(ctx context.Context) (err error) {
	go func() {
		select {
		case err := <-r.provided.Broken:
			r.end(fmt.Errorf("the cluster broke: %w", err))
		case <-r.lifetime.Done():
		}
	}()
	r.Client, err = kube.New(r.provided.Config)
	if err != nil {
		return err
	}
	err = kube.Eventually(ctx, time.Minute, "reaching the API server", func(context.Context) error {
		version, err := r.Client.Discovery().ServerVersion()
		if err == nil {
			r.version = version.GitVersion
		}
		return err
	})
	if err == nil {
		err = r.adapt(ctx, r.Input)
	}
	_, inCloud := r.cloudPolicies()
	r.fixed = append(inCloud, r.provided.StandIns...)
	return err
}
