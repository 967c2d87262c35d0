package bootstrap

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/flux2/v2/pkg/manifestgen/install"
	ssautil "github.com/fluxcd/pkg/ssa/utils"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/internal/repo"
)

// extraComponents maps an API group to the components that `flux bootstrap --components-extra` adds for it.
var extraComponents = map[string][]string{
	object.ImageGroup:      {"image-reflector-controller", "image-automation-controller"},
	object.ExtensionsGroup: {"source-watcher"},
}

// classic installs what `flux bootstrap` would: the repository's own copy of Flux, or else a generated one.
func (p *Plan) classic(r *repo.Repository, options Options) error {
	for _, own := range r.Bootstrap.Components {
		p.objects = append(p.objects, own.DeepCopy())
		if own.ID.Is(object.Deployment) {
			p.components = append(p.components, own.ID.Name)
			p.Version = strings.TrimPrefix(own.GetLabels()["app.kubernetes.io/version"], "v")
		}
	}
	if len(p.components) == 0 {
		if err := p.generate(r, options); err != nil {
			return err
		}
	}
	// A bot may have raised the images, and left the label.
	if p.runs() != p.pin.Release && len(r.Bootstrap.Components) > 0 && p.pin.Version != "" {
		p.Version = p.pin.Release.String() + ".0"
	}
	switch {
	case options.Pinned && bringsCRDs(r):
		p.Version = pins.Flux
		p.noteVersion(oneVersion + "; the CRDs and flags are the repository's")
	case options.Pinned:
		p.Version = pins.Flux
		p.noteVersion(oneVersion)
	case len(r.Bootstrap.Components) == 0 && bringsCRDs(r):
		p.noteVersion("it is the nearest whose manifests bringup has; " + p.pin.Object.ID.String() + " then replaces it")
	case len(r.Bootstrap.Components) == 0:
		p.noteVersion("it is the nearest whose manifests bringup has")
	}
	for _, u := range p.objects {
		p.fetchEarly(u, unchanged)
	}
	return nil
}

// generate makes the manifests of the pinned version, or of the nearest one.
func (p *Plan) generate(r *repo.Repository, options Options) error {
	p.Version, p.components = nearestBundled(options.Manifests, p.pin), slices.Clone(defaultComponents)
	for _, unit := range r.Units {
		for _, o := range unit.Objects {
			if extra := extraComponents[o.ID.Group]; extra != nil && !slices.Contains(p.components, extra[0]) {
				p.components = append(p.components, extra...)
			}
		}
	}
	// Given a folder of manifests, manifestgen works in it and downloads nothing.
	base := filepath.Join(options.Dir, "manifestgen")
	release, err := fs.Sub(options.Manifests, "flux/v"+p.Version)
	if err != nil {
		return err
	}
	if err := os.CopyFS(base, release); err != nil {
		return err
	}
	defer os.RemoveAll(base)
	// An older release lacks the newer components.
	p.components = slices.DeleteFunc(p.components, func(name string) bool {
		_, err := fs.Stat(release, name+".yaml")
		return err != nil
	})
	settings := install.MakeDefaultOptions()
	settings.Version, settings.Namespace, settings.Components = "v"+p.Version, r.Bootstrap.Namespace, p.components
	// Whatever takes Flux over brings the policies that the repository wants, and would not remove others.
	settings.NetworkPolicy = !bringsCRDs(r)
	manifest, err := install.Generate(settings, base)
	if err != nil {
		return err
	}
	p.objects, err = ssautil.ReadObjects(strings.NewReader(manifest.Content))
	if err == nil && bringsCRDs(r) {
		p.leaveTo(p.pin.Object)
	}
	return err
}
