package helm

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

// shelf holds the charts that a worker has open, by digest.
type shelf map[string]*helmchart.Chart

func (s shelf) open(chart *Chart) (*helmchart.Chart, error) {
	if s[chart.Digest] == nil {
		opened, err := Open(chart)
		if err != nil {
			return nil, err
		}
		if len(s) >= 16 {
			clear(s)
			clear(schemas)
		}
		s[chart.Digest] = opened
	}
	return s[chart.Digest], nil
}

// Open loads a chart in this process, within Helm's limits on its size.
func Open(chart *Chart) (*helmchart.Chart, error) {
	if chart.Files == nil {
		return loader.LoadArchive(bytes.NewReader(chart.Archive))
	}
	var files []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(chart.Files)) {
		files = append(files, &archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(chart.Files[name], []byte("\uFEFF"))})
	}
	return loader.LoadFiles(files)
}

// prepare returns a copy of a chart as source-controller would package it.
func prepare(original *helmchart.Chart, job Job) (*helmchart.Chart, error) {
	chart := clone(original)
	if chart.Metadata.Type == "library" {
		return nil, errors.New("library charts are not installable")
	}
	for _, needed := range chart.Metadata.Dependencies {
		if !slices.ContainsFunc(chart.Dependencies(), func(sub *helmchart.Chart) bool { return sub.Name() == needed.Name }) {
			return nil, fmt.Errorf("the dependency %s is in Chart.yaml, but not in charts/", needed.Name)
		}
	}
	if version, err := semver.NewVersion(chart.Metadata.Version); err == nil && job.Revised {
		// The real revision differs for each commit, and so would every label that holds the version.
		revised, _ := version.SetMetadata("000000000000")
		chart.Metadata.Version = revised.String()
	}
	return chart, ReplaceDefaults(chart, job)
}

// ReplaceDefaults does what a HelmChart's valuesFiles do.
func ReplaceDefaults(chart *helmchart.Chart, job Job) error {
	texts := slices.Clone(job.Defaults)
	for _, name := range job.ValuesFiles {
		i := slices.IndexFunc(chart.Raw, func(file *common.File) bool { return file.Name == path.Clean(name) })
		if i >= 0 {
			texts = append(texts, chart.Raw[i].Data)
		} else if !job.Lenient {
			return fmt.Errorf("it has no file %s, which valuesFiles lists", name)
		}
	}
	if len(texts) > 0 {
		chart.Values = map[string]any{}
	}
	for _, text := range texts {
		values, err := loader.LoadValues(bytes.NewReader(text))
		if err != nil {
			return fmt.Errorf("valuesFiles: %w", err)
		}
		chart.Values = loader.MergeMaps(chart.Values, values)
	}
	return nil
}

// clone copies what rendering changes of a chart.
func clone(chart *helmchart.Chart) *helmchart.Chart {
	copied := *chart
	copied.Metadata, copied.Values = new(*chart.Metadata), copyValues(chart.Values)
	copied.Metadata.Dependencies = nil
	for _, dependency := range chart.Metadata.Dependencies {
		copied.Metadata.Dependencies = append(copied.Metadata.Dependencies, new(*dependency))
	}
	copied.SetDependencies()
	for _, sub := range chart.Dependencies() {
		copied.AddDependency(clone(sub))
	}
	return &copied
}

func copyValues(values map[string]any) map[string]any {
	copied := make(map[string]any, len(values))
	for key, value := range values {
		copied[key] = copyValue(value)
	}
	return copied
}

func copyValue(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return copyValues(value)
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = copyValue(item)
		}
		return copied
	}
	return value
}
