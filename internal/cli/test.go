package cli

import (
	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
	"github.com/bringup-dev/bringup/internal/run/preview"
)

func newTest() *cobra.Command {
	var flags running
	var keep bool
	var previewed string
	cmd := &cobra.Command{
		Use:   "test [DIR] [--env NAME]",
		Short: "Bring an environment up in a new cluster, and prove its order",
		Long: `Test the working tree, with its uncommitted edits and without what Git ignores:

  1. read the repository and run 'bringup check'
  2. make a cluster and install Flux
  3. have Flux apply the working tree, until all is Ready or nothing can make progress
  4. prove that each unit is made to wait for what it uses
  5. run the scenarios, write the reports and delete the cluster`,
		Example: `  bringup test --env production
  bringup test ../fleet --env staging --provider embedded
  bringup test --env production --only cert-manager --tags 'not @slow'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("preview") {
				return testPreview(cmd, previewed, &flags, args)
			}
			options, err := flags.start(cmd, args)
			if err != nil {
				return err
			}
			if keep {
				return previewUp(cmd, &flags.reports, preview.Request{Options: options, Test: true, OnlyIfFailed: true})
			}
			return flags.reports.present(cmd, func(progress run.Progress) (*report.Report, error) {
				return run.Test(cmd.Context(), options, progress)
			})
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&keep, "keep", false, "if the run fails, leave its cluster running as a preview")
	cmd.Flags().StringVar(&previewed, "preview", "", "sync the preview of this `name` and test that, in place of a new cluster")
	registerEarlier(cmd, &flags.Since, "since", "bring up only what the changes since this `revision` touch: a Git ref, or a folder")
	cmd.Flags().BoolVar(&flags.All, "all", false, "with --since, bring up every unit if the change reaches any")
	cmd.MarkFlagsMutuallyExclusive("keep", "preview", "since")
	return cmd
}
