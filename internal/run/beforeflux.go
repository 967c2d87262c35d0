package run

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/testenv/bootstrap"
)

// fetchCharts gets those of the beforeFlux setting. One that a HelmRelease names and that does not exist is the repository's fault.
func (r *Rollout) fetchCharts(ctx context.Context, record *Record) (err error) {
	repository := r.Input.Repository
	r.charts, err = bootstrap.FetchCharts(ctx, r.Input.store, repository, repository.Bootstrap.Charts)
	if failed, ok := errors.AsType[bootstrap.ChartError](err); ok && failed.Chart.HelmRelease != nil && errors.Is(err, repo.ErrNotFound) {
		record.Findings = append(record.Findings, failed.Chart.HelmRelease.Finding(repo.ChartNotFound,
			failed.Err.Error(), "Correct the chart's name or version, or the URL of its source.", "spec"))
	}
	return err
}

// installEarly applies the beforeFlux setting to a new cluster.
func (r *Rollout) installEarly(ctx context.Context, record *Record) error {
	// The repository is read again once a cloud's facts are known, and a chart's values may hold them.
	if len(r.charts) > 0 && !slices.Contains(r.Input.Repository.Bootstrap.Charts, r.charts[0].Chart) {
		if err := r.fetchCharts(ctx, record); err != nil {
			return err
		}
	}
	// A chart may wait for a stand-in, such as a Secret or the address of a load balancer.
	if slices.ContainsFunc(r.charts, func(c bootstrap.EarlyChart) bool { return !c.CRDsOnly() }) {
		r.startStandIns()
	}
	return bootstrap.InstallEarly(ctx, r.Client, r.beforeFlux(), r.charts, record.Note)
}

// updateEarly applies the objects of a new revision that Flux does not, and the charts that the old one did not have.
func (r *Rollout) updateEarly(ctx context.Context, old *repo.Repository, objects []*repo.Object) error {
	repository := r.Input.Repository
	changed := slices.DeleteFunc(slices.Clone(repository.Bootstrap.Charts), func(c *repo.Chart) bool {
		return slices.ContainsFunc(old.Bootstrap.Charts, func(was *repo.Chart) bool { return sameEntry(was, c) })
	})
	charts, err := bootstrap.FetchCharts(ctx, r.Input.store, repository, changed)
	if err != nil {
		return err
	}
	isRoot := func(o *repo.Object) bool { return slices.Contains(roots(repository), o) }
	early := slices.DeleteFunc(slices.Clone(objects), isRoot)
	if err := bootstrap.InstallEarly(ctx, r.Client, early, charts, func(string, ...any) {}); err != nil {
		return err
	}
	return bootstrap.Apply(ctx, r.Client, slices.DeleteFunc(slices.Clone(objects), func(o *repo.Object) bool { return !isRoot(o) }))
}

// sameEntry compares two charts of beforeFlux. It ignores a change to a HelmRelease:
// in a cluster that exists, only Flux acts on that.
func sameEntry(a, b *repo.Chart) bool {
	first := a.Early
	second := b.Early
	first.Line = second.Line
	return first == second && reflect.DeepEqual(a.Overrides, b.Overrides)
}
