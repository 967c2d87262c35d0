package repo

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/repo/helm"
	"github.com/bringup-dev/bringup/internal/report"
)

// Chart is one that real clusters get before Flux.
type Chart struct {
	// Early is its entry in the settings.
	config.Early
	// HelmRelease is the one that the entry names, if it does.
	HelmRelease *Object
	Source      ChartSource
	// Overrides are the entry's own values, if it has any.
	Overrides map[string]any
	// Then holds the objects of Bootstrap.Before that are listed between this chart and the next.
	Then []*Object
	// Objects is what it installs; Known is false when it could not be rendered.
	Objects []*Object
	Known   bool
}

// CRDsOnly reports whether the rest of the chart is left out.
func (c *Chart) CRDsOnly() bool { return c.Only != "" }

func (c *Chart) String() string {
	what := "the chart " + c.Chart
	if c.HelmRelease != nil {
		what = "the chart of " + c.HelmRelease.ID.String()
	}
	if c.CRDsOnly() {
		return "the CRDs of " + what
	}
	return what
}

// Where starts a message about the chart.
func (c *Chart) Where() string { return at(c.Line) + "beforeFlux: " + c.String() }

// readBeforeFlux reads the manifests of the setting. Its charts have to wait until the repository has been read.
func (r *reader) readBeforeFlux() error {
	var faults []error
	b := &r.Bootstrap
	for _, entry := range r.settings.BeforeFlux {
		if entry.Path == "" {
			b.Charts = append(b.Charts, &Chart{Early: entry})
			continue
		}
		objects, err := r.plain(entry.Path, entry.Line)
		b.Before = append(b.Before, objects...)
		faults = append(faults, err)
		if last := len(b.Charts) - 1; last >= 0 {
			b.Charts[last].Then = append(b.Charts[last].Then, objects...)
		}
	}
	return errors.Join(faults...)
}

// locateEarlyCharts finds the release, source and values that each chart of the setting stands for.
func (r *reader) locateEarlyCharts() {
	var faults []error
	r.Bootstrap.Charts = slices.DeleteFunc(r.Bootstrap.Charts, func(c *Chart) bool {
		err := r.locateChart(c)
		switch {
		case err == nil, r.opts.AllowUnmatched:
		// Its release may lie in a unit that a fault has kept from being read.
		case slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Severity == finding.Error && r.Incomplete(f) }):
			r.NotChecked = append(r.NotChecked, report.NotChecked{What: at(c.Line) + "beforeFlux", Why: "the entry is left out: " + err.Error()})
		default:
			faults = append(faults, fmt.Errorf("%sbeforeFlux: %w", at(c.Line), err))
		}
		return err != nil
	})
	if len(faults) > 0 && r.err == nil {
		r.err = config.UsageError{Err: errors.Join(faults...)}
	}
}

func (r *reader) locateChart(c *Chart) (err error) {
	c.Source = ChartSource{URL: cmp.Or(c.Repository, c.Chart), Chart: c.Chart, Version: c.Version}
	if c.Release != "" {
		if c.HelmRelease, err = r.namedRelease(c.Release); err != nil {
			return err
		}
		if c.Source, err = r.chartSource(c.HelmRelease); err != nil {
			return fmt.Errorf("%s: %w, or give the chart in place of the release", c.HelmRelease.ID, err)
		}
	}
	if IsFluxChart(cmp.Or(c.Source.Chart, c.Source.URL)) {
		return fmt.Errorf("%s installs Flux, which bringup does itself; remove this entry", c)
	}
	if c.Values == "" {
		return nil
	}
	whole := r.folders["."].whole
	file, found := whole.Get(build.Clean(c.Values))
	if !found {
		return fmt.Errorf("%s is not there. %s", c.Values, r.missingFix(whole, build.Clean(c.Values)))
	}
	r.noteInputs(whole, whole.At(file.Path))
	c.Overrides = map[string]any{}
	if yaml.Unmarshal(file.Data, &c.Overrides) != nil {
		return fmt.Errorf("%s is not a YAML mapping of values", c.Values)
	}
	return nil
}

// IsFluxChart reports whether the name, path or URL of a chart is that of one which installs Flux or its operator.
func IsFluxChart(chart string) bool {
	return slices.Contains([]string{"flux-operator", "flux-instance", "flux2", "flux2-sync"}, path.Base(chart))
}

func (r *reader) namedRelease(name string) (*Object, error) {
	var all []string
	var found []*Object
	for _, u := range r.Units {
		if full := u.ID.Namespace + "/" + u.ID.Name; u.ID.Is(object.HelmRelease) {
			all = append(all, full)
			if name == full || name == u.ID.Name {
				found = append(found, u.Object)
			}
		}
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("the environment %s has no HelmRelease %s.%s Name one as namespace/name, or give its chart", r.Env, name, spelling.Hint(name, all))
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("%s may be %s or %s; name it as namespace/name", name, found[0].ID, found[1].ID)
}

// renderEarlyCharts learns what the charts of beforeFlux bring.
func (r *reader) renderEarlyCharts() {
	for _, c := range r.Bootstrap.Charts {
		if u := r.units[idOf(c.HelmRelease)]; u != nil && c.Values == "" && !c.CRDsOnly() {
			c.Objects, c.Known = u.Objects, u.Known
			continue
		}
		chart, err := c.Source.Fetch(r.ctx, r.opts.Fetcher)
		if err != nil {
			continue // A run reports it.
		}
		plain := supply(object.HelmRelease, cmp.Or(c.Namespace, "default"), cmp.Or(c.Name, path.Base(c.Source.Chart)), map[string]any{})
		u := &Unit{Object: cmp.Or(c.HelmRelease, plain)}
		job := helm.Job{Name: u.Spec().ReleaseName(), Namespace: u.Spec().TargetNamespace(), Kubernetes: "v" + r.Kubernetes(), Values: c.Overrides, SkipSchema: true}
		if c.Source.Defaults(&job); c.Values == "" && c.HelmRelease != nil {
			job.Values = r.Values(c.HelmRelease)
		}
		if result, err := helm.Render(r.ctx, r.opts.Cache, chart, job); err == nil && result.Fault == nil {
			c.Objects, _ = r.renderedObjects(u, job, result)
			c.Objects, c.Known = slices.DeleteFunc(c.Objects, func(o *Object) bool { return c.CRDsOnly() && !o.ID.Is(object.CRD) }), true
		}
		for _, o := range c.Objects {
			if kind := definedKind(o); o.ID.Is(object.CRD) && r.definitions[kind] == nil {
				r.definitions[kind] = o
			}
		}
	}
}

func idOf(o *Object) object.ID {
	if o == nil {
		return object.ID{}
	}
	return o.ID
}
