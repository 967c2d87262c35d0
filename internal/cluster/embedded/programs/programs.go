// Package programs builds the embedded provider's programs from pinned Go modules, once for each user.
package programs

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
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

// Set is a finished build.
type Set struct{ dir string }

// Path returns a program: controlplane, operator, source-controller, kustomize-controller or helm-controller.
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

func (s Set) marker() string { return filepath.Join(s.dir, "complete") }

// Built reports whether the programs are there.
func (s Set) Built() bool {
	_, err := os.Stat(s.marker())
	return err == nil
}

// Locate returns where the programs of these pins are, or will be.
func Locate() (Set, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return Set{}, err
	}
	inputs := append([]string{goMod, goSum, controlPlaneMain, runtime.GOOS, runtime.GOARCH}, buildFlags()...)
	key := sha256.Sum256([]byte(strings.Join(inputs, "\x00")))
	return Set{filepath.Join(cache, "bringup", "programs", fmt.Sprintf("%x", key[:6]))}, nil
}

// Ensure builds the programs unless they are there. Runs at the same time share one build, and
// an interrupted build resumes from Go's own caches.
func Ensure(ctx context.Context, progress func(Progress)) (Set, error) {
	set, err := Locate()
	if err != nil || set.Built() {
		return set, err
	}
	if err := os.MkdirAll(set.dir, 0o755); err != nil {
		return Set{}, err
	}
	lock := flock.New(filepath.Join(set.dir, "lock"))
	defer lock.Close()
	if locked, _ := lock.TryLock(); !locked {
		progress(Progress{Step: "waiting for the build that another bringup has started"})
		if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
			return Set{}, err
		}
	}
	if set.Built() {
		return set, nil
	}
	if err := build(ctx, set, progress); err != nil {
		return Set{}, fmt.Errorf("building the embedded provider's programs: %w", err)
	}
	return set, os.WriteFile(set.marker(), nil, 0o644)
}
