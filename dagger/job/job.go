// Package job turns the module's arguments into a command line, and its end into a verdict. It needs no engine.
package job

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The images. Both of the first two have git, and the second has Docker.
const (
	GoImage     = "docker.io/library/golang:1.26"
	DockerImage = "docker.io/library/docker:29-dind"
	TofuImage   = "ghcr.io/opentofu/opentofu:1.11.5-minimal"
)

// The providers.
const (
	Kind     = "kind"
	Embedded = "embedded"
	EKS      = "eks"
	Tofu     = "tofu"
)

// The folders of a job's container.
const (
	SourceDir   = "/repository"
	FromDir     = "/from"
	FeaturesDir = "/features"
	ReportDir   = "/reports"
	DockerDir   = "/var/lib/docker"
	PreviewDir  = "/previews"
)

// The ports of a preview.
const (
	GatewayPort = 8080
	APIPort     = 6443
)

// ErrNoFrom is for a gate with nothing to upgrade from.
var ErrNoFrom = errors.New("name what to upgrade from: --from GITREF, or --from-source DIR")

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// Job is one run of bringup. A field that is empty is left to bringup's own default.
type Job struct {
	Command                          string
	Env, Provider, KubernetesVersion string
	Tags, Format, Since, From, Name  string
	// Features and FromSource say that FeaturesDir and FromDir are mounted.
	Features, FromSource      bool
	Rollback, DryRun, Untuned bool
	// Gateway brings a preview's Gateway out, which has no login of its own.
	Gateway           bool
	All, Offline      bool
	Shards            int
	AllowEgress, Only []string
	Mirrors, Flags    []string
}

// Validate checks what the module itself acts on. bringup checks the rest, and lists the choices.
func (j Job) Validate() error {
	switch {
	case j.From != "" && j.FromSource:
		return errors.New("give --from or --from-source, not both")
	case j.Gateway && j.Provider != Kind:
		return errors.New("only the provider kind runs a Gateway: leave out --gateway")
	case j.Rollback && j.Command != "gate":
		return ErrNoFrom
	case slices.ContainsFunc(j.Flags, func(flag string) bool { return !strings.HasPrefix(flag, "--") || flag == "--" }):
		return errors.New("write each of --flags as --name=value")
	}
	switch j.Command {
	case "test", "gate":
		return CheckProvider(j.Provider)
	case "preview":
		return errors.Join(oneOf(j.Provider, Kind, Embedded), CheckName(j.Name))
	case "sweep":
		return oneOf(j.Provider, EKS, Tofu)
	}
	return nil
}

// CheckProvider lists the choices if there is no such provider.
func CheckProvider(provider string) error { return oneOf(provider, Kind, Embedded, EKS, Tofu) }

func oneOf(provider string, choices ...string) error {
	if !slices.Contains(choices, provider) {
		return fmt.Errorf("cannot use the provider %q here. The choices are: %s", provider, strings.Join(choices, ", "))
	}
	return nil
}

// CheckName accepts a preview's name if it can name a file.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("%q cannot name a preview: give --name with letters, digits and dashes", name)
	}
	return nil
}

// Launched reports whether bringup runs under cmd/launch.
func (j Job) Launched() bool { return j.Provider == Kind || j.Command == "preview" }

// ServesGateway reports whether the job is a preview that was asked to serve its Gateway.
func (j Job) ServesGateway() bool { return j.Command == "preview" && j.Gateway }

// Args is the command line. The module's own flags follow the user's, so that they win.
func (j Job) Args() []string {
	args := append(j.launcher(), "bringup", j.Command)
	if j.Command == "preview" {
		args = append(args, "up")
	}
	args = append(args, j.Flags...)
	add := func(when bool, flag string) {
		if when {
			args = append(args, flag)
		}
	}
	set := func(name, value string) { add(value != "", "--"+name+"="+value) }
	set("env", j.Env)
	set("provider", j.Provider)
	set("kubernetes-version", j.KubernetesVersion)
	set("tags", j.Tags)
	set("output", j.Format)
	set("since", j.Since)
	set("from", j.From)
	set("name", j.Name)
	for _, mirror := range j.Mirrors {
		set("mirror", mirror)
	}
	for _, destination := range j.AllowEgress {
		set("allow-egress", destination)
	}
	for _, name := range j.Only {
		set("only", name)
	}
	add(j.Shards != 0, "--shards="+strconv.Itoa(j.Shards))
	add(j.All, "--all")
	add(j.Offline, "--offline")
	add(j.Features, "--features="+FeaturesDir)
	add(j.FromSource, "--from="+FromDir)
	add(j.Rollback, "--rollback")
	add(j.Untuned, "--untuned")
	add(j.DryRun, "--dry-run")
	add(j.Command == "test" || j.Command == "gate", "--report-dir="+ReportDir)
	add(j.Command == "preview", "--foreground")
	add(j.ServesGateway(), "--gateway-port="+strconv.Itoa(GatewayPort))
	return args
}

func (j Job) launcher() []string {
	if !j.Launched() {
		return nil
	}
	args := []string{"launch"}
	if j.Provider == Kind {
		args = append(args, "-docker="+DockerDir)
		for _, mirror := range j.Mirrors {
			args = append(args, "-mirror="+mirror)
		}
	}
	if j.Command == "preview" {
		args = append(args, "-preview="+PreviewDir+"/"+j.Name, fmt.Sprint("-api-port=", APIPort))
	}
	if j.ServesGateway() {
		args = append(args, fmt.Sprint("-gateway-port=", GatewayPort))
	}
	return args
}
