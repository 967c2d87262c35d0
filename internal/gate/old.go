package gate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/run"
	"github.com/bringup-dev/bringup/internal/scratch"
	"github.com/bringup-dev/bringup/internal/snapshot"
)

// readOld reads the revision to start from. It leaves none for an environment that the change adds.
func (g *gate) readOld(ctx context.Context) (cleanUp func(), err error) {
	options := g.Options.Options
	options.Fallback, options.Env = g.Dir, g.new.Env
	// Both revisions run on the same kind of cluster, reached in the same way.
	settings, over := g.new.Settings, &options.Overrides
	over.Provider, over.KubernetesVersion, over.NodeImage = settings.Provider, settings.KubernetesVersion, settings.NodeImage
	over.Timeout, over.Mirrors = settings.Timeout, settings.Mirrors
	cleanUp = func() {}
	if info, statErr := os.Stat(g.From); statErr == nil && info.IsDir() {
		if _, refErr := snapshot.Resolve(ctx, g.Dir, g.From); refErr == nil {
			return cleanUp, config.Usagef("--from %[1]s is both a folder and a Git ref: write ./%[1]s or %[1]s^0", g.From)
		}
		options.Dir, err = filepath.Abs(g.From)
	} else {
		dir, remove, scratchErr := scratch.New()
		if scratchErr != nil {
			return cleanUp, scratchErr
		}
		options.Dir, options.Origin, cleanUp = dir, g.Dir, sync.OnceFunc(remove)
		// Only a provider with facts of its own reads the files again.
		if settings.ExampleVariables() == nil {
			defer cleanUp()
		}
		err = snapshot.AtRef(ctx, g.Dir, g.From, options.Dir)
	}
	if err != nil {
		return cleanUp, err
	}
	if g.old, err = run.Read(ctx, options); err == nil {
		return cleanUp, nil
	}
	if lacksEnvironment(options) {
		g.old = nil
		g.record.Note("%s has no environment %s, so there is nothing to upgrade from", g.From, g.Env)
		return cleanUp, nil
	}
	return cleanUp, fmt.Errorf("the old revision, %s, cannot be read, so the change is not blamed: %s", g.From, err) //nolint:errorlint // No usage of this run is at fault.
}

// lacksEnvironment is false for a folder with no environment at all, which is more likely the wrong folder.
func lacksEnvironment(options run.Options) bool {
	file, err := config.Load(options.Dir)
	if err != nil || options.Env == "" {
		return false
	}
	names, err := repo.Environments(options.Dir, file)
	return err == nil && len(names) > 0 && !slices.Contains(names, options.Env)
}
