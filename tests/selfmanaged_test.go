package tests

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fluxcd/flux2/v2/pkg/manifestgen/install"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/cluster/embedded/programs"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/internal/repo/repotest"
)

// The e2e tests have the fixture as it is. Here the operator's release has a name that changes those of its objects.
func TestChartsTakeTheOperatorAndItsInstanceOver(t *testing.T) {
	t.Parallel()
	dir := fixturetest.Copy(t, "fixtures/flux-by-charts")
	fixturetest.Edit(t, dir, "flux/flux-operator.yaml", "releaseName: flux-operator", "targetNamespace: flux-system")
	fixturetest.Edit(t, dir, "features/takeover.feature", `"flux-system/flux-operator" satisfies "`,
		`"flux-system/flux-system-flux-operator" satisfies "metadata.generation > 1 && `)
	fixturetest.Embedded(t, "test", dir, "--env", "production").WantCode(0).WantOutput("4 scenarios passed")
}

func TestAnOperatorThatComesAfterFluxIsWatched(t *testing.T) {
	t.Parallel()
	set, err := programs.Locate()
	dir := repotest.New(t, repotest.File("clusters/production/flux-system/gotk-components.yaml", fluxManifests(t, "v"+pins.Flux))+
		repotest.File("clusters/production/units.yaml", repotest.Kustomization("operator", "wait: true"), repotest.Kustomization("sets", "dependsOn: [{name: operator}]"))+
		repotest.File("operator/release.yaml", repotest.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/flux-operator",
			"spec: {interval: 1h, chart: {spec: {chart: ./flux-operator, sourceRef: {kind: GitRepository, name: flux-system}}}}"))+
		repotest.File("sets/shop.yaml", repotest.Object("fluxcd.controlplane.io/v1", "ResourceSet", "flux-system/shop",
			"spec: {resources: [{apiVersion: v1, kind: Namespace, metadata: {name: shop}}]}")))
	err = errors.Join(err,
		os.CopyFS(filepath.Join(dir, "flux-operator"), os.DirFS(fixturetest.Path(t, "fixtures/flux-by-charts/charts/flux-operator"))),
		os.CopyFS(filepath.Join(dir, "flux-operator/crds"), os.DirFS(filepath.Join(set.OperatorConfig(), "crd/bases"))))
	if err != nil {
		t.Fatal(err)
	}
	run := fixturetest.Embedded(t, "test", dir, "--env", "production").WantCode(0)
	if !run.Unit("ResourceSet/flux-system/shop").Ready || strings.Contains(run.Output(), "FluxInstance") {
		t.Errorf("want the ResourceSet Ready, and no FluxInstance:\n%s", run.Output())
	}
}

// fluxManifests returns what `flux install --export` of a version prints.
func fluxManifests(t *testing.T, version string) string {
	t.Helper()
	set, err := programs.Locate()
	base := t.TempDir()
	if err := errors.Join(err, os.CopyFS(base, os.DirFS(filepath.Join(set.OperatorConfig(), "data", "flux", version)))); err != nil {
		t.Fatal(err)
	}
	options := install.MakeDefaultOptions()
	options.Version = version
	manifest, err := install.Generate(options, base)
	if err != nil {
		t.Fatal(err)
	}
	return manifest.Content
}

// olderRepository has a variable with no value, which only Flux 2.9 refuses.
func olderRepository(t *testing.T, files ...string) string {
	t.Helper()
	return repotest.New(t, strings.Join(files, "")+
		repotest.File("clusters/production/apps.yaml", repotest.Kustomization("apps", "wait: true, postBuild: {substitute: {NAME: shop}}"))+
		repotest.File("apps/settings.yaml", repotest.ConfigMap("default/settings", `greeting: "hello ${NAME}${SUFFIX}"`)))
}

func TestAKustomizationOfFluxsManifestsTakesFluxOver(t *testing.T) {
	t.Parallel()
	var artifact bytes.Buffer
	zipped := gzip.NewWriter(&artifact)
	files := tar.NewWriter(zipped)
	err := files.AddFS(fstest.MapFS{"gotk-components.yaml": {Data: []byte(fluxManifests(t, "v2.8.8")), Mode: 0o644}})
	if err := errors.Join(err, files.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	mirror := fixturetest.NewMirror(t)
	mirror.AddArtifact("fluxcd/flux-manifests:v2.8.8", "application/vnd.cncf.flux.config.v1+json", "application/vnd.cncf.flux.content.v1.tar+gzip", artifact.Bytes())
	dir := olderRepository(t, `-- clusters/production/flux.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: flux-manifests, namespace: flux-system}
spec: {interval: 1h, url: "oci://ghcr.io/fluxcd/flux-manifests", ref: {tag: v2.8.8}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  wait: true
  sourceRef: {kind: OCIRepository, name: flux-manifests}
  patches:
    - target: {kind: NetworkPolicy}
      patch: '{$patch: delete, apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: any}}'
-- features/flux.feature --
Feature: Flux manages itself
  Scenario: It is the repository's
    Then the Deployment "flux-system/source-controller" satisfies "metadata.labels['app.kubernetes.io/version'] == 'v2.8.8'"
    And the ConfigMap "default/settings" satisfies "data.greeting == 'hello shop'"
    And the NetworkPolicy "flux-system/allow-egress" does not exist
`)
	fixturetest.Embedded(t, "test", dir, "--env", "production", "--mirror", mirror.URL).WantCode(0).
		WantOutput("the repository pins Flux v2.8.8 (clusters/production/flux.yaml:", "2 scenarios passed")
}

// The CRDs of Flux 2.7 drop the inventory that the provider's helm-controller writes.
func TestTheObjectsOfAReleaseAreSeenWithoutAnInventory(t *testing.T) {
	t.Parallel()
	crd, err := os.ReadFile(fixturetest.Path(t, "fixtures/layouts/flat/setup/crds/queue.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	dir := olderRepository(t,
		repotest.File("clusters/production/flux-system/gotk-components.yaml", fluxManifests(t, "v2.7.5")),
		repotest.File("clusters/production/crd.yaml", string(crd)),
		repotest.File("clusters/production/broker.yaml", repotest.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/broker",
			"spec: {interval: 1h, install: {disableWait: true}, chart: {spec: {chart: ./broker, sourceRef: {kind: GitRepository, name: flux-system}}}}")),
		repotest.File("broker/Chart.yaml", "{apiVersion: v2, name: broker, version: 1.0.0}\n"),
		repotest.File("broker/templates/crd.yaml", string(crd)),
		repotest.File("broker/templates/broker.yaml", repotest.Object("apps/v1", "Deployment", "broker", "spec: {selector: {matchLabels: {app: broker}}, "+
			"template: {metadata: {labels: {app: broker}}, spec: {serviceAccountName: nobody, containers: [{name: main, image: busybox:1.37}]}}}")))
	fixturetest.Embedded(t, "test", dir, "--env", "production", skipCheck).WantCode(1).WantErrors(
		fixturetest.Culprit{Rule: check.TwoOwners, Object: release + "broker", Says: []string{"queues.example.com"}},
		fixturetest.Culprit{Rule: diagnose.PodCannotStart, Object: release + "broker", Says: []string{"Deployment/flux-system/broker", "nobody"}},
	)
}

func TestAFluxThatTheProviderCannotRunIsToldAtOnce(t *testing.T) {
	t.Parallel()
	dir := olderRepository(t, repotest.File("clusters/production/flux-system/gotk-components.yaml", fluxManifests(t, "v2.4.0")))
	run := fixturetest.Embedded(t, "test", dir, "--env", "production").WantCode(3).WantErrors().WantOutput("pins Flux v2.4.0", "--provider kind")
	if strings.Contains(run.Output(), "creating the cluster") {
		t.Errorf("a cluster was made:\n%s", run.Output())
	}
}

// The object is in a chart, so only the cluster can show its API version.
func TestAnAPIThatOnlyThePinnedFluxServesGivesNoVerdict(t *testing.T) {
	t.Parallel()
	for version, code := range map[string]int{"2.6.x": 3, "2.8.x": 1} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			dir := olderRepository(t,
				repotest.File("clusters/production/flux.yaml",
					repotest.Object("fluxcd.controlplane.io/v1", "FluxInstance", "flux-system/flux", "spec: {distribution: {registry: ghcr.io/fluxcd, version: "+version+"}}"),
					repotest.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/tenant",
						"spec: {interval: 1h, chart: {spec: {chart: ./tenant, sourceRef: {kind: GitRepository, name: flux-system}}}}")),
				repotest.File("tenant/Chart.yaml", "{apiVersion: v2, name: tenant, version: 1.0.0}\n"),
				repotest.File("tenant/templates/source.yaml", repotest.Object("source.toolkit.fluxcd.io/v1beta2", "HelmRepository", "charts",
					`spec: {type: oci, url: "oci://registry.example.com/charts"}`)))
			fixturetest.Embedded(t, "test", dir, "--env", "production").WantCode(code).WantOutput("source.toolkit.fluxcd.io/v1beta2")
		})
	}
}
