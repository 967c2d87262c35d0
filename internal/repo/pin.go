package repo

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
)

// Pin is the Flux that an environment runs.
type Pin struct {
	// Version is the version or range that the repository gives. It is empty if it gives none.
	Version string
	// Release is the minor version that this means; without a Version, the newest that bringup knows.
	Release flux.Release
	// Object is what installs it: a FluxInstance, the Deployment of kustomize-controller, a Kustomization or a
	// HelmRelease. It is nil if only a kustomization with a remote base does.
	Object *Object
	flux.Behaviour
}

var (
	// fluxManifests matches the URLs of the repository and the artifacts that hold Flux's own manifests.
	fluxManifests = regexp.MustCompile(`/fluxcd/flux2$|/flux-manifests$`)
	// remoteInstall matches a remote base that installs Flux, and its version.
	remoteInstall = regexp.MustCompile(`(?m)^[^#\n]*fluxcd/flux2(?:\.git)?/+(?:manifests/install/?\?(?:ref|version)=|releases/download/)(v[0-9][-.0-9a-z]*)`)
)

// pin finds the version of Flux. What the cluster itself applies beats what only starts it.
func (r *reader) pin() Pin {
	for _, find := range []func() (Pin, bool){r.pinOfInstance, r.pinOfComponents, r.pinOfUnit, r.pinOfRemoteBase} {
		pin, found := find()
		if !found {
			continue
		}
		var gates []byte
		if pin.Object != nil {
			gates, _ = json.Marshal(pin.Object.Object)
		}
		pin.Behaviour = pin.Release.Behaviour(string(gates))
		return pin
	}
	return Pin{Release: flux.Newest}
}

func (r *reader) pinOfInstance() (Pin, bool) {
	instance := r.Bootstrap.Instance
	if instance == nil || instance.File == "" {
		return Pin{}, false
	}
	// A range means the newest release in the manifests that the operator fetches, or else in those that it has.
	newest := flux.Newest
	if artifact := object.String(instance.Object, "spec", "distribution", "artifact"); artifact != "" {
		artifact, _, _ = strings.Cut(artifact, "@")
		newest = flux.NewestOfOperator(artifact[strings.LastIndex(artifact, ":")+1:])
	} else if release := r.Bootstrap.OperatorRelease; release != nil {
		newest = flux.NewestOfOperator(r.chartVersion(release))
	}
	version := object.String(instance.Object, "spec", "distribution", "version")
	release, found := flux.Parse(version, newest)
	return Pin{Version: version, Release: release, Object: instance}, found
}

func (r *reader) pinOfComponents() (Pin, bool) {
	controller := first(r.Bootstrap.Components, isKustomizeController)
	if controller == nil {
		return Pin{}, false
	}
	label := controller.GetLabels()["app.kubernetes.io/version"]
	labelled, isLabelled := flux.Parse(label, flux.Newest)
	// The image is what runs, and a bot may have raised it alone.
	for _, container := range object.Maps(controller.Object, "spec", "template", "spec", "containers") {
		image, _, _ := strings.Cut(path.Base(object.String(container, "image")), "@")
		name, tag, _ := strings.Cut(image, ":")
		if release, found := flux.OfController(tag); found && name == controller.ID.Name && (!isLabelled || release != labelled) {
			return Pin{Version: release.String() + ".x", Release: release, Object: controller}, true
		}
	}
	return Pin{Version: label, Release: labelled, Object: controller}, isLabelled
}

func (r *reader) pinOfUnit() (Pin, bool) {
	for _, u := range r.Units {
		if r.InstallsFlux(u) && !u.Suspended {
			version := refVersion(r.Find(u.Source))
			if release, found := flux.Parse(version, flux.Newest); found {
				return Pin{Version: version, Release: release, Object: u.Object}, true
			}
		}
	}
	if chart := r.releaseOf("flux2"); chart != nil {
		release, found := flux.OfChart(r.chartVersion(chart))
		return Pin{Version: release.String() + ".x", Release: release, Object: chart}, found
	}
	return Pin{}, false
}

// InstallsFlux reports whether a unit is a Kustomization of Flux's published manifests.
func (r *Repository) InstallsFlux(u *Unit) bool {
	source := r.Find(u.Source)
	if !u.ID.Is(object.Kustomization) || source == nil || r.IsIdle(u.ID) {
		return false
	}
	return fluxManifests.MatchString(address(source.Spec().URL())) &&
		(source.ID.Is(object.OCIRepository) || PathOf(u) == "manifests/install")
}

// pinOfRemoteBase reads the kustomization that the environment applies, or else the nearest that is applied by hand.
func (r *reader) pinOfRemoteBase() (Pin, bool) {
	version, best := "", -1
	for _, f := range r.files.Files {
		if !build.IsKustomization(f.Path) || !bytes.Contains(f.Data, []byte("fluxcd/flux2")) {
			continue
		}
		_, applied := r.inputs[f.Path]
		nearness := 0
		for dir := path.Dir(f.Path); nearness == 0; dir = path.Dir(dir) {
			if dir == "." || inAny(r.entry.Path+"/", []string{dir}) {
				nearness = len(dir)
			}
		}
		if applied {
			nearness = len(r.entry.Path) + 1
		}
		if match := remoteInstall.FindSubmatch(f.Data); match != nil && nearness > best {
			version, best = string(match[1]), nearness
		}
	}
	release, found := flux.Parse(version, flux.Newest)
	return Pin{Version: version, Release: release}, found && version != ""
}

// chartVersion returns the version or range of a release's chart.
func (r *Repository) chartVersion(release *Object) string {
	if source := r.Find(release.Spec().Source().ID); source != nil && object.Map(release.Object, "spec", "chartRef") != nil {
		return cmp.Or(object.String(source.Object, "spec", "version"), refVersion(source))
	}
	return object.String(release.Object, "spec", "chart", "spec", "version")
}

func refVersion(source *Object) string {
	ref := refOf(source)
	tag, _, _ := strings.Cut(object.String(ref, "tag"), "@")
	return cmp.Or(object.String(ref, "semver"), tag)
}
