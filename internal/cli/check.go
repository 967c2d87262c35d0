package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/source/earlier"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/scenario"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

func newCheck() *cobra.Command {
	var flags reading
	cmd := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Find the faults that show without a cluster",
		Long: `Builds every Kustomization and ResourceSet and renders every chart as Flux would, and reports all
findings at once: build errors, missing sources and dependencies, gaps in the order, variables with
no value, values that a chart refuses or never reads, references to nothing, removed APIs, and
objects that break their schema. It reads the feature files too.

Charts and outside sources are downloaded into a cache. What cannot be known without a cluster is
a warning, or is listed as not checked.`,
		Example: `  bringup check
  bringup check --staged --quiet
  bringup check --since origin/main
  bringup check --env production --output sarif > bringup.sarif
  bringup check ../fleet --path kubernetes/flux/cluster`,
		Args: cobra.MaximumNArgs(1),
	}
	flags.register(cmd, "the `name` of the environment (default: every one)")
	output := outputFlag(cmd, "text", "json", "sarif", "junit", "codequality")
	cmd.Flags().BoolVar(&flags.staged, "staged", false, "judge what is about to be committed, in place of the working tree")
	var since earlier.Name
	registerEarlier(cmd, &since, "since", "report only what the changes since this `revision` bring: a Git ref, or a folder")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		selected, err := flags.open(cmd, args)
		if err != nil {
			return err
		}
		defer selected.close()
		result, err := checkEnvironments(cmd.Context(), selected, since)
		if err != nil {
			return err
		}
		return output.print(cmd, selected, result)
	}
	return cmd
}

func checkEnvironments(ctx context.Context, s selection, since earlier.Name) (*report.Report, error) {
	old, err := s.earlier(ctx, since)
	if err != nil {
		return nil, err
	}
	defer old.close()
	var results []*report.Report
	for _, env := range s.environments {
		delta, err := s.compare(ctx, old, env)
		if err != nil {
			return nil, err
		}
		suite, err := scenario.Load(scenario.Options{Dir: s.files(), Features: s.settings(env).Features})
		if err != nil {
			return nil, err
		}
		findings, notChecked := s.brought(delta, old, env)
		s.blameUnstaged(findings)
		results = append(results, check.Conclude(delta.After, s.settings(env), findings, append(notChecked, suite.NotRun()...)))
	}
	return check.Merge(results), nil
}

// print writes a report in the chosen format, and gives the exit code of its verdict.
func (f *outputFormat) print(cmd *cobra.Command, s selection, result *report.Report) (err error) {
	switch out := cmd.OutOrStdout(); f.chosen {
	case "json":
		err = report.WriteJSON(out, result)
	case "sarif":
		err = report.WriteSARIF(out, result, version(), snapshot.Prefix(cmd.Context(), s.Dir))
	case "codequality":
		err = report.WriteCodeQuality(out, result, snapshot.Prefix(cmd.Context(), s.Dir))
	case "junit":
		err = report.WriteJUnit(out, result)
	case "markdown":
		err = report.WriteMarkdown(out, result)
	default:
		err = printSummary(cmd, result)
	}
	return cmp.Or(err, verdictError(result.Verdict))
}
