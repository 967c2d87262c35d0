package embedded

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/embedded/programs"
	"github.com/bringup-dev/bringup/internal/pins"
)

// choice is where the programs of a cluster come from: their published images, or the build from source.
type choice struct {
	// kubernetes is the version that runs.
	kubernetes string
	minor      int
	// manifests is the operator's folder.
	manifests string
	build     programs.Set
	// flux is nil if the build runs.
	flux *cluster.Flux
}

// choose prefers a build that is there and has the right versions, then the published programs, and then a new build.
// Unless it may pull, it asks no registry, and so repeats an earlier choice.
func choose(ctx context.Context, spec cluster.Spec, mayPull bool) (*choice, error) {
	_, builtMinor, _ := cluster.LocalVersion(pins.EmbeddedKubernetes)
	c := &choice{kubernetes: pins.EmbeddedKubernetes, minor: builtMinor}
	var err error
	if asked := spec.Settings.KubernetesVersion; asked != "" {
		if c.kubernetes, c.minor, err = cluster.LocalVersion(asked); err != nil {
			return nil, err
		}
	}
	if c.build, err = programs.Locate(); err != nil {
		return nil, err
	}
	unpulled := errors.New("they are published only for Linux")
	if fits := c.build.Built() && c.minor == builtMinor && spec.Flux != nil && spec.Flux.Newest; fits || spec.Flux == nil {
		unpulled = nil
	} else if runtime.GOOS == "linux" {
		if unpulled = c.pull(ctx, spec, mayPull); unpulled == nil || ctx.Err() != nil {
			return c, unpulled
		}
	}
	if c.minor != builtMinor {
		return nil, fmt.Errorf("the programs of Kubernetes %s cannot be had (%w), and only %s can be built from source: leave the version out, or use --provider kind",
			c.kubernetes, unpulled, pins.EmbeddedKubernetes)
	}
	if unpulled != nil && mayPull {
		spec.Progress.Note("using programs that are built from source, since the published ones cannot be had: %v", unpulled)
		if err := spec.Flux.Replace(); err != nil {
			return nil, err
		}
	}
	build, err := programs.Ensure(ctx, func(p programs.Progress) { showBuild(spec.Progress, p) })
	return &choice{kubernetes: pins.EmbeddedKubernetes, minor: builtMinor, manifests: build.Manifests(), build: build}, err
}

func showBuild(progress cluster.Progress, p programs.Progress) {
	switch {
	case p.Fraction == 0:
		progress.Note("%s", p.Step)
	case p.Left == 0:
		progress.Meter(p.Step, p.Fraction)
	default:
		progress.Meter(fmt.Sprintf("%s (about %s left)", p.Step, p.Left.Round(10*time.Second)), p.Fraction)
	}
}

// pull gets the published programs, side by side.
func (c *choice) pull(ctx context.Context, spec cluster.Spec, mayPull bool) (err error) {
	var images []string
	if c.manifests, images, err = spec.Flux.Published(ctx); err != nil {
		return err
	}
	for _, name := range programs.ControlPlane {
		images = append(images, name+":v"+c.kubernetes)
	}
	var missing []programs.Program
	for _, image := range images {
		name, tag := nameAndTag(image)
		if !slices.Contains(programs.ControlPlane, name) {
			name = fluxPrograms[name]
		}
		if name == "" {
			continue
		}
		program, err := programs.Published(name, tag)
		if err != nil {
			return err
		}
		if !program.Cached(spec.Flux.Via) {
			missing = append(missing, program)
		}
	}
	c.flux = spec.Flux
	if len(missing) > 0 && !mayPull {
		return errors.New("they were not pulled")
	}
	var mu sync.Mutex
	done := 0
	group, ctx := errgroup.WithContext(ctx)
	for _, program := range missing {
		group.Go(func() error {
			_, err := program.Pull(ctx, c.flux.Via)
			mu.Lock()
			defer mu.Unlock()
			if done++; err == nil {
				spec.Progress.Meter("pulling the programs of Kubernetes and Flux (first use only)", float64(done)/float64(len(missing)))
			}
			return err
		})
	}
	return group.Wait()
}

// path returns a program. The tag is that of its pod's image, which the repository may have changed since the choice.
func (c *choice) path(ctx context.Context, name, tag string) (string, error) {
	if c.flux == nil {
		return c.build.Path(name), nil
	}
	program, err := programs.Published(name, tag)
	if err != nil {
		return "", err
	}
	return program.Pull(ctx, c.flux.Via)
}

func nameAndTag(image string) (name, tag string) {
	image, _, _ = strings.Cut(image, "@")
	name, tag, _ = strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return name, tag
}
