package cli

import (
	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run/progress"
	"github.com/bringup-dev/bringup/internal/scenario"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

func newCheck() *cobra.Command {
	var flags reading
	cmd := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Find the faults that show without a cluster or a network",
		Long: `Builds every Kustomization and ResourceSet as Flux would, and reports all findings at once:
build errors, missing paths, sources and dependencies, cycles, objects with two owners, variables
with no value, removed APIs, and objects that break their schema. It reads the feature files too.

What cannot be known offline is a warning, or is listed as not checked.`,
		Example: `  bringup check
  bringup check --env production --output sarif > bringup.sarif
  bringup check ../fleet --path kubernetes/flux/cluster`,
		Args: cobra.MaximumNArgs(1),
	}
	flags.register(cmd, "the `name` of the environment (default: every one)")
	output := outputFlag(cmd, "text", "json", "sarif")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		out := cmd.OutOrStdout()
		selected, err := flags.open(cmd, args)
		if err != nil {
			return err
		}
		result, err := checkEnvironments(cmd, selected)
		if err != nil {
			return err
		}
		switch output.chosen {
		case "json":
			err = report.WriteJSON(out, result)
		case "sarif":
			err = report.WriteSARIF(out, result, version(), snapshot.Prefix(cmd.Context(), selected.Dir))
		default:
			err = report.WriteSummary(out, result, progress.Color(out))
		}
		if err != nil {
			return err
		}
		return verdictError(result.Verdict)
	}
	return cmd
}

func checkEnvironments(cmd *cobra.Command, s selection) (*report.Report, error) {
	var results []*report.Report
	for _, env := range s.environments {
		settings := s.file.For(env)
		r, err := s.load(cmd.Context(), env)
		if err != nil {
			return nil, err
		}
		suite, err := scenario.Load(scenario.Options{Dir: s.Dir, Features: settings.Features})
		if err != nil {
			return nil, err
		}
		result := check.Report(r, settings)
		result.NotChecked = append(result.NotChecked, suite.NotRun()...)
		results = append(results, result)
	}
	return check.Merge(results), nil
}
