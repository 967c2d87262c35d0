// Prove that a Flux repository comes up from nothing, in order, on a cluster that is thrown away.
//
// Each function runs the bringup command on your working tree. Start with: test --environment NAME.
package main

import (
	"context"

	"github.com/bringup-dev/bringup/dagger/internal/dagger"
	"github.com/bringup-dev/bringup/dagger/job"
)

// Bringup is the command, and the environment that it runs in.
type Bringup struct {
	// +private
	Functions
}

// Functions has what is the same on every version of Dagger. See env.go.
type Functions struct {
	// Folder is the caller's. A default path would name this module's own repository, and a call from another one
	// would pass on the bundled fleet.
	Folder             *dagger.Directory
	DefaultEnvironment string
	Code               *dagger.Directory
	Binary             *dagger.File
	GoProxy            string
	Variables          []Variable
}

// Variable is an environment variable with a plain value or a secret one. One with both names a file, which holds the secret.
type Variable struct {
	Name   string
	Value  string
	Secret *dagger.Secret
}

// New chooses which bringup runs, and on what.
func New(
	ctx context.Context,
	ws *dagger.Workspace,
	// The source of bringup itself, by default this module's own
	// +defaultPath="/"
	// +ignore=["*", "!go.mod", "!go.sum", "!cmd", "!internal", "!kustomize", "**/*_test.go", "**/testdata"]
	code *dagger.Directory,
	// A bringup for Linux, to use in place of building one
	// +optional
	binary *dagger.File,
	// The GOPROXY to build with
	// +optional
	goProxy string,
	// The environment of a function that is given none, for the settings in dagger.toml
	// +optional
	defaultEnvironment string,
) (*Bringup, error) {
	folder, err := unignored(ctx, ws)
	return &Bringup{Functions{Folder: folder, DefaultEnvironment: defaultEnvironment, Code: code, Binary: binary, GoProxy: goProxy}}, err
}

// unignored takes the caller's folder without what Git ignores. Dagger's filter also drops a tracked file that fits a pattern, so those are added.
func unignored(ctx context.Context, ws *dagger.Workspace) (*dagger.Directory, error) {
	folder := ws.Directory(".", dagger.WorkspaceDirectoryOpts{Gitignore: true})
	listed, err := dag.Container().From(job.GoImage).WithMountedDirectory(job.SourceDir, folder).WithWorkdir(job.SourceDir).
		WithExec([]string{"git", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"}, dagger.ContainerWithExecOpts{Expect: dagger.ReturnTypeAny}).
		Stdout(ctx)
	if tracked := job.Patterns(listed); len(tracked) > 0 {
		folder = folder.WithDirectory(".", ws.Directory(".", dagger.WorkspaceDirectoryOpts{Include: tracked}))
	}
	return folder, err
}

// WithVariable sets an environment variable for bringup, such as BRINGUP_SKIP_TAGS or TF_VAR_region.
func (m *Bringup) WithVariable(name, value string) *Bringup {
	m.Variables = append(m.Variables, Variable{Name: name, Value: value})
	return m
}

// WithSecret sets an environment variable whose value Dagger keeps out of its logs and its cache.
func (m *Bringup) WithSecret(name string, value *dagger.Secret) *Bringup {
	m.Variables = append(m.Variables, Variable{Name: name, Secret: value})
	return m
}

// WithLogins lets bringup fetch from private registries, Helm repositories and Git servers.
func (m *Bringup) WithLogins(
	// Docker's config.json, with the logins in it
	// +optional
	dockerConfig *dagger.Secret,
	// A .netrc, for Git and Helm repositories
	// +optional
	netrc *dagger.Secret,
	// The certificates of a private CA
	// +optional
	ca *dagger.Secret,
) *Bringup {
	for _, file := range []Variable{
		{"REGISTRY_AUTH_FILE", "/root/.docker/config.json", dockerConfig},
		{"NETRC", "/run/logins/netrc", netrc},
		{"SSL_CERT_FILE", "/run/logins/ca.pem", ca},
	} {
		if file.Secret != nil {
			m.Variables = append(m.Variables, file)
		}
	}
	return m
}

// WithAws gives the providers eks and tofu a region and credentials, and eks its account.
func (m *Bringup) WithAws( //nolint:revive // Dagger spells the function's name from this one.
	region string,
	accessKeyID *dagger.Secret,
	secretAccessKey *dagger.Secret,
	// +optional
	sessionToken *dagger.Secret,
	// The id of the account that eks may use
	// +optional
	account string,
) *Bringup {
	if account != "" {
		m = m.WithVariable("BRINGUP_AWS_ACCOUNT", account)
	}
	if sessionToken != nil {
		m = m.WithSecret("AWS_SESSION_TOKEN", sessionToken)
	}
	return m.WithVariable("AWS_REGION", region).
		WithSecret("AWS_ACCESS_KEY_ID", accessKeyID).
		WithSecret("AWS_SECRET_ACCESS_KEY", secretAccessKey)
}
