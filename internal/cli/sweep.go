package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/cluster/sweep"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
	"github.com/bringup-dev/bringup/internal/run/progress"
)

func newSweep() *cobra.Command {
	var options sweep.Options
	cmd := &cobra.Command{
		Use:   "sweep",
		Short: "Remove the clusters and files that killed runs left behind",
		Long: `Remove each cluster that was recorded on this machine and whose run is gone, on any provider.
With --provider eks, also remove the expired clusters that other machines made in the AWS account and region.
With --provider tofu, also remove the expired clusters whose state is in the bucket of --tofu-state.

A live run or preview is never touched, and neither is a cluster that bringup did not make.`,
		Example: `  bringup sweep --dry-run
  bringup sweep --provider eks --aws-account 111122223333 --region eu-west-1
  bringup sweep --provider tofu --tofu-state s3://ci-state/bringup`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			book, err := ledger.Default()
			if err != nil {
				return err
			}
			// Closed, it prints plain lines, which can share a terminal with those of the items.
			display := progress.New(cmd.ErrOrStderr())
			display.Close()
			options.Cloud = cloudGrants(options.Cloud)
			swept := false
			options.Report = func(item sweep.Item) {
				swept = swept || item.Action != sweep.Kept
				fmt.Fprintln(cmd.OutOrStdout(), report.Line(describeSwept(item)))
			}
			err = sweep.Sweeper{Ledger: book, Provider: run.Provider}.Sweep(cluster.WithProgress(cmd.Context(), display), options)
			if err == nil && !swept {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), "Nothing to remove.")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would be removed, and remove nothing")
	cmd.Flags().StringVar(&options.Provider, "provider", "", "sweep only this provider: "+strings.Join(run.ProviderNames(), ", "))
	cmd.Flags().StringVar(&options.Region, "region", "", "the AWS region to search, in place of AWS_REGION or the profile's")
	registerCloud(cmd, &options.Cloud)
	return cmd
}

func describeSwept(item sweep.Item) string {
	what := item.Name
	if item.Provider != "" {
		what = fmt.Sprintf("%s (%s on %s, by %s)", item.Name, item.Env, item.Provider, item.Owner)
	}
	return fmt.Sprintf("%s %s: %s", item.Action, what, item.Why)
}
