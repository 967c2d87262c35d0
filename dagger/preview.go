package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"github.com/bringup-dev/bringup/dagger/internal/dagger"
	"github.com/bringup-dev/bringup/dagger/job"
)

// Preview keeps an environment running as a service, with the API server on port 6443. End with up.
// +cache="never"
func (m *Functions) Preview(
	ctx context.Context,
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
	env := cmp.Or(environment, m.DefaultEnvironment)
	j := job.Job{
		Command: "preview", Env: env, Name: cmp.Or(name, env), Provider: provider,
		KubernetesVersion: kubernetesVersion, Mirrors: mirror, AllowEgress: allowEgress, Flags: flags, Gateway: gateway,
	}
	// A service would not say why it ended until it is started.
	if _, err := m.Graph(ctx, env, source, "", nil, nil, true, nil); err != nil {
		return nil, err
	}
	if err := j.Validate(); err != nil {
		return nil, err
	}
	c := m.container(ctx, j, source, nil, nil).
		WithMountedCache(job.PreviewDir, dag.CacheVolume("previews")).
		WithoutExposedPort(2375).WithoutExposedPort(2376). // The Docker image declares them, and nothing listens there.
		WithExposedPort(job.APIPort, dagger.ContainerWithExposedPortOpts{Description: "Kubernetes API"})
	if j.ServesGateway() {
		c = c.WithExposedPort(job.GatewayPort, dagger.ContainerWithExposedPortOpts{Description: "Gateway"})
	}
	return c.AsService(dagger.ContainerAsServiceOpts{Args: j.Args(), InsecureRootCapabilities: provider == job.Kind}), nil
}

// Kubeconfig is the kubeconfig of a preview that is up, for the API server on 127.0.0.1:6443.
// +cache="never"
func (m *Functions) Kubeconfig(
	ctx context.Context,
	// The preview's name
	name string,
) (*dagger.File, error) {
	if err := job.CheckName(name); err != nil {
		return nil, err
	}
	file, err := dag.Container().From(job.GoImage).
		WithMountedFile("/usr/local/bin/launch", m.launcher()).
		WithMountedCache(job.PreviewDir, dag.CacheVolume("previews")).
		WithEnvVariable("DAGGER_RUN", rand.Text()).
		WithExec([]string{"launch", "-preview", job.PreviewDir + "/" + name, "-copy-to", "/kubeconfig"}).
		File("/kubeconfig").Sync(ctx)
	// Dagger's own message has only the exit code.
	if failed := (*dagger.ExecError)(nil); errors.As(err, &failed) {
		err = errors.New(failed.Stderr)
	}
	return file, err
}
