package cli

import (
	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
	"github.com/bringup-dev/bringup/internal/run/gate"
)

func newGate() *cobra.Command {
	var flags running
	var options gate.Options
	cmd := &cobra.Command{
		Use:   "gate [DIR] [--env NAME] --from GITREF|DIR",
		Short: "Rehearse the upgrade from an older revision to the working tree",
		Long: `Give a verdict on a change:

  1. say what changed, and pass at once if nothing reaches the environment
  2. bring the new revision up from nothing
  3. bring the old revision up in another cluster, and switch that to the new one
  4. fail if the upgrade fails, destroys state, or leaves a CRD behind
  5. run the scenarios, those that span the upgrade too`,
		Example: `  bringup gate --env production --from main
  bringup gate --env production --from v1.4.0 --rollback
  bringup gate --env staging --from ../old-checkout --provider embedded`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if options.From == "" {
				return config.Usagef("--from needs the revision that is deployed now: a Git ref such as main, or a folder")
			}
			if options.Options, err = flags.start(cmd, args); err != nil {
				return err
			}
			return flags.reports.present(cmd, func(progress run.Progress) (*report.Report, error) {
				return gate.Run(cmd.Context(), options, progress)
			})
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&options.From, "from", "", "the old `revision`: a Git ref, or a folder")
	cmd.Flags().BoolVar(&options.Rollback, "rollback", false, "also rehearse the way back")
	return cmd
}
