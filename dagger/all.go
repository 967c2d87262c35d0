package main

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/bringup-dev/bringup/dagger/internal/dagger"
	"github.com/bringup-dev/bringup/dagger/job"
)

// TestAll tests every environment on each of its Kubernetes versions, in parallel. It fails unless all passed.
// +cache="never"
func (m *Functions) TestAll(
	ctx context.Context,
	// The Flux repository, by default the current folder
	// +optional
	source *dagger.Directory,
	// kind, embedded, eks or tofu
	// +default="kind"
	provider string,
	// A Kubernetes version, such as 1.36
	// +optional
	kubernetesVersion string,
	// A tag expression that selects scenarios
	// +optional
	tags string,
	// Scenarios to run in place of the repository's own
	// +optional
	features *dagger.Directory,
	// Registry mirrors, each [REGISTRY=]URL
	// +optional
	mirror []string,
	// Destinations that pods may reach, each a name, address or network, with an optional :PORT
	// +optional
	allowEgress []string,
	// Further flags of the command, each --name=value
	// +optional
	flags []string,
	// How many clusters may run at once, by default all
	// +optional
	parallel int,
) (string, error) {
	return assert(m.RunAll(ctx, source, provider, kubernetesVersion, tags, features, mirror, allowEgress, flags, parallel))
}

// RunAll is test-all with the result as an object, and a folder of reports for each run. End with its assert.
// +cache="session"
func (m *Functions) RunAll(
	ctx context.Context,
	// The Flux repository, by default the current folder
	// +optional
	source *dagger.Directory,
	// kind, embedded, eks or tofu
	// +default="kind"
	provider string,
	// A Kubernetes version, such as 1.36
	// +optional
	kubernetesVersion string,
	// A tag expression that selects scenarios
	// +optional
	tags string,
	// Scenarios to run in place of the repository's own
	// +optional
	features *dagger.Directory,
	// Registry mirrors, each [REGISTRY=]URL
	// +optional
	mirror []string,
	// Destinations that pods may reach, each a name, address or network, with an optional :PORT
	// +optional
	allowEgress []string,
	// Further flags of the command, each --name=value
	// +optional
	flags []string,
	// How many clusters may run at once, by default all
	// +optional
	parallel int,
) (*Result, error) {
	if err := job.CheckProvider(provider); err != nil {
		return nil, err
	}
	matrix, err := m.Matrix(ctx, source, "", 0, nil, false)
	if err != nil {
		return nil, err
	}
	entries, err := job.ReadMatrix(matrix, kubernetesVersion)
	if err != nil {
		return nil, err
	}
	results := make([]*Result, len(entries))
	var group errgroup.Group
	if parallel > 0 {
		group.SetLimit(parallel)
	}
	for i, entry := range entries {
		group.Go(func() error {
			result, err := m.Run(ctx, entry.Env, source, provider, entry.KubernetesVersion, tags, features, mirror, allowEgress, flags, "", nil, false, false, "", nil, false)
			if err != nil { // It must not cost the others their reports.
				result = &Result{Summary: err.Error(), ExitCode: job.ExitNoVerdict, Reports: dag.Directory()}
			}
			results[i] = result
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	all := &Result{Reports: dag.Directory()}
	for i, result := range results {
		all.Summary += entries[i].Name() + ": " + result.Verdict() + "\n" + result.Summary + "\n\n"
		all.ExitCode = job.Worse(all.ExitCode, result.ExitCode)
		all.Reports = all.Reports.WithDirectory(entries[i].Name(), result.Reports)
	}
	return all, nil
}
