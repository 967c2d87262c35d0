package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/bringup-dev/bringup/dagger/internal/dagger"
	"github.com/bringup-dev/bringup/dagger/job"
)

func (m *Functions) golang() *dagger.Container {
	c := dag.Container().From(job.GoImage).
		WithMountedCache("/go/pkg/mod", dag.CacheVolume("go-modules")).
		WithMountedCache("/root/.cache/go-build", dag.CacheVolume("go-build"))
	if m.GoProxy != "" {
		c = c.WithEnvVariable("GOPROXY", m.GoProxy)
	}
	return c
}

func (m *Functions) build(code *dagger.Directory, pkg string) *dagger.File {
	return m.golang().
		WithEnvVariable("CGO_ENABLED", "0").
		WithMountedDirectory("/code", code).
		WithWorkdir("/code").
		WithExec([]string{"go", "build", "-buildvcs=false", "-gcflags=all=-dwarf=false", "-ldflags=-s -w", "-o", "/program", pkg}).
		File("/program")
}

// program prefers a release's program to building one. Each release's image is also tagged with the digest of its source.
func (m *Functions) program(ctx context.Context) *dagger.File {
	if m.Binary != nil {
		return m.Binary
	}
	digest, err := dag.Container().From(job.GoImage).WithMountedDirectory("/code", m.Code).WithWorkdir("/code").
		WithExec([]string{"sh", "-c", job.SourceDigest}).Stdout(ctx)
	if err == nil {
		if published, err := dag.Container().From(job.ReleaseImage(digest)).File("/usr/local/bin/bringup").Sync(ctx); err == nil {
			return published
		}
	}
	return m.build(m.Code, "./cmd/bringup")
}

func (m *Functions) launcher() *dagger.File {
	code := dag.CurrentModule().Source().Directory("cmd/launch").WithNewFile("go.mod", "module launch\n\ngo 1.26\n")
	return m.build(code, ".")
}

// base has what a provider needs. With no provider, it is enough to read a repository.
func (m *Functions) base(provider string) *dagger.Container {
	plain := dag.Container().From(job.GoImage)
	// What is made outside the engine outlives a killed call, and sweep needs the record of it.
	remembering := plain.
		WithMountedCache("/state", dag.CacheVolume("state")).
		WithEnvVariable("BRINGUP_STATE_DIR", "/state")
	switch provider {
	case job.Kind:
		return dag.Container().From(job.DockerImage).WithMountedCache(job.DockerDir, dag.CacheVolume("docker"))
	case job.Embedded:
		return m.golang()
	case job.EKS:
		return remembering
	case job.Tofu:
		return remembering.WithMountedFile("/usr/local/bin/tofu", dag.Container().From(job.TofuImage).File("/usr/local/bin/tofu"))
	}
	return plain
}

// container is ready for the job's command line, which no earlier result can stand in for.
func (m *Functions) container(ctx context.Context, j job.Job, source, features, fromSource *dagger.Directory) *dagger.Container {
	c := m.base(j.Provider).
		WithMountedFile("/usr/local/bin/bringup", m.program(ctx)).
		WithMountedCache("/root/.cache/bringup", dag.CacheVolume("cache")).
		WithMountedDirectory(job.SourceDir, cmp.Or(source, m.Folder)).
		WithWorkdir(job.SourceDir).
		WithDirectory(job.ReportDir, dag.Directory())
	if j.Launched() {
		c = c.WithMountedFile("/usr/local/bin/launch", m.launcher())
	}
	if features != nil {
		c = c.WithMountedDirectory(job.FeaturesDir, features)
	}
	if fromSource != nil {
		c = c.WithMountedDirectory(job.FromDir, fromSource)
	}
	var secrets []string
	for _, v := range m.Variables {
		switch {
		case v.Secret == nil:
			c = c.WithEnvVariable(v.Name, v.Value)
		case v.Value != "":
			c = c.WithEnvVariable(v.Name, v.Value).WithMountedSecret(v.Value, v.Secret)
		default:
			secrets = append(secrets, v.Name)
			c = c.WithSecretVariable(v.Name, v.Secret)
		}
	}
	// Dagger hides a secret in its own logs, and bringup in the reports.
	return c.WithEnvVariable("BRINGUP_REDACT", strings.Join(secrets, ",")).WithEnvVariable("DAGGER_RUN", rand.Text())
}

// execute runs a job once. Its error is for a job that could not run, or was asked for wrongly.
func execute(ctx context.Context, c *dagger.Container, j job.Job) (job.Outcome, *dagger.Directory, error) {
	if err := j.Validate(); err != nil {
		return job.Outcome{}, nil, err
	}
	ran, err := c.WithExec(j.Args(), dagger.ContainerWithExecOpts{
		Expect: dagger.ReturnTypeAny, InsecureRootCapabilities: j.Provider == job.Kind,
	}).Sync(ctx)
	if err != nil {
		return job.Outcome{}, nil, err
	}
	var outcome job.Outcome
	if outcome.ExitCode, err = ran.ExitCode(ctx); err != nil {
		return outcome, nil, err
	}
	if outcome.Stdout, err = ran.Stdout(ctx); err != nil {
		return outcome, nil, err
	}
	if outcome.Stderr, err = ran.Stderr(ctx); err != nil {
		return outcome, nil, err
	}
	if outcome.ExitCode == job.ExitUsage {
		return outcome, nil, errors.New(outcome.Text())
	}
	return outcome, ran.Directory(job.ReportDir), nil
}

// print runs a job whose result is what it prints.
func (m *Functions) print(ctx context.Context, j job.Job, source, fromSource *dagger.Directory) (string, error) {
	outcome, _, err := execute(ctx, m.container(ctx, j, source, nil, fromSource), j)
	if err != nil {
		return "", err
	}
	return outcome.Stdout, job.Assert(outcome.ExitCode, outcome.Text())
}
