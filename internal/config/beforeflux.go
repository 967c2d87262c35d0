package config

import "strings"

// Early is one thing that real clusters get before Flux: manifests, or a chart.
type Early struct {
	Path       string `is:"short" format:"path" doc:"A file or kustomize folder."`
	Release    string `format:"release" doc:"A HelmRelease of the repository, as namespace/name. It gives the chart, its version and its values."`
	Chart      string `doc:"A chart that no HelmRelease has: oci://HOST/PATH, or its name in repository."`
	Repository string `doc:"The URL of the Helm repository that has chart."`
	Version    string `doc:"The version of chart, or a range; by default, the newest."`
	Name       string `format:"name" doc:"The name of chart's Helm release; by default, that of the chart."`
	Namespace  string `format:"name" doc:"The namespace of chart's Helm release; by default, default."`
	Values     string `format:"path" doc:"A file of values, in place of those of the HelmRelease."`
	Only       string `format:"chartPart" doc:"crds takes the chart's CRDs, and nothing else of it."`
	Line       int    `json:"-"`
}

func (e Early) fault() string {
	given := 0
	for _, value := range []string{e.Path, e.Release, e.Chart} {
		if value != "" {
			given++
		}
	}
	isOCI := strings.HasPrefix(e.Chart, "oci://")
	switch {
	case given != 1:
		return "give one of path, release and chart"
	case e.Path != "" && e.Values+e.Only != "":
		return "values and only go with release or chart"
	case e.Chart == "" && e.Repository+e.Version+e.Name+e.Namespace != "":
		return "repository, version, name and namespace go with chart; a release is named as namespace/name"
	case e.Chart != "" && isOCI == (e.Repository != ""):
		return "give chart as oci://HOST/PATH, or as a name beside the URL of its repository"
	case e.Repository != "" && !strings.HasPrefix(e.Repository, "https://") && !strings.HasPrefix(e.Repository, "http://"):
		return "repository must start with https:// or http://; give a chart of a registry as chart: oci://HOST/PATH"
	}
	return ""
}
