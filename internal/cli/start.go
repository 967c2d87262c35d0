package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
)

// climb goes from a subfolder up to its repository, and says so.
func climb(cmd *cobra.Command, from repo.Start) repo.Start {
	start := from.Climb(cmd.Context())
	if start.Dir != from.Dir {
		fmt.Fprintln(cmd.ErrOrStderr(), report.Line("bringup: reading the repository at "+start.Dir))
	}
	return start
}

// start gives the options for a new cluster, with the repository and the environment that the command line means.
func (r *running) start(cmd *cobra.Command, args []string) (run.Options, error) {
	options, err := r.options(args)
	if err != nil {
		return options, err
	}
	start := climb(cmd, repo.Start{Dir: folderArgument(args), Env: r.Env, Path: r.Path}).Choose()
	options.Env, options.Path = start.Env, start.Path
	options.Dir, err = filepath.Abs(start.Dir)
	return options, err
}
