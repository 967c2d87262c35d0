package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/source/earlier"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/run/progress"
	"github.com/bringup-dev/bringup/internal/source/cache"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/source/outside"
)

// reading holds the flags of the commands that only read a repository.
type reading struct {
	env, path string
	only      []string
	fetching
	kubernetes string
	staged     bool
}

func (r *reading) register(cmd *cobra.Command, envUsage string) {
	cmd.Flags().StringVar(&r.env, "env", "", envUsage)
	cmd.Flags().StringVar(&r.path, "path", "", "the `folder` that Flux syncs first, in place of the environment's")
	cmd.Flags().StringSliceVar(&r.only, "only", nil, "keep only this `component`, unit, namespace or path, and what it needs")
	cmd.Flags().StringVar(&r.kubernetes, "kubernetes-version", "", "the cluster's `version`, such as 1.36 [$BRINGUP_KUBERNETES_VERSION]")
	r.registerDownloads(cmd)
}

func (r *reading) registerDownloads(cmd *cobra.Command) {
	cmd.Flags().Bool("offline", false, "download nothing: read only the charts and sources that are in the cache [$BRINGUP_OFFLINE]")
	r.fetching.register(cmd)
}

// selection is what the flags and the folder argument point at.
type selection struct {
	repo.Start
	file *config.File
	// environments holds the one that the flags name, or else all.
	environments []string
	workspace    *repo.Workspace
	only         []string
	overrides    config.Overrides
	downloads    outside.Options
	stderr       io.Writer
	// lenient accepts stand-ins that match nothing.
	lenient bool
	// old is set for an earlier revision.
	old *earlier.Revision
	// staged is set when the index is read in place of the working tree.
	staged *staged
}

func (r *reading) open(cmd *cobra.Command, args []string) (s selection, err error) {
	// Kustomize makes much garbage and keeps little, and the process is about to end.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), 1500<<20))
	s = selection{Start: climb(cmd, repo.Start{Dir: folderArgument(args), Env: r.env, Path: r.path}), only: r.only}
	s.overrides.KubernetesVersion, s.stderr = cmp.Or(r.kubernetes, os.Getenv("BRINGUP_KUBERNETES_VERSION")), progressOutput(cmd)
	if s.overrides.Mirrors, err = r.parse(); err != nil {
		return s, err
	}
	if s.downloads.Offline, err = isOffline(cmd); err != nil {
		return s, err
	}
	if s.downloads.Cache, err = cache.Open(); err != nil {
		return s, config.UsageError{Err: err}
	}
	if r.staged {
		if s.staged, err = openStaged(cmd.Context(), s.Dir); err != nil {
			return s, err
		}
		defer func() {
			if err != nil {
				s.close()
			}
		}()
	}
	if s.file, err = config.Load(s.files()); err != nil {
		return s, err
	}
	if s.workspace, err = repo.Open(cmd.Context(), s.staged.apply(repo.Options{Dir: s.Dir})); err != nil {
		return s, err
	}
	if s.environments = []string{s.Env}; s.Env == "" && s.Path == "" {
		s.environments, err = s.workspace.Environments(s.file)
	}
	return s, err
}

func (s selection) settings(env string) config.Settings { return s.overrides.Apply(s.file.For(env)) }

func (s selection) load(ctx context.Context, env string) (*repo.Repository, error) {
	settings, downloads := s.settings(env), s.downloads
	// Only a download is slow enough to be worth a word.
	var display *progress.Display
	downloads.Via, downloads.Progress = fetch.New(s.Dir, settings.Mirrors), func(label string, fraction float64) {
		if s.old != nil {
			return // The two revisions are read at the same time.
		}
		if display == nil {
			display = progress.New(s.stderr)
			display.Stage("reading " + cmp.Or(env, s.Path))
		}
		display.Meter(label, fraction)
	}
	options := repo.Options{Dir: s.Dir, Env: env, Path: s.Path, Only: s.only, Settings: settings, AllowUnmatched: s.lenient,
		Fetcher: outside.New(downloads), Cache: downloads.Cache}
	if s.old != nil {
		options = s.old.Apply(options)
	} else {
		options = s.staged.apply(options)
	}
	r, err := s.workspace.Load(ctx, options)
	if display != nil {
		display.Close()
	}
	return r, err
}

// outputFormat is the value of --output.
type outputFormat struct {
	chosen  string
	choices []string
}

// outputFlag adds --output, whose default is the first choice.
func outputFlag(cmd *cobra.Command, choices ...string) *outputFormat {
	format := &outputFormat{choices[0], choices}
	cmd.Flags().VarP(format, "output", "o", "one of "+strings.Join(choices, ", "))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	return format
}

func (f *outputFormat) String() string { return f.chosen }
func (f *outputFormat) Type() string   { return "format" }

func (f *outputFormat) Set(value string) error {
	if !slices.Contains(f.choices, value) {
		return fmt.Errorf("the choices are: %s", strings.Join(f.choices, ", "))
	}
	f.chosen = value
	return nil
}
