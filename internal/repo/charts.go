package repo

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
)

// readCharts notes the files of the charts that lie in a local source, and finds those that are missing.
func (r *reader) readCharts() {
	for _, o := range r.Objects() {
		switch {
		case o.Spec().Suspended():
		case o.ID.Is(object.HelmChart):
			r.readChart(o, "spec")
		case o.ID.Is(object.HelmRelease) && object.Map(o.Object, "spec", "chartRef") == nil:
			r.readChart(o, "spec", "chart", "spec")
		case o.ID.Is(object.HelmRelease):
			if s := r.source(o.Spec().Source().ID); s != nil {
				r.noteInputs(s, s.Files)
			}
		}
	}
}

func (r *reader) readChart(o *Object, field ...string) {
	spec := object.Map(o.Object, field...)
	s := r.source(o.Spec().Source().ID)
	if s == nil {
		return
	}
	chart := build.Clean(object.String(spec, "chart"))
	r.noteInputs(s, s.At(chart))
	if definition, _ := s.Get(path.Join(chart, "Chart.yaml")); Unresolved(chart) || bytes.Contains(definition.Data, []byte("file://")) {
		r.noteInputs(s, s.Files) // It may read any other folder.
	}
	needed := map[string]string{}
	if !strings.HasSuffix(chart, ".tgz") && s.IsDir(chart) {
		chart = path.Join(chart, "Chart.yaml")
	}
	needed[chart] = "chart"
	names := []string{chart}
	for _, name := range object.Strings(spec, "valuesFiles") {
		r.noteInputs(s, s.At(build.Clean(name)))
		if !object.Bool(spec, "ignoreMissingValuesFiles") && !strings.HasSuffix(chart, ".tgz") {
			names, needed[build.Clean(name)] = append(names, build.Clean(name)), "valuesFiles"
		}
	}
	for _, name := range names {
		if _, ok := s.Get(name); !ok && !Unresolved(name) && !inAny(name, s.foreign) {
			r.Findings = append(r.Findings, o.Finding(MissingPath, name+" is not in the chart's source",
				r.missingFix(s, name), slices.Concat(field, []string{needed[name]})...))
		}
	}
}
