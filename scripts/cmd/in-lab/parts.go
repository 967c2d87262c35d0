package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/scripts/internal/oci"

	"github.com/bringup-dev/bringup/internal/cluster/embedded/programs"
	"github.com/bringup-dev/bringup/scripts/internal/charts"
	"github.com/bringup-dev/bringup/scripts/internal/compile"
	"github.com/bringup-dev/bringup/scripts/internal/daggerimages"
	"github.com/bringup-dev/bringup/scripts/internal/debian"
	"github.com/bringup-dev/bringup/scripts/internal/images"
	"github.com/bringup-dev/bringup/scripts/internal/module"
	"github.com/bringup-dev/bringup/scripts/internal/node"
)

// A part is a group of images that LAB_ONLY and LAB_ALSO can name.
type part struct {
	name     string
	onDemand bool
	build    func(context.Context, *stock) error
}

var parts = []part{
	{name: "flux", build: addFlux},
	{name: "node", build: addNode},
	{name: "cert-manager", build: components(images.CertManager(module.CertManager), images.CertManager(module.PreviousCertManager))},
	{name: "external-secrets", build: components(images.ExternalSecrets())},
	{name: "envoy-gateway", build: components(images.EnvoyGateway())},
	{name: "trust-manager", build: components(images.TrustManager())},
	{name: "node-1.34", build: addOlderNode, onDemand: true},
	{name: "slow-mirror", build: addSlowMirror, onDemand: true},
	{name: "dagger", build: func(ctx context.Context, s *stock) error { return s.add(daggerimages.Layout(ctx)) }, onDemand: true},
}

// chooseParts reads two comma-separated lists. With no only, it takes every part that is not on demand.
func chooseParts(only, also string) ([]part, error) {
	asked := strings.Fields(strings.ReplaceAll(only+","+also, ",", " "))
	var known []string
	var chosen []part
	for _, p := range parts {
		known = append(known, p.name)
		if slices.Contains(asked, p.name) || only == "" && !p.onDemand {
			chosen = append(chosen, p)
		}
	}
	for _, name := range asked {
		if name != "none" && !slices.Contains(known, name) {
			return nil, fmt.Errorf("LAB_ONLY or LAB_ALSO names %q: the parts are %s, or none", name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}

// stock is what has been built for this run.
type stock struct {
	upstream   compile.Upstream
	root       debian.Root
	layouts    []string
	nodeImages []string
	// inNodes holds the layouts that no cluster pulls, and slow those of the slow mirror, if there is one.
	inNodes, slow []string
	// path has folders to put on the command's PATH.
	path []string
}

// buildStock always adds the charts and the small tool images, which need no compiling.
func buildStock(ctx context.Context, upstream compile.Upstream, chosen []part) (*stock, error) {
	root, err := debian.Bootstrap(ctx)
	if err != nil {
		return nil, err
	}
	s := &stock{upstream: upstream, root: root}
	if err := s.add(charts.Layout(ctx)); err != nil {
		return nil, err
	}
	if err := s.add(images.Tools(ctx, root)); err != nil {
		return nil, err
	}
	for _, p := range chosen {
		if err := p.build(ctx, s); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *stock) add(layout string, err error) error {
	s.layouts = append(s.layouts, layout)
	return err
}

func components(list ...images.Component) func(context.Context, *stock) error {
	return func(ctx context.Context, s *stock) error {
		for _, component := range list {
			if err := s.add(component.Layout(ctx, s.upstream)); err != nil {
				return err
			}
		}
		return nil
	}
}

func addFlux(ctx context.Context, s *stock) error {
	embedded, err := embeddedPrograms(ctx)
	if err != nil {
		return err
	}
	return s.add(images.Flux(ctx, embedded))
}

func addNode(ctx context.Context, s *stock) error {
	embedded, err := embeddedPrograms(ctx)
	if err != nil {
		return err
	}
	release, err := node.Compiled(ctx, s.upstream, embedded)
	if err != nil {
		return err
	}
	return s.addRelease(ctx, node.Version, release)
}

func addOlderNode(ctx context.Context, s *stock) error {
	embedded, err := embeddedPrograms(ctx)
	if err != nil {
		return err
	}
	release, err := node.Older(ctx, embedded)
	if err != nil {
		return err
	}
	return s.addRelease(ctx, node.OlderVersion, release)
}

func (s *stock) addRelease(ctx context.Context, version string, release node.Release) error {
	kind, err := s.upstream.Build(ctx, compile.Program{Name: "kind", Package: module.Kind.Path})
	if err != nil {
		return err
	}
	s.path = append(s.path, filepath.Dir(kind), release.Bin)
	layouts, err := node.Builder{Root: s.root, Upstream: s.upstream}.Layouts(ctx, release)
	s.layouts, s.inNodes = append(s.layouts, layouts...), append(s.inNodes, layouts...)
	s.nodeImages = append(s.nodeImages, node.Image(version))
	if err != nil {
		return err
	}
	return s.add(release.Published(ctx))
}

// addSlowMirror compresses the images of the parts before it. A later layout takes the place of an earlier one's tags.
func addSlowMirror(ctx context.Context, s *stock) error {
	for _, layout := range s.layouts {
		if slices.Contains(s.inNodes, layout) {
			continue
		}
		compressed, err := oci.Compressed(ctx, layout)
		if err != nil {
			return err
		}
		s.slow = append(s.slow, layout, compressed)
	}
	return nil
}

func embeddedPrograms(ctx context.Context) (programs.Set, error) {
	var last time.Time
	return programs.Ensure(ctx, func(p programs.Progress) {
		if time.Since(last) > 30*time.Second {
			last = time.Now()
			log.Printf("%s: %.0f%%", p.Step, 100*p.Fraction)
		}
	})
}
