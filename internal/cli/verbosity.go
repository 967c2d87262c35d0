package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run/progress"
)

func verbosity(cmd *cobra.Command) report.Verbosity {
	if quiet, _ := cmd.Flags().GetBool("quiet"); quiet {
		return report.Quiet
	}
	if verbose, _ := cmd.Flags().GetBool("verbose"); verbose {
		return report.Verbose
	}
	return report.Normal
}

// progressOutput is where a command says what it is doing.
func progressOutput(cmd *cobra.Command) io.Writer {
	if verbosity(cmd) == report.Quiet {
		return io.Discard
	}
	return cmd.ErrOrStderr()
}

func printSummary(cmd *cobra.Command, result *report.Report) error {
	out := cmd.OutOrStdout()
	return report.WriteSummary(out, result, progress.Color(out), verbosity(cmd))
}
