package gate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/bringup-dev/bringup/internal/cluster/scratch"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/run"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// readOld reads the revision to start from. It leaves none for an environment that the change adds.
func (g *gate) readOld(ctx context.Context) (err error) {
	options := g.Options
	options.Fallback = g.Options.Dir
	options.Env = g.Input.Env
	// Both revisions run on the same kind of cluster, reached in the same way.
	settings := g.Input.Settings
	over := &options.Overrides
	over.Provider = settings.Provider
	over.KubernetesVersion = settings.KubernetesVersion
	over.NodeImage = settings.NodeImage
	over.Timeout = settings.Timeout
	over.Mirrors = settings.Mirrors
	if info, statErr := os.Stat(g.from); statErr == nil && info.IsDir() {
		if _, refErr := snapshot.Resolve(ctx, g.Options.Dir, g.from); refErr == nil {
			return config.Usagef("--from %[1]s is both a folder and a Git ref: write ./%[1]s or %[1]s^0", g.from)
		}
		options.Dir, err = filepath.Abs(g.from)
	} else {
		dir, remove, scratchErr := scratch.New()
		if scratchErr != nil {
			return scratchErr
		}
		options.Dir = dir
		options.Origin = g.Options.Dir
		g.cleanUp = sync.OnceFunc(remove)
		// Only a provider with facts of its own reads the files again.
		if settings.ExampleVariables() == nil {
			defer g.cleanUp()
		}
		err = snapshot.AtRef(ctx, g.Options.Dir, g.from, options.Dir)
	}
	if err != nil {
		return err
	}
	g.old, err = run.Read(ctx, options)
	if err == nil {
		return nil
	}
	if lacksEnvironment(options) {
		g.old = nil
		g.Note("%s has no environment %s, so there is nothing to upgrade from", g.from, g.Options.Env)
		return nil
	}
	return fmt.Errorf("the old revision, %s, cannot be read, so the change is not blamed: %s", g.from, err) //nolint:errorlint // No usage of this run is at fault.
}

// lacksEnvironment reports whether a revision has environments, but not the one asked for. It is false for
// a folder with no environment at all, which is more likely the wrong folder.
func lacksEnvironment(options run.Options) bool {
	file, err := config.Load(options.Dir)
	if err != nil || options.Env == "" {
		return false
	}
	names, err := repo.Environments(options.Dir, file)
	return err == nil && len(names) > 0 && !slices.Contains(names, options.Env)
}
