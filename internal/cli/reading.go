package cli

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
)

// reading holds the flags of the commands that only read a repository.
type reading struct {
	env, path string
	only      []string
}

func (r *reading) register(cmd *cobra.Command, envUsage string) {
	cmd.Flags().StringVar(&r.env, "env", "", envUsage)
	cmd.Flags().StringVar(&r.path, "path", "", "the `folder` that Flux syncs first, in place of the environment's")
	cmd.Flags().StringSliceVar(&r.only, "only", nil, "keep only this `component` or unit, and what it needs")
}

// selection is what the flags and the folder argument point at.
type selection struct {
	repo.Start
	file *config.File
	// environments holds the one that the flags name, or else all.
	environments []string
	workspace    *repo.Workspace
	only         []string
}

func (r *reading) open(cmd *cobra.Command, args []string) (s selection, err error) {
	// Kustomize makes much garbage and keeps little, and the process is about to end.
	debug.SetGCPercent(400)
	s = selection{Start: climb(cmd, repo.Start{Dir: folderArgument(args), Env: r.env, Path: r.path}), only: r.only}
	if s.file, err = config.Load(s.Dir); err != nil {
		return s, err
	}
	if s.workspace, err = repo.Open(cmd.Context(), repo.Options{Dir: s.Dir}); err != nil {
		return s, err
	}
	if s.environments = []string{s.Env}; s.Env == "" && s.Path == "" {
		s.environments, err = s.workspace.Environments(s.file)
	}
	return s, err
}

func (s selection) load(ctx context.Context, env string) (*repo.Repository, error) {
	return s.workspace.Load(ctx, repo.Options{Dir: s.Dir, Env: env, Path: s.Path, Only: s.only, Settings: s.file.For(env)})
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
