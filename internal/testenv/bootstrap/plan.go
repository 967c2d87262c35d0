// Package bootstrap installs Flux in a new cluster, as the repository's real clusters get it.
package bootstrap

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/Masterminds/semver/v3"
	ssautil "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

var defaultComponents = []string{"source-controller", "kustomize-controller", "helm-controller", "notification-controller"}

// Plan is what installs Flux for one repository.
type Plan struct {
	// Version is the Flux release. It is empty when the operator will fetch one that it does not bundle,
	// or when the repository's own copy does not say.
	Version string
	// Artifact is where the operator must fetch Flux's manifests, or empty if it has them or the instance says where.
	Artifact string
	// Gates maps a controller to the feature gate, as NAME=VALUE, that makes it behave as the pinned one.
	Gates    map[string]string
	Images   []string
	StandIns []report.StandIn

	objects    []*unstructured.Unstructured
	components []string
	// manager is the field manager of the objects.
	manager string
	pin     repo.Pin
	// ownCNI is set when what Flux needs of the network is under test.
	ownCNI bool
}

// Options are the inputs of a plan.
type Options struct {
	// Manifests has the layout of pins.Manifests.
	Manifests fs.FS
	// Pinned is set when only pins.Flux can run.
	Pinned bool
	// Dir is a private folder to work in.
	Dir string
	// Overlays is the result of the function of that name.
	Overlays []string
}

// NewPlan chooses between the operator and a classic bootstrap.
func NewPlan(r *repo.Repository, options Options) (*Plan, error) {
	plan := &Plan{ownCNI: len(options.Overlays) > 0, manager: kube.FieldManager, pin: r.Flux}
	choose := plan.classic
	if r.Bootstrap.Instance != nil {
		choose = plan.withOperator
	}
	if err := choose(r, options); err != nil {
		return nil, fmt.Errorf("preparing Flux's manifests: %w", err)
	}
	if err := plan.overlay(r, options.Overlays); err != nil {
		return nil, err
	}
	plan.imitate()
	for _, name := range admission.IdleControllers {
		if slices.Contains(plan.components, name) {
			plan.StandIns = append(plan.StandIns, report.StandIn{
				What: name + " does not run",
				Why:  "a test cluster must not notify, scan or push: its kinds are installed, and its objects are marked Ready",
			})
		}
	}
	return plan, nil
}

// Images lists those of Flux and its operator that will run, given a folder with the published manifests.
func Images(r *repo.Repository, manifests string) ([]string, error) {
	dir, err := os.MkdirTemp("", "bringup-flux-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	plan, err := NewPlan(r, Options{Manifests: os.DirFS(manifests), Dir: dir})
	if err != nil {
		return nil, err
	}
	return plan.Images, nil
}

// atLeast reports whether Flux is known to be of a release or later.
func (p *Plan) atLeast(release string) bool {
	version, err := semver.NewVersion(p.Version)
	return err == nil && !version.LessThan(semver.MustParse(release))
}

// fetchEarly notes the image of a Deployment that is going to run.
func (p *Plan) fetchEarly(u *unstructured.Unstructured, rename func(string) string) {
	if !object.Of(u).Is(object.Deployment) || slices.Contains(admission.IdleControllers, u.GetName()) {
		return
	}
	for _, container := range object.Maps(u.Object, "spec", "template", "spec", "containers") {
		p.Images = append(p.Images, rename(object.String(container, "image")))
	}
}

func unchanged(image string) string { return image }

func readObjects(manifests fs.FS, path string) ([]*unstructured.Unstructured, error) {
	text, err := fs.ReadFile(manifests, path)
	if err != nil {
		return nil, err
	}
	return ssautil.ReadObjects(bytes.NewReader(text))
}
