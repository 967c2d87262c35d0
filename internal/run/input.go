// Package run strings the other packages together: it reads a repository, brings it up in a cluster, and judges it.
package run

import (
	"context"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/scenario"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
	"github.com/bringup-dev/bringup/internal/testenv/bootstrap"
)

// Options are what a command line asks for. They have a JSON form, so that a preview can keep them.
type Options struct {
	Dir, Env, Path string
	Only           []string
	Tags           string
	// Exclude lists what is no part of the repository, such as the report folder.
	Exclude   []string
	Overrides config.Overrides
	// Origin is the checkout that Dir was exported from, if it was.
	Origin string
	// Fallback is the folder whose bringup.yaml serves if Dir has none.
	Fallback string
	// NoScenarios leaves them unread, for a revision that is only brought up.
	NoScenarios bool
}

// Input is one revision of one environment, read and checked.
type Input struct {
	Options
	Settings   config.Settings
	Repository *repo.Repository
	Suite      *scenario.Suite
	// Findings are those of check, before waivers.
	Findings   []finding.Finding
	NotChecked []report.NotChecked

	borrowedSettings bool
	// placeholder is set once the revision has been read for a cluster with one of its own.
	placeholder string
	// drilled is set for a commit of a drill, and holds its files.
	drilled *snapshot.Snapshot
}

// Read does all that needs no cluster.
func Read(ctx context.Context, options Options) (*Input, error) {
	in := &Input{Options: options, borrowedSettings: options.Fallback != "" && !config.Exists(options.Dir)}
	settingsDir := options.Dir
	if in.borrowedSettings {
		settingsDir = options.Fallback
	}
	file, err := config.Load(settingsDir)
	if err != nil {
		return nil, err
	}
	in.Settings = options.Overrides.Apply(file.For(options.Env))
	if _, err := Provider(in.Settings.Provider); err != nil {
		return nil, err
	}
	if err := refuseUngranted(options.Overrides, in.Settings); err != nil {
		return nil, err
	}
	if err := in.load(ctx, in.Settings.ExampleVariables()); err != nil {
		return nil, err
	}
	// An older revision is only brought up, so its scenarios do not matter.
	if options.Fallback == "" && !options.NoScenarios {
		in.Suite, err = scenario.Load(scenario.Options{Dir: options.Dir, Features: in.Settings.Features, Tags: options.Tags})
	}
	return in, err
}

// load reads the repository as it is in a cluster with these facts.
func (in *Input) load(ctx context.Context, facts map[string]string) (err error) {
	in.Repository, err = repo.Load(ctx, repo.Options{
		Dir: in.Dir, Env: in.Env, Path: in.Path, Only: in.Only, Exclude: in.Exclude, Origin: in.Origin,
		Settings: in.Settings, Variables: facts, Placeholder: in.placeholder, AllowUnmatched: in.borrowedSettings || in.drilled != nil, Files: in.drilled,
	})
	if err == nil {
		err = bootstrap.OverlayInstance(in.Repository, bootstrap.Overlays(in.Settings))
	}
	if err == nil {
		in.Findings, in.NotChecked = check.Run(in.Repository, in.Settings)
	}
	return err
}

// Broken reports whether check has found an error that no waiver covers.
func (in *Input) Broken() bool {
	return in.Settings.Policy().Rejects(in.Findings)
}

// excludedComponents names what --only left out.
func (in *Input) excludedComponents() []string {
	var names []string
	for _, id := range in.Repository.Excluded {
		for _, name := range []string{id.Name, id.Namespace} {
			name = strings.TrimSuffix(strings.TrimSuffix(name, "-controllers"), "-configs")
			kept := slices.ContainsFunc(in.Repository.Units, func(u *repo.Unit) bool {
				return u.Component == name || u.ID.Name == name || u.ID.Namespace == name
			})
			if !kept && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
