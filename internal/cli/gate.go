package cli

import (
	"github.com/spf13/cobra"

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

  1. show the diff; pass at once if nothing reaches the environment, and fail at once if data would be lost
  2. bring up, from nothing, what the change touches of the new revision
  3. bring the old revision up in another cluster, and switch that to the new one
  4. fail if the upgrade fails, destroys state, or leaves a CRD behind
  5. run the scenarios, those that span the upgrade too`,
		Example: `  bringup gate --env production --from main
  bringup gate --env production --from v1.4.0 --rollback
  bringup gate --env staging --from ../old-checkout --provider embedded`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if flags.Since.From == "" {
				return errNoFrom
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
	registerEarlier(cmd, &flags.Since, "from", "the old `revision`: a Git ref, or a folder")
	cmd.Flags().BoolVar(&flags.All, "all", false, "also bring up the units that the change does not touch")
	cmd.Flags().BoolVar(&options.Rollback, "rollback", false, "also rehearse the way back")
	return cmd
}
