package chart

import (
	"slices"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

func TestTheCRDsFollowTheReleasesValuesUnlessTheyGiveNone(t *testing.T) {
	crd := func(name string) string {
		return repotest.Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, "spec: {}")
	}
	for values, want := range map[string]string{
		"{}":                          "queues",
		"{topics: true}":              "queues topics",
		"{topics: true, crds: false}": "topics",
		"{crds: false}":               "queues",
	} {
		dir := repotest.New(t, repotest.File("bringup.yaml", "beforeFlux: [{release: broker, only: crds}]\n")+
			repotest.File("clusters/production/broker.yaml",
				repotest.Object("v1", "Secret", "flux-system/values", `stringData: {values.yaml: "`+values+`"}`),
				repotest.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/broker",
					"spec: {valuesFrom: [{kind: Secret, name: values}], chart: {spec: {chart: ./broker, sourceRef: {kind: GitRepository, name: flux-system}}}}"))+
			repotest.File("broker/Chart.yaml", "{apiVersion: v2, name: broker, version: 1.0.0, dependencies: [{name: kinds, version: 1.0.0, condition: crds}]}\n")+
			repotest.File("broker/values.yaml", "crds: true\n")+
			repotest.File("broker/templates/settings.yaml", repotest.ConfigMap("settings", ""))+
			repotest.File("broker/templates/topics.yaml", "{{ if .Values.topics }}\n", crd("topics"), "{{ end }}\n")+
			repotest.File("broker/charts/kinds/Chart.yaml", "{apiVersion: v2, name: kinds, version: 1.0.0}\n")+
			repotest.File("broker/charts/kinds/crds/queues.yaml", crd("queues")))
		r, _ := repotest.Load(t, dir, "production")
		entry := r.Bootstrap.Charts[0]
		release := must(NewRelease(r, entry, must(Fetch(t.Context(), nil, entry.Source))))
		var got []string
		for _, u := range must(release.render(t.Context(), capabilities{})) {
			got = append(got, u.GetName())
		}
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s gives %v, want %s", values, got, want)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestValuesFilesReplaceThoseOfALocalChart(t *testing.T) {
	source := repo.ChartSource{Chart: "app", ValuesFiles: []string{"./small.yaml", "absent.yaml"}, Files: snapshot.Of([]snapshot.File{
		{Path: "app/Chart.yaml", Data: []byte("{apiVersion: v2, name: app, version: 1.0.0}")},
		{Path: "app/values.yaml", Data: []byte("{size: large, colour: red}")},
		{Path: "small.yaml", Data: []byte("size: small")},
	})}
	if _, err := Fetch(t.Context(), nil, source); err == nil || !strings.Contains(err.Error(), "absent.yaml") {
		t.Errorf("a missing file gave %v", err)
	}
	source.Lenient = true
	if values := must(must(Fetch(t.Context(), nil, source)).load()).Values; len(values) != 1 || values["size"] != "small" {
		t.Errorf("the values are %v", values)
	}
}
