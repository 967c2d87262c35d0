package bootstrap

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/testenv/tuning"
)

// someManifests has the layout of pins.Manifests, with one small Deployment for each controller.
func someManifests() fstest.MapFS {
	deployment := func(name, version string) *fstest.MapFile {
		return &fstest.MapFile{Data: fmt.Appendf(nil, `apiVersion: apps/v1
kind: Deployment
metadata: {name: %s}
spec:
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: manager, image: "fluxcd/%[1]s:%s", args: [a, b, c, d, e, f, g, h]}]}
`, name, version)}
	}
	files := fstest.MapFS{"flux-operator/install.yaml": deployment("flux-operator", pins.Operator)}
	for _, version := range []string{"2.3.0", "2.7.4", "2.7.5", "2.8.8", pins.Flux} {
		for _, name := range defaultComponents {
			files["flux/v"+version+"/"+name+".yaml"] = deployment(name, version)
		}
		files["flux/v"+version+"/rbac.yaml"] = &fstest.MapFile{Data: []byte(repotest.Object("v1", "ServiceAccount", "any", ""))}
		files["flux/v"+version+"/policies.yaml"] = &fstest.MapFile{Data: []byte(repotest.Object("networking.k8s.io/v1", "NetworkPolicy", "any", ""))}
	}
	return files
}

func load(t *testing.T, objects ...string) *repo.Repository {
	t.Helper()
	r, _ := repotest.Load(t, repotest.New(t, repotest.File("clusters/production/flux.yaml", objects...)), "production")
	return r
}

func instance(version string) string {
	return repotest.Object("fluxcd.controlplane.io/v1", "FluxInstance", "flux-system/flux", "spec: {distribution: {registry: ghcr.io/fluxcd, version: "+version+"}}")
}

func byKustomization(version string) string {
	return repotest.Object("source.toolkit.fluxcd.io/v1", "OCIRepository", "flux-system/manifests", `spec: {url: "oci://ghcr.io/fluxcd/flux-manifests", ref: {tag: `+version+"}}") +
		repotest.Object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux-system/flux", "spec: {sourceRef: {kind: OCIRepository, name: manifests}}")
}

func operatorRelease(version string) string {
	return repotest.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/flux-operator",
		"spec: {chart: {spec: {chart: flux-operator, version: "+version+", sourceRef: {kind: HelmRepository, name: charts}}}}")
}

func TestThePinnedFluxRunsOrTheNearest(t *testing.T) {
	for _, c := range []struct{ repository, version, artifact, standIn string }{
		{byKustomization("v2.7.4"), "2.7.4", "", ""},
		{byKustomization("v2.7.1"), "2.7.5", "", "Flux 2.7.5 runs in place of v2.7.1"},
		{byKustomization("v2.5.1"), "2.3.0", "", "Flux 2.3.0 runs in place of v2.5.1"},
		{byKustomization("v2.1.2"), "2.3.0", "", "Flux 2.3.0 runs in place of v2.1.2"},
		{instance("2.7.x"), "2.7.5", "", ""},
		{instance("2.x") + operatorRelease("0.45.0"), "2.8.8", ":v" + pins.Operator, "then takes it over"},
		{instance("2.30.x"), "", ":latest", "takes Flux 2.30.x from"},
	} {
		plan, err := NewPlan(load(t, c.repository), Options{Manifests: someManifests(), Dir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		said := fmt.Sprint(plan.StandIns)
		if plan.Version != c.version || !strings.HasSuffix(plan.Artifact, c.artifact) || (plan.Artifact == "") != (c.artifact == "") ||
			!strings.Contains(said, c.standIn) || c.standIn == "" && strings.Contains(said, "in place of") || len(plan.Gates) > 0 {
			t.Errorf("%s\ngot Flux %q from %q with %v: %s", c.repository, plan.Version, plan.Artifact, plan.Gates, said)
		}
		if c.version != "" && !slices.ContainsFunc(plan.Images, func(image string) bool { return strings.HasSuffix(image, "helm-controller:"+c.version) }) {
			t.Errorf("Flux %s has the images %v", c.version, plan.Images)
		}
	}
}

func TestAnAPIThatOnlyThePinnedFluxServesIsToldBeforeTheCluster(t *testing.T) {
	old := repotest.Object(object.SourceGroup+"/v1beta2", "HelmRepository", "flux-system/charts", `spec: {url: "https://charts.example"}`)
	if _, err := OnlyNewest(load(t, instance("2.6.x"), old), "embedded"); err == nil || !strings.Contains(err.Error(), "HelmRepository/flux-system/charts") {
		t.Errorf("an old API gave %v", err)
	}
	if note, err := OnlyNewest(load(t, instance("2.6.x")), "embedded"); err != nil || !strings.Contains(note, "pins Flux 2.6.x (clusters/production/flux.yaml:") {
		t.Errorf("an old pin gave %q, %v", note, err)
	}
	if note, err := OnlyNewest(load(t, instance("2.x"), old), "embedded"); err != nil || note != "" {
		t.Errorf("the provider's own version gave %q, %v", note, err)
	}
}

func TestAFluxThatIsTakenOverFetchesThroughItsService(t *testing.T) {
	for repository, direct := range map[string]bool{
		instance("2.x"): true,
		instance("2.x") + operatorRelease("0.59.0"): false,
		byKustomization("v" + pins.Flux):            false,
	} {
		if got := tuning.Choose(tuning.Flux, new(Plan).TuningFacts(load(t, repository))).Has(tuning.DirectArtifacts); got != direct {
			t.Errorf("%s\nfetches from the pod's address: %t", repository, got)
		}
	}
}
