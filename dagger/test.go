package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/bringup-dev/bringup/dagger/internal/dagger"
	"github.com/bringup-dev/bringup/dagger/job"
)

// Test brings an environment up from nothing and runs its scenarios. It fails unless all of that passed.
// +cache="never"
func (m *Functions) Test(
	ctx context.Context,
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
	return assert(m.Run(ctx, environment, source, provider, kubernetesVersion, tags, features, mirror, allowEgress, flags, "", nil, false, untuned, since, only, all))
}

// Gate brings up an earlier revision and upgrades it to the working tree. It fails unless the upgrade is safe.
// +cache="never"
func (m *Functions) Gate(
	ctx context.Context,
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
	if from == "" && fromSource == nil {
		return "", job.ErrNoFrom
	}
	return assert(m.Run(ctx, environment, source, provider, kubernetesVersion, tags, features, mirror, allowEgress, flags, from, fromSource, rollback, untuned, "", only, all))
}

// Run is test or gate with the result as an object, so that a failed run's reports can be exported. End with its assert.
// +cache="session"
func (m *Functions) Run(
	ctx context.Context,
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
	// A Git ref to upgrade from, which makes the run a gate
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
	// Keep to what the changes since this Git ref touch
	// +optional
	since string,
	// Keep to these components, units, namespaces or paths, and what they need
	// +optional
	only []string,
	// Bring up every unit, whatever the change touches
	// +optional
	all bool,
) (*Result, error) {
	j := job.Job{
		Command: "test", Env: cmp.Or(environment, m.DefaultEnvironment), Since: since, Only: only, All: all, Provider: provider, KubernetesVersion: kubernetesVersion, Tags: tags,
		Features: features != nil, Mirrors: mirror, AllowEgress: allowEgress, Flags: flags, From: from, FromSource: fromSource != nil, Rollback: rollback, Untuned: untuned,
	}
	if from != "" || fromSource != nil {
		j.Command = "gate"
	}
	outcome, reports, err := execute(ctx, m.container(ctx, j, source, features, fromSource), j)
	if err != nil {
		return nil, err
	}
	if outcome.ExitCode == 0 {
		// A flag such as --help also ends with 0.
		if reported, err := reports.Exists(ctx, "report.json"); err != nil || !reported {
			return nil, errors.Join(err, errors.New("bringup wrote no report, so nothing has passed: check --flags"))
		}
	}
	return &Result{Summary: outcome.Text(), ExitCode: outcome.ExitCode, Reports: reports}, nil
}
