// Package programs gets the embedded provider's programs, out of their published images or from pinned Go modules, once for each user.
package programs

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/source/cache"
)

// The module that the programs are built in. Its files end in .txt, or Go would leave them out of this one.
var (
	//go:embed module/go.mod.txt
	goMod string
	//go:embed module/go.sum.txt
	goSum string
	//go:embed module/controlplane.go.txt
	controlPlaneMain string
)

// Progress is the state of a first build.
type Progress struct {
	Step     string
	Fraction float64
	// Left is extrapolated from this machine's pace; it is zero until there is enough to go on.
	Left time.Duration
}

// ControlPlane names its programs.
var ControlPlane = []string{"etcd", "kube-apiserver", "kube-controller-manager"}

// Set is a finished build.
type Set struct{ dir string }

// Path returns a program: one of ControlPlane, operator, source-controller, kustomize-controller or helm-controller.
func (s Set) Path(name string) string { return filepath.Join(s.dir, "bin", name) }

// Warm reads programs ahead of their start, which from a cold disk would otherwise take seconds, page by page.
func (s Set) Warm(names ...string) {
	for _, name := range names {
		if file, err := os.Open(s.Path(name)); err == nil {
			_, _ = io.Copy(io.Discard, file) // Starting the program reports what is wrong with it.
			_ = file.Close()
		}
	}
}

// OperatorConfig returns the operator's config folder, which has its manifests and those of Flux.
func (s Set) OperatorConfig() string { return filepath.Join(s.dir, "src", operatorFolder, "config") }

// Manifests returns a folder with the layout of the operator's published manifests.
func (s Set) Manifests() string { return filepath.Join(s.dir, "manifests") }

// Built reports whether the programs are there.
func (s Set) Built() bool { return cache.Folder{Path: s.dir}.Whole() }

func folder() (cache.Folder, error) {
	kept, err := cache.Open()
	if err != nil {
		return cache.Folder{}, err
	}
	inputs := append([]string{goMod, goSum, controlPlaneMain, runtime.GOOS, runtime.GOARCH}, buildFlags()...)
	return kept.Folder(cache.Programs, strings.Join(inputs, "\x00"))
}

// Locate returns where the programs of these pins are, or will be.
func Locate() (Set, error) {
	place, err := folder()
	return Set{place.Path}, err
}

// Ensure builds the programs unless they are there. Runs at the same time share one build, and
// an interrupted build resumes from Go's own caches.
func Ensure(ctx context.Context, progress func(Progress)) (Set, error) {
	place, err := folder()
	if err != nil {
		return Set{}, err
	}
	set := Set{place.Path}
	waiting := func() { progress(Progress{Step: "waiting for the build that another bringup has started"}) }
	if err := place.Use(ctx, waiting, func() error { return build(ctx, set, progress) }); err != nil {
		return Set{}, fmt.Errorf("building the embedded provider's programs: %w", err)
	}
	return set, nil
}

// Lend lets another cache use the programs of this one.
func (s Set) Lend(cacheDir string) error {
	return errors.Join(os.MkdirAll(cacheDir, 0o700), os.Symlink(filepath.Dir(s.dir), filepath.Join(cacheDir, string(cache.Programs))))
}
