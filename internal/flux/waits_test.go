package flux_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

const (
	kustomization = "apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization"
	helmRelease   = "apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease"
	resourceSet   = "apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet"
	widget        = "apiVersion: example.com/v1, kind: Widget"
)

func manifest(t *testing.T, kind, name, spec string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	text := fmt.Sprintf("{%s, metadata: {name: %s, namespace: ns, labels: {status: stable}}, spec: {%s}}", kind, name, spec)
	if err := yaml.Unmarshal([]byte(text), &u.Object); err != nil {
		t.Fatal(err)
	}
	return u
}

func TestAReadyExprIsEvaluated(t *testing.T) {
	other := manifest(t, kustomization, "other", "")
	for expression, want := range map[string]bool{
		"":     true,
		"true": false,
		"dep.metadata.labels['status'] == self.metadata.labels['status']": false,
		"has(dep.status)": false,
		"dep.status.conditions.exists(c, c.type == 'Ready')":                            false,
		"dep.status.conditions.all(c, c.status != 'False')":                             false,
		"dep.status.conditions.filter(c, c.type == 'Ready').all(c, c.status == 'True')": true,
		"dep.status.observedGeneration == dep.metadata.generation":                      true,
		"has(dep.status.lastAppliedRevision)":                                           true,
	} {
		unit := flux.SpecOf(manifest(t, kustomization, "unit", fmt.Sprintf("dependsOn: [{name: other, readyExpr: %q}]", expression)))
		dependency := unit.DependsOn()[0]
		if got := dependency.WaitsForReady(other, flux.Behaviour{}); got != want || unit.BadExpressions() != nil {
			t.Errorf("%q waits for Ready: %t, want %t; %v", expression, got, want, unit.BadExpressions())
		}
		if !dependency.WaitsForReady(other, flux.Newest.Behaviour("--feature-gates=AdditiveCELDependencyCheck=true")) {
			t.Errorf("%q does not add to the check for Ready", expression)
		}
	}
}

func TestAResourceSetOnlyWaitsForReadyIfItAsks(t *testing.T) {
	for entry, want := range map[string]bool{
		"":                                       false,
		"readyExpr: 'status.ready'":              false,
		"ready: true":                            true,
		"ready: true, readyExpr: 'status.ready'": true,
		"ready: true, readyExpr: 'has(spec.size)'": false,
	} {
		set := flux.SpecOf(manifest(t, resourceSet, "set", "dependsOn: [{"+widget+", name: w, namespace: ns, "+entry+"}]"))
		if got := set.DependsOn()[0].WaitsForReady(manifest(t, widget, "w", "size: 1"), flux.Behaviour{}); got != want {
			t.Errorf("%q waits for Ready: %t, want %t", entry, got, want)
		}
	}
}

func TestWhatAHealthCheckHeeds(t *testing.T) {
	target := manifest(t, widget, "w", "")
	for _, c := range []struct {
		kind, spec string
		release    flux.Release
		want       bool
	}{
		{kustomization, "", flux.Newest, true},
		{kustomization, "healthCheckExprs: [{" + widget + ", current: 'status.ready'}]", flux.Newest, true},
		{kustomization, "healthCheckExprs: [{" + widget + ", current: 'true'}]", flux.Newest, false},
		{kustomization, "healthCheckExprs: [{" + helmRelease + ", current: 'true'}]", flux.Newest, true},
		{helmRelease, "", flux.Newest, true},
		{helmRelease, "waitStrategy: {name: legacy}", flux.Newest, false},
		{helmRelease, "", 7, false},
	} {
		unit := flux.SpecOf(manifest(t, c.kind, "unit", c.spec))
		if got := unit.Heeds(object.Of(target), target, c.release.Behaviour("")); got != c.want {
			t.Errorf("%s with %q on %s: %t, want %t", unit.ID.Kind, c.spec, c.release, got, c.want)
		}
	}
}

func TestTimeouts(t *testing.T) {
	for _, c := range []struct {
		kind, spec string
		want       time.Duration
	}{
		{kustomization, "interval: 10m", 570 * time.Second},
		{kustomization, "interval: 10s", 30 * time.Second},
		{helmRelease, "", 5 * time.Minute},
		{helmRelease, "timeout: 1m, install: {timeout: 2m}", 2 * time.Minute},
	} {
		if got := flux.SpecOf(manifest(t, c.kind, "unit", c.spec)).Timeout("install"); got != c.want {
			t.Errorf("%q: %s, want %s", c.spec, got, c.want)
		}
	}
}
