package main

import (
	"cmp"
	"context"

	"github.com/bringup-dev/bringup/dagger/internal/dagger"
	"github.com/bringup-dev/bringup/dagger/job"
)

// Check finds the faults that need no cluster to see, and fails if there is one.
// +check
// +cache="never"
func (m *Functions) Check(
	ctx context.Context,
	// The environment, by default every one
	// +optional
	environment string,
	// The Flux repository, by default the current folder
	// +optional
	source *dagger.Directory,
	// text, json, sarif, junit or codequality
	// +optional
	format string,
	// Keep to what the changes since this Git ref touch
	// +optional
	since string,
	// Keep to these components, units, namespaces or paths, and what they need
	// +optional
	only []string,
	// Registry mirrors, each [REGISTRY=]URL
	// +optional
	mirror []string,
	// Read only the charts and sources that are in the cache
	// +optional
	offline bool,
	// Further flags of the command, each --name=value
	// +optional
	flags []string,
) (string, error) {
	return m.print(ctx, job.Job{
		Command: "check", Env: cmp.Or(environment, m.DefaultEnvironment), Format: format, Since: since, Only: only, Mirrors: mirror, Offline: offline, Flags: flags,
	}, source, nil)
}

// Diff shows what a change does to the rendered objects, and fails on what it would break.
// +cache="never"
func (m *Functions) Diff(
	ctx context.Context,
	// The environment, by default every one that the change reaches
	// +optional
	environment string,
	// The Flux repository, by default the current folder
	// +optional
	source *dagger.Directory,
	// The Git ref to compare with
	// +optional
	from string,
	// A folder to compare with, in place of a ref
	// +optional
	fromSource *dagger.Directory,
	// text, markdown or json
	// +optional
	format string,
	// Keep to these components, units, namespaces or paths, and what they need
	// +optional
	only []string,
	// Registry mirrors, each [REGISTRY=]URL
	// +optional
	mirror []string,
	// Read only the charts and sources that are in the cache
	// +optional
	offline bool,
	// Further flags of the command, each --name=value
	// +optional
	flags []string,
) (string, error) {
	if from == "" && fromSource == nil {
		return "", job.ErrNoFrom
	}
	return m.print(ctx, job.Job{
		Command: "diff", Env: cmp.Or(environment, m.DefaultEnvironment), From: from, FromSource: fromSource != nil, Format: format,
		Only: only, Mirrors: mirror, Offline: offline, Flags: flags,
	}, source, fromSource)
}

// Graph prints an environment's units and what each waits for.
// +cache="never"
func (m *Functions) Graph(
	ctx context.Context,
	// The environment
	// +optional
	environment string,
	// The Flux repository, by default the current folder
	// +optional
	source *dagger.Directory,
	// text, mermaid, dot or json
	// +optional
	format string,
	// Keep to these components, units, namespaces or paths, and what they need
	// +optional
	only []string,
	// Registry mirrors, each [REGISTRY=]URL
	// +optional
	mirror []string,
	// Read only the charts and sources that are in the cache
	// +optional
	offline bool,
	// Further flags of the command, each --name=value
	// +optional
	flags []string,
) (string, error) {
	return m.print(ctx, job.Job{
		Command: "graph", Env: cmp.Or(environment, m.DefaultEnvironment), Format: format, Only: only, Mirrors: mirror, Offline: offline, Flags: flags,
	}, source, nil)
}

// Matrix prints the environments and Kubernetes versions as JSON, for GitHub Actions.
// +cache="never"
func (m *Functions) Matrix(
	ctx context.Context,
	// The Flux repository, by default the current folder
	// +optional
	source *dagger.Directory,
	// Keep only the environments that the changes since this Git ref can reach
	// +optional
	since string,
	// Cut each environment into this many parts
	// +optional
	shards int,
	// Registry mirrors, each [REGISTRY=]URL
	// +optional
	mirror []string,
	// Read only the charts and sources that are in the cache
	// +optional
	offline bool,
) (string, error) {
	return m.print(ctx, job.Job{Command: "matrix", Since: since, Shards: shards, Mirrors: mirror, Offline: offline}, source, nil)
}

// Sweep removes the clusters that killed calls left outside the engine.
// +cache="never"
func (m *Functions) Sweep(
	ctx context.Context,
	// eks or tofu
	provider string,
	// Only list them
	// +optional
	dryRun bool,
) (string, error) {
	return m.print(ctx, job.Job{Command: "sweep", Provider: provider, DryRun: dryRun}, dag.Directory(), nil)
}
