// Package matrix lists the runs that a CI system should start.
package matrix

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/bringup-dev/bringup/internal/cluster/scratch"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// Matrix has the form of strategy.matrix in GitHub Actions.
type Matrix struct {
	Include []Entry `json:"include"`
}

// Entry is one run. An empty version means the provider's default.
type Entry struct {
	Env               string `json:"env"`
	KubernetesVersion string `json:"kubernetesVersion"`
}

// Of lists each environment with each of its Kubernetes versions. With a Git ref, it keeps only
// the environments that the changes since then can reach, and writes its reasons to log.
func Of(ctx context.Context, dir, since string, log io.Writer) (Matrix, error) {
	m := Matrix{Include: []Entry{}}
	file, err := config.Load(dir)
	if err != nil {
		return m, err
	}
	environments, err := repo.Environments(dir, file)
	if err != nil {
		return m, err
	}
	var earlier string
	if since != "" {
		var remove func()
		earlier, remove, err = scratch.New()
		if err != nil {
			return m, err
		}
		defer remove()
		if err := snapshot.AtRef(ctx, dir, since, earlier); err != nil {
			return m, err
		}
	}
	for _, env := range environments {
		settings := file.For(env)
		if since != "" {
			reached, why := reaches(ctx, earlier, repo.Options{Dir: dir, Env: env, Settings: settings, AllowUnmatched: true})
			fmt.Fprintln(log, report.Line(env+": "+cmp.Or(why, "left out; nothing that it reads changed")))
			if !reached {
				continue
			}
		}
		versions := settings.KubernetesVersions
		if len(versions) == 0 {
			// Passed back as a flag, a version would replace the node image.
			versions = []string{settings.KubernetesVersion}
			if settings.NodeImage != "" {
				versions = []string{""}
			}
		}
		for _, version := range versions {
			m.Include = append(m.Include, Entry{env, version})
		}
	}
	return m, ctx.Err()
}

func reaches(ctx context.Context, earlier string, now repo.Options) (bool, string) {
	after, err := repo.Load(ctx, now)
	if err != nil {
		return true, "kept; it cannot be read"
	}
	file, err := config.Load(earlier)
	if err != nil {
		return true, "kept; its earlier settings cannot be read"
	}
	before, err := repo.Load(ctx, repo.Options{Dir: earlier, Origin: now.Dir, Env: now.Env, Settings: file.For(now.Env), AllowUnmatched: true})
	if err != nil {
		return true, "kept; it is new, or could not be read before"
	}
	if reached, why := repo.Reaches(before, after); reached {
		return true, "kept; " + why
	}
	return false, ""
}
