package starter

import (
	"reflect"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo/repotest"
)

func TestInitProposesWhatABootstrapHelmfileInstalls(t *testing.T) {
	releases := repotest.Object("source.toolkit.fluxcd.io/v1", "HelmRepository", "flux-system/charts", `spec: {url: "https://charts.example"}`)
	for _, name := range []string{"kube-system/network", "kube-system/dns", "monitoring/metrics", "default/shop"} {
		releases += repotest.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name,
			"spec: {interval: 1h, chart: {spec: {chart: any, sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}}}}")
	}
	dir := repotest.New(t, repotest.File("clusters/production/releases.yaml", releases)+`-- bootstrap/helmfile.d/apps.yaml.gotmpl --
{{- $root := requiredEnv "ROOT" }}
{{- /*
  A comment: of two lines.
*/ -}}
repositories:
  - {name: stable, url: "https://charts.example/stable"}
---
releases:
  - {name: dns, namespace: kube-system, needs: [kube-system/network]}
  - name: network
    namespace: kube-system
    chart: {{ $root }}/chart
  - {name: storage, namespace: storage, chart: stable/disks, version: 1.10, values: [values.yaml]}
  - {name: retired, chart: stable/retired, installed: false}
  - name: unknown
    chart: '{{ exec "script" }}'
  - {name: flux-operator, namespace: flux-system, needs: [dns]}
  - {name: shop, namespace: default, needs: [flux-system/flux-operator]}
-- bootstrap/helmfile.d/first.yaml --
helmDefaults:
  args: [--include-crds, --no-hooks]
releases:
  - {name: metrics, namespace: observability}
  - {name: gateways, chart: "oci://registry.example.com/gateways", version: 2.0.0}
-- tools/helmfile.yaml --
releases:
  - {name: shop, namespace: default}
`)
	text, err := Settings(t.Context(), dir, "")
	if err != nil {
		t.Fatal(err)
	}
	file, err := config.Parse(text)
	if err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	got := file.For("production").BeforeFlux
	for i := range got {
		got[i].Line = 0
	}
	want := []config.Early{
		{Release: "monitoring/metrics", Only: "crds"},
		{Chart: "oci://registry.example.com/gateways", Version: "2.0.0", Name: "gateways", Only: "crds"},
		{Release: "kube-system/network"},
		{Release: "kube-system/dns"},
		{Chart: "disks", Repository: "https://charts.example/stable", Version: "1.10", Name: "storage", Namespace: "storage"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("init wrote:\n%s", text)
	}
	for _, note := range []string{"installs unknown before Flux, and no HelmRelease", "installs storage before Flux, with values"} {
		if !strings.Contains(string(text), note) {
			t.Errorf("no note says %q:\n%s", note, text)
		}
	}
}
