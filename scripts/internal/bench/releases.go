package bench

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/bringup-dev/bringup/internal/cluster/embedded/programs"

	"github.com/bringup-dev/bringup/scripts/internal/edit"

	"github.com/bringup-dev/bringup/scripts/internal/module"
)

//go:embed render.sh
var renderScript string

// The ways that work on a generated repository of many releases.
const (
	Script    = "script"
	CheckCold = "check-cold"
	CheckWarm = "check-warm"
	Diff      = "diff"
	Gate      = "gate"
	// GateAlone has only the release that is bumped.
	GateAlone = "gate-alone"
)

const (
	releaseCount = 130
	// bumped is the release that gets a newer chart: a cert-manager.
	bumped = 3
)

// realChart is one of the lab's charts. Its values have each release differ, and leave the CRDs to the first.
type realChart struct{ url, version, values string }

var realCharts = []realChart{
	{"quay.io/jetstack/charts/cert-manager", module.PreviousCertManager.Version, "{crds: {enabled: FIRST}, podLabels: {team: NAME}, startupapicheck: {enabled: false}}"},
	{"docker.io/envoyproxy/gateway-helm", module.EnvoyGateway.Version, "{crds: {enabled: FIRST}, deployment: {pod: {labels: {team: NAME}}}, topologyInjector: {enabled: false}}"},
	{"ghcr.io/external-secrets/charts/external-secrets", "2.9.0", "{installCRDs: FIRST, podLabels: {team: NAME}, webhook: {create: false}, certController: {create: false}}"},
}

const unitTemplate = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: NAME, namespace: flux-system}
spec:
  interval: 1h
  path: ./apps/NAME
  prune: true
  wait: true
  sourceRef: {kind: GitRepository, name: flux-system}
`

const releaseTemplate = `apiVersion: v1
kind: Namespace
metadata: {name: NAME}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: NAME, namespace: NAME}
spec:
  interval: 1h
  url: oci://URL
  ref: {tag: VERSION}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: NAME, namespace: NAME}
spec:
  interval: 1h
  chartRef: {kind: OCIRepository, name: NAME}
  values: VALUES
`

// writeReleases makes a repository of one Kustomization and one release for each application.
func writeReleases(dir string, first, end int) (err error) {
	for i := first; i < end; i++ {
		chart, name := realCharts[i%len(realCharts)], fmt.Sprintf("app-%03d", i)
		fill := strings.NewReplacer("NAME", name, "URL", chart.url, "VERSION", chart.version, "FIRST", fmt.Sprint(i < len(realCharts)))
		for file, text := range map[string]string{
			"clusters/production/" + name + ".yaml": unitTemplate,
			"apps/" + name + "/kustomization.yaml":  "resources: [release.yaml]\n",
			"apps/" + name + "/release.yaml":        strings.Replace(releaseTemplate, "VALUES", chart.values, 1),
		} {
			path := filepath.Join(dir, file)
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(fill.Replace(text)), 0o644))
		}
	}
	return err
}

// timeReleases runs one of the ways above. What prepares it is not timed.
func (s Subject) timeReleases(ctx context.Context, way, dir string) (Run, error) {
	first, end := 0, releaseCount
	if way == GateAlone {
		first, end = bumped, bumped+1
	}
	bump := edit.Edit{Files: fmt.Sprintf("apps/app-%03d/release.yaml", bumped), Pattern: module.PreviousCertManager.Version, Replacement: module.CertManager.Version}
	if err := errors.Join(writeReleases(repository(dir), first, end), commit(ctx, repository(dir)), edit.Apply(repository(dir), bump)); err != nil {
		return Run{}, err
	}
	check, diff := []string{"bringup", "check"}, []string{"bringup", "diff", "--from", "main"}
	gate := []string{"bringup", "gate", "--from", "main", "--provider", "embedded", "--report-dir", dir}
	commands := map[string][][]string{
		Script:    {{"sh", "-c", renderScript, "sh", "pull"}, {"sh", "-c", renderScript, "sh", "render"}},
		CheckCold: {check},
		CheckWarm: {check, check},
		Diff:      {diff, diff},
		Gate:      {diff, gate},
		GateAlone: {diff, gate},
	}[way]
	built, err := programs.Locate()
	if err := errors.Join(err, built.Lend(filepath.Join(dir, "cache"))); err != nil {
		return Run{}, err
	}
	var timed Run
	for _, args := range commands {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Env = append(os.Environ(), "WORK="+dir, "BRINGUP_CACHE_DIR="+filepath.Join(dir, "cache"))
		seconds, err := s.run(cmd, dir)
		if timed.Seconds = seconds; err != nil {
			return Run{}, err
		}
	}
	return timed, nil
}
