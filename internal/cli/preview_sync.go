package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
	"github.com/bringup-dev/bringup/internal/run/preview"
)

func newPreviewSync() *cobra.Command {
	var flags running
	var name string
	var watch bool
	cmd := &cobra.Command{
		Use:   "sync [DIR] [--name NAME]",
		Short: "Send the working tree to a preview, and wait until Flux has applied it",
		Long: `Send a preview the working tree that it was made from, wait for the new revision, and report as
'bringup test' does, without the scenarios. Whatever the verdict, the cluster stays up.

With no name, it takes the one preview that belongs to the folder.`,
		Example: `  bringup preview sync
  bringup preview sync --name staging --watch`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, request, err := orderFor(name, &flags, args)
			if err != nil {
				return err
			}
			if !watch {
				return syncPreview(cmd.Context(), cmd, &flags.reports, p, request)
			}
			return p.Watch(cmd.Context(), request.Options.Exclude, func(ctx context.Context) error {
				err := syncPreview(ctx, cmd, &flags.reports, p, request)
				switch {
				case ctx.Err() != nil:
					return nil //nolint:nilerr // Ctrl-C is how a watch ends.
				case errors.As(err, &config.UsageError{}):
					fmt.Fprintln(cmd.ErrOrStderr(), "bringup:", err)
				case err != nil && !errors.As(err, new(exitCode)):
					return err
				}
				fmt.Fprintf(cmd.ErrOrStderr(), "\nWatching %s. Ctrl-C stops that, and leaves the preview up.\n\n", p.Source)
				return nil
			})
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the preview's `name`")
	cmd.Flags().BoolVar(&watch, "watch", false, "sync again on every save")
	cmd.Flags().DurationVar(&flags.Overrides.Timeout, "timeout", 0, "how long the revision may take to come up (default: as for 'preview up')")
	flags.reports.register(cmd)
	return cmd
}

// testPreview serves 'test --preview'.
func testPreview(cmd *cobra.Command, name string, flags *running, args []string) error {
	if name == "" {
		return config.Usagef("--preview needs a name from 'bringup preview list'")
	}
	p, request, err := orderFor(name, flags, args)
	if err != nil {
		// It also takes away an earlier run's reports.
		return flags.reports.present(cmd, func(run.Progress) (*report.Report, error) { return nil, err })
	}
	request.Test = true
	return syncPreview(cmd.Context(), cmd, &flags.reports, p, request)
}

// orderFor finds a preview, and says to it only what the command line itself gives.
func orderFor(name string, flags *running, args []string) (p preview.Preview, request preview.Request, err error) {
	if request.Options, err = flags.options(args); err != nil {
		return p, request, err
	}
	over := &request.Options.Overrides
	over.Provider = flags.Overrides.Provider
	over.KubernetesVersion, over.NodeImage = flags.Overrides.KubernetesVersion, flags.Overrides.NodeImage
	if len(flags.mirrors)+len(flags.chartMirrors) == 0 {
		over.Mirrors = config.Mirrors{}
	}
	if len(args) == 0 {
		request.Options.Dir = ""
	}
	chosen, none, err := choosePreviews(name, request.Options.Dir)
	if err != nil {
		return p, request, err
	} else if len(chosen) == 0 {
		return p, request, config.Usagef("%s\n'bringup preview up --env NAME' makes one", none)
	}
	return preview.Running(chosen), request, nil
}

func syncPreview(ctx context.Context, cmd *cobra.Command, reports *reportFolder, p preview.Preview, request preview.Request) error {
	return reports.present(cmd, func(progress run.Progress) (*report.Report, error) {
		result, err := p.Sync(ctx, request, progress)
		return result.Report, err
	})
}
