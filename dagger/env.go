package main

import (
	"cmp"
	"context"

	"github.com/bringup-dev/bringup/dagger/internal/dagger"
)

// These functions shadow those of Functions, and add --env. Dagger 1.0 has a flag of that name itself, and refuses to call
// a function with such an argument. So the dagger.json of this folder, which is the one for 1.0, leaves this file out.

// Test brings an environment up from nothing and runs its scenarios. It fails unless all of that passed.
// +cache="never"
func (m *Bringup) Test(
	ctx context.Context,
	// The same as environment
	// +optional
	env string,
	// The environment
	// +optional
	environment string,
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
	// Switch off all that makes the cluster and Flux faster than in production
	// +optional
	untuned bool,
	// Keep to what the changes since this Git ref touch
	// +optional
	since string,
	// Keep to these components, units, namespaces or paths, and what they need
	// +optional
	only []string,
	// Bring up every unit, whatever the change touches
	// +optional
	all bool,
) (string, error) {
	return m.Functions.Test(ctx, cmp.Or(environment, env), source, provider, kubernetesVersion, tags, features, mirror, allowEgress, flags, untuned, since, only, all)
}

// Gate brings up an earlier revision and upgrades it to the working tree. It fails unless the upgrade is safe.
// +cache="never"
func (m *Bringup) Gate(
	ctx context.Context,
	// The same as environment
	// +optional
	env string,
	// The environment
	// +optional
	environment string,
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
	// The Git ref to upgrade from
	// +optional
	from string,
	// A folder to upgrade from, in place of a ref
	// +optional
	fromSource *dagger.Directory,
	// Rehearse the way back too
	// +optional
	rollback bool,
	// Switch off all that makes the cluster and Flux faster than in production
	// +optional
	untuned bool,
	// Keep to these components, units, namespaces or paths, and what they need
	// +optional
	only []string,
	// Bring up every unit, whatever the change touches
	// +optional
	all bool,
) (string, error) {
	return m.Functions.Gate(ctx, cmp.Or(environment, env), source, provider, kubernetesVersion, tags, features, mirror, allowEgress, flags, from, fromSource, rollback, untuned, only, all)
}

// Check finds the faults that need no cluster to see, and fails if there is one.
// +check
// +cache="never"
func (m *Bringup) Check(
	ctx context.Context,
	// The same as environment
	// +optional
	env string,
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
	return m.Functions.Check(ctx, cmp.Or(environment, env), source, format, since, only, mirror, offline, flags)
}

// Graph prints an environment's units and what each waits for.
// +cache="never"
func (m *Bringup) Graph(
	ctx context.Context,
	// The same as environment
	// +optional
	env string,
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
	return m.Functions.Graph(ctx, cmp.Or(environment, env), source, format, only, mirror, offline, flags)
}

// Preview keeps an environment running as a service, with the API server on port 6443. End with up.
// +cache="never"
func (m *Bringup) Preview(
	ctx context.Context,
	// The same as environment
	// +optional
	env string,
	// The environment
	// +optional
	environment string,
	// The preview's name, by default the environment's
	// +optional
	name string,
	// The Flux repository, by default the current folder
	// +optional
	source *dagger.Directory,
	// kind or embedded
	// +default="kind"
	provider string,
	// A Kubernetes version, such as 1.36
	// +optional
	kubernetesVersion string,
	// Registry mirrors, each [REGISTRY=]URL
	// +optional
	mirror []string,
	// Destinations that pods may reach, each a name, address or network, with an optional :PORT
	// +optional
	allowEgress []string,
	// Further flags of the command, each --name=value
	// +optional
	flags []string,
	// Also serve the cluster's Gateway on port 8080, to everyone who can reach this machine
	// +optional
	gateway bool,
) (*dagger.Service, error) {
	return m.Functions.Preview(ctx, cmp.Or(environment, env), name, source, provider, kubernetesVersion, mirror, allowEgress, flags, gateway)
}
