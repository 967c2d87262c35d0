// Package chart installs the charts that a cluster gets before Flux, with Helm's own library.
package chart

import (
	"context"
	"fmt"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/repo/helm"
)

// Package is a fetched chart.
type Package struct {
	content *helm.Chart
	source  repo.ChartSource
}

// Fetch gets a chart.
func Fetch(ctx context.Context, from repo.Fetcher, source repo.ChartSource) (Package, error) {
	silenceHelm()
	content, err := source.Fetch(ctx, from)
	return Package{content, source}, err
}

// load makes a new copy of the chart, since rendering drops the subcharts that the values switch off.
func (p Package) load() (*helmchart.Chart, error) {
	chart, err := helm.Open(p.content)
	if err != nil {
		return nil, config.Usagef("it is not a Helm chart: %w", err)
	}
	var job helm.Job
	p.source.Defaults(&job)
	if err := helm.ReplaceDefaults(chart, job); err != nil {
		return nil, config.UsageError{Err: err}
	}
	return chart, nil
}

// valuesOf returns those of a chart's entry, or else what Flux would make of its HelmRelease.
func valuesOf(r *repo.Repository, c *repo.Chart) (map[string]any, error) {
	if c.Values != "" || c.HelmRelease == nil {
		return runtime.DeepCopyJSON(c.Overrides), nil
	}
	values, err := r.WholeValues(c.HelmRelease)
	if err != nil {
		return nil, fmt.Errorf("%w. Declare it under standIns, or give this entry a file of values", err)
	}
	return values, nil
}
