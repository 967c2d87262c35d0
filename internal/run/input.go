// Package run strings the other packages together: it reads a repository, brings it up in a cluster, and judges it.
package run

import (
	"context"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/check/order"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/scenario"
	"github.com/bringup-dev/bringup/internal/source/cache"
	"github.com/bringup-dev/bringup/internal/source/earlier"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/source/outside"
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
	// Since names the revision that a change starts from, if the run is about a change. All keeps the units that it cannot touch.
	Since earlier.Name
	All   bool
	// NoScenarios leaves them unread, for a revision that is only brought up.
	NoScenarios bool
	// SkipCheck drops the findings of check, so that the cluster alone judges.
	SkipCheck bool

	// old is set to read that revision in place of the working tree.
	old *earlier.Revision
	// offline reads only the charts and sources that are in the cache.
	offline bool
	// downloading, if set, hears how far the downloads of a read have got.
	downloading func(label string, fraction float64)
}

func (o Options) settings() (config.Settings, error) {
	file, err := config.Load(o.Dir)
	if o.old != nil {
		file, err = o.old.Settings()
	}
	if err != nil {
		return config.Settings{}, err
	}
	return o.Overrides.Apply(file.For(o.Env)), nil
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

	// checked holds all findings of check, those that a cluster would find for itself too.
	checked []finding.Finding
	// kept lists the units that a change touches, if the others are left out.
	kept []*repo.Unit
	// store gets the charts and sources that lie outside.
	store *outside.Store
	// placeholder is set once the revision has been read for a cluster with one of its own.
	placeholder string
	// drilled is set for a commit of a drill, and holds its files.
	drilled *snapshot.Snapshot
}

// Read does all that needs no cluster.
func Read(ctx context.Context, options Options) (*Input, error) {
	in := &Input{Options: options}
	var err error
	if in.Settings, err = options.settings(); err != nil {
		return nil, err
	}
	if _, err := Provider(in.Settings.Provider); err != nil {
		return nil, err
	}
	if err := refuseUngranted(options.Overrides, in.Settings); err != nil {
		return nil, err
	}
	kept, err := cache.Open()
	if err != nil {
		return nil, config.UsageError{Err: err}
	}
	in.store = outside.New(outside.Options{Via: fetch.New(in.Dir, in.Settings.Mirrors), Cache: kept, Offline: options.offline, Progress: options.downloading})
	if err := in.load(ctx, in.Settings.ExampleVariables()); err != nil {
		return nil, err
	}
	// An older revision is only brought up, so its scenarios do not matter.
	if options.old == nil && !options.NoScenarios {
		in.Suite, err = scenario.Load(scenario.Options{Dir: options.Dir, Features: in.Settings.Features, Tags: options.Tags})
	}
	if err != nil {
		return nil, err
	}
	return in, nil
}

// load reads the repository as it is in a cluster with these facts.
func (in *Input) load(ctx context.Context, facts map[string]string) (err error) {
	options := repo.Options{
		Dir: in.Dir, Env: in.Env, Path: in.Path, Only: in.Only, Exclude: in.Exclude,
		Settings: in.Settings, Variables: facts, Placeholder: in.placeholder, AllowUnmatched: in.drilled != nil, Files: in.drilled,
		Fetcher: in.store, Cache: in.store.Cache,
	}
	if in.old != nil {
		options = in.old.Apply(options)
	}
	if in.Repository, err = repo.Load(ctx, options); err != nil {
		return err
	}
	if in.kept != nil {
		selection := in.Repository.Select()
		for _, u := range in.kept {
			selection.Keep(in.Repository.Unit(u.ID))
		}
		in.restrict(selection)
	}
	if err := bootstrap.OverlayInstance(in.Repository, bootstrap.Overlays(in.Settings)); err != nil {
		return err
	}
	in.checked, in.NotChecked = check.Run(in.Repository, in.Settings)
	in.judge(in.checked)
	return nil
}

// judge takes findings of check, and drops what the run is going to see for itself.
func (in *Input) judge(findings []finding.Finding) {
	in.checked, in.Findings = findings, slices.Clone(findings)
	if in.SkipCheck {
		in.Findings = nil
	}
	if in.Broken() {
		return
	}
	in.Findings = slices.DeleteFunc(in.Findings, order.Finds)
	in.NotChecked = slices.DeleteFunc(in.NotChecked, func(n report.NotChecked) bool {
		u := in.Repository.Unit(object.Parse(n.What))
		return u != nil && u.ID.Is(object.HelmRelease) && !u.Spec().Remote()
	})
}

// Broken reports whether check has found an error that no waiver covers.
func (in *Input) Broken() bool {
	return in.Settings.Policy().Rejects(in.Findings)
}

// leftOut says why the cluster lacks something that the words of a scenario name, or returns "".
func (in *Input) leftOut(words []string) string {
	if units := unitsNamed(in.Repository.LeftOut, words); in.kept != nil && len(units) > 0 {
		return "the change does not touch " + units[0].ID.String()
	}
	for _, id := range in.Repository.Excluded {
		for _, name := range []string{id.Name, id.Namespace} {
			name = strings.TrimSuffix(strings.TrimSuffix(name, "-controllers"), "-configs")
			kept := slices.ContainsFunc(in.Repository.Units, func(u *repo.Unit) bool {
				return u.Component == name || u.ID.Name == name || u.ID.Namespace == name
			})
			if !kept && slices.Contains(words, name) {
				return "the run leaves out the component " + name
			}
		}
	}
	return ""
}
