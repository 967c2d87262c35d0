package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/chart"
)

// EarlyChart is a chart of the beforeFlux setting that has been fetched.
type EarlyChart struct {
	*repo.Chart
	release *chart.Release
}

// ChartError is why a chart of the beforeFlux setting could not be had or installed.
type ChartError struct {
	Chart *repo.Chart
	Err   error
}

func (e ChartError) Error() string { return e.Chart.Where() + ": " + e.Err.Error() }
func (e ChartError) Unwrap() error { return e.Err }

// FetchCharts loads charts side by side. Of several errors, it returns that of the first chart.
func FetchCharts(ctx context.Context, from repo.Fetcher, r *repo.Repository, charts []*repo.Chart) ([]EarlyChart, error) {
	fetched, failures := make([]EarlyChart, len(charts)), make([]error, len(charts))
	var group errgroup.Group
	group.SetLimit(4)
	for i, c := range charts {
		group.Go(func() error {
			fetched[i].Chart = c
			loaded, err := chart.Fetch(ctx, from, c.Source)
			if err == nil {
				fetched[i].release, err = chart.NewRelease(r, c, loaded)
			}
			if c.HelmRelease == nil && errors.Is(err, repo.ErrNotFound) {
				err = config.Usagef("%w. Correct the chart or its version", err)
			}
			if err != nil {
				failures[i] = ChartError{c, err}
			}
			return failures[i]
		})
	}
	if group.Wait() != nil {
		return nil, failures[slices.IndexFunc(failures, func(err error) bool { return err != nil })]
	}
	return fetched, nil
}

// InstallEarly gives a cluster the objects and charts of the beforeFlux setting, in the order of its list.
func InstallEarly(ctx context.Context, client *kube.Client, objects []*repo.Object, charts []EarlyChart, note func(string, ...any)) error {
	listedAfter := func(c EarlyChart) []*repo.Object {
		return slices.DeleteFunc(slices.Clone(c.Then), func(o *repo.Object) bool { return !slices.Contains(objects, o) })
	}
	first := slices.DeleteFunc(slices.Clone(objects), func(o *repo.Object) bool {
		return slices.ContainsFunc(charts, func(c EarlyChart) bool { return slices.Contains(c.Then, o) })
	})
	if err := applyEarly(ctx, client, first); err != nil {
		return err
	}
	for _, c := range charts {
		note("before Flux: %s, version %s", c.Chart, c.release.Version())
		if err := c.install(ctx, client); err != nil {
			return ChartError{c.Chart, err}
		}
		if err := applyEarly(ctx, client, listedAfter(c)); err != nil {
			return err
		}
	}
	return nil
}

func applyEarly(ctx context.Context, client *kube.Client, objects []*repo.Object) error {
	if err := Apply(ctx, client, objects); err != nil {
		return config.Usagef("%s: beforeFlux: %w", config.FileName, err)
	}
	return nil
}

func (c EarlyChart) install(ctx context.Context, client *kube.Client) error {
	if c.CRDsOnly() {
		crds, err := c.release.CRDs(ctx, client)
		if err != nil {
			return err
		}
		return apply(ctx, client, kube.FieldManager, crds)
	}
	for _, name := range c.release.Namespaces() {
		namespace := &unstructured.Unstructured{}
		namespace.SetGroupVersionKind(object.Namespace.WithVersion("v1"))
		namespace.SetName(name)
		// A manager of its own leaves the labels of a namespace that is there.
		if err := apply(ctx, client, "helm", []*unstructured.Unstructured{namespace}); err != nil {
			return fmt.Errorf("creating its namespace: %w", err)
		}
	}
	return c.release.Install(ctx, client)
}
