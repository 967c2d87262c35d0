package bootstrap

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

// helm4Since is the first release that installs charts with Helm 4.
const helm4Since flux.Release = 8

const oneVersion = "the programs of that version could not be pulled, and those built from source have one version"

// watchedKinds are those without which the controllers of pins.Flux do not start.
var watchedKinds = []schema.GroupKind{object.Kustomization, object.HelmRelease, object.GitRepository, object.OCIRepository, object.Bucket}

// OnlyNewest says what follows if a provider can run no Flux but pins.Flux: a note, or an error if the repository cannot come up.
func OnlyNewest(r *repo.Repository, provider string) (note string, err error) {
	pin := r.Flux
	if pin.Release == flux.Newest {
		return "", nil
	}
	limit := fmt.Sprintf("the repository pins Flux %s%s, and without its images the %s provider runs only %s", pin.Version, placeOf(pin.Object), provider, pins.Flux)
	const fix = "On Linux, let it reach ghcr.io or name a --mirror; or use --provider kind"
	for _, kind := range watchedKinds {
		if needed := kind.WithVersion(flux.Newest.Preferred(kind)); bringsCRDs(r) && pin.Release < flux.Newest && !pin.Release.Serves(needed) {
			return "", fmt.Errorf("%s, whose controllers cannot start on the CRDs of %s. %s", limit, pin.Release, fix)
		}
	}
	// The repository's own copy of the CRDs is there from the start, and serves what it always did.
	if len(r.Bootstrap.Components) == 0 {
		for _, o := range r.Objects() {
			owner, kind := r.Owner(o.ID), o.GroupVersionKind()
			if pin.Release.Serves(kind) && !flux.Newest.Serves(kind) && (owner == nil || !owner.Suspended) {
				return "", fmt.Errorf("%s, which no longer serves %s as %s%s. %s", limit, o.ID, kind.GroupVersion(), placeOf(o), fix)
			}
		}
	}
	return limit + ", which runs in its place", nil
}

func placeOf(o *repo.Object) string {
	if o == nil || o.File == "" {
		return ""
	}
	return fmt.Sprintf(" (%s:%d)", o.File, o.Line)
}

// bringsCRDs reports whether the repository applies the CRDs of its own Flux. The operator applies those of the version that runs.
func bringsCRDs(r *repo.Repository) bool { return r.Flux.Object != nil && r.Bootstrap.Instance == nil }

// bundled lists the versions of Flux that the manifests have, the oldest first.
func bundled(manifests fs.FS) []*semver.Version {
	folders, _ := fs.ReadDir(manifests, "flux")
	var versions []*semver.Version
	for _, folder := range folders {
		if version, err := semver.NewVersion(folder.Name()); err == nil {
			versions = append(versions, version)
		}
	}
	return slices.SortedFunc(slices.Values(versions), (*semver.Version).Compare)
}

// newestBundled returns the newest version that a range allows, up to a release, or "".
func newestBundled(manifests fs.FS, wanted string, upTo flux.Release) string {
	for _, version := range slices.Backward(bundled(manifests)) {
		if allows(wanted, version.String()) && flux.Release(version.Minor()) <= upTo {
			return version.String()
		}
	}
	return ""
}

// nearestBundled returns the pinned version, or else the newest of its release or an earlier one, or else the oldest.
func nearestBundled(manifests fs.FS, pin repo.Pin) string {
	nearest := cmp.Or(newestBundled(manifests, pin.Version, pin.Release), newestBundled(manifests, "*", pin.Release))
	if all := bundled(manifests); nearest == "" && len(all) > 0 {
		return all[0].String()
	}
	return cmp.Or(nearest, pins.Flux)
}

// runs returns the release of Flux that the cluster starts with.
func (p *Plan) runs() flux.Release {
	if release, known := flux.Parse(p.Version, flux.Newest); known {
		return release
	}
	return p.pin.Release
}

// noteVersion reports that another version runs than the pinned one.
func (p *Plan) noteVersion(why string) {
	if p.pin.Version == "" || allows(p.pin.Version, p.Version) && p.runs() == p.pin.Release {
		return
	}
	p.StandIns = append(p.StandIns, report.StandIn{
		What: fmt.Sprintf("Flux %s runs in place of %s", p.Version, p.pin.Version), Why: why, Caveat: p.runs() != p.pin.Release,
	})
}

func allows(wanted, version string) bool {
	constraint, rangeErr := semver.NewConstraint(wanted)
	exact, versionErr := semver.NewVersion(version)
	return rangeErr == nil && versionErr == nil && constraint.Check(exact)
}

// imitate has a newer Flux behave as the pinned one does, where it has a feature gate for that.
func (p *Plan) imitate() {
	p.Gates = map[string]string{}
	for _, change := range []struct {
		since                  flux.Release
		controller, gate, what string
	}{
		{flux.StrictSince, "kustomize-controller", flux.StrictGate + "=false", "a variable with no value becomes a blank"},
		{helm4Since, "helm-controller", "UseHelm3Defaults=true", "releases are applied and awaited as by Helm 3"},
	} {
		if p.pin.Release < change.since && change.since <= p.runs() {
			p.Gates[change.controller] = change.gate
			p.StandIns = append(p.StandIns, report.StandIn{
				What: change.controller + " has the feature gate " + change.gate + ", unless the repository sets that gate",
				Why:  fmt.Sprintf("in Flux %s, %s", p.pin.Release, change.what),
			})
		}
	}
}

// Excuse returns why a failure may only be one because another Flux runs than the pinned one, or "".
func (p *Plan) Excuse(message string) string {
	pinned, running := p.pin.Release, p.runs()
	excused := flux.StoredFluxVersion.In(message) && pinned < running || flux.UnknownFluxField.In(message) && pinned > running
	if match := flux.MissingKind.Find(message); match != nil && strings.Contains(match[2], ".fluxcd.io/") {
		kind := schema.FromAPIVersionAndKind(match[2], match[1])
		excused = !running.Serves(kind) && (pinned.Serves(kind) || pinned > max(running, flux.Newest))
	}
	if !excused {
		return ""
	}
	return fmt.Sprintf("The test cluster runs Flux %s, and the repository pins %s, where this may work. "+
		"The kind provider runs the pinned version, from 2.2 on.", p.Version, p.pin.Version)
}
