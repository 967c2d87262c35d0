package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/change"
	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/source/earlier"
)

func newDiff() *cobra.Command {
	var flags reading
	var from earlier.Name
	cmd := &cobra.Command{
		Use:   "diff [DIR] --from GITREF|DIR",
		Short: "Show what a change does to the rendered objects, and what it would break",
		Long: `Renders both revisions, charts included, and shows the fields that change, with the line that causes each.
It needs no cluster, and never shows the value of a Secret.

It fails on what check finds in the new revision and not in the old, and on what the upgrade would break:
an immutable field, lost data, a CRD that stays behind, or an edit that Flux would not apply.`,
		Example: `  bringup diff --from main
  bringup diff --from origin/main --output markdown | gh pr comment --body-file -`,
		Args: cobra.MaximumNArgs(1),
	}
	flags.register(cmd, "the `name` of the environment (default: every one that the change reaches)")
	registerEarlier(cmd, &from, "from", "the old `revision`: a Git ref, or a folder")
	output := outputFlag(cmd, "text", "markdown", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if from.From == "" {
			return errNoFrom
		}
		selected, err := flags.open(cmd, args)
		if err != nil {
			return err
		}
		result, err := diffEnvironments(cmd.Context(), selected, from)
		if err != nil {
			return err
		}
		return output.print(cmd, selected, result)
	}
	return cmd
}

func diffEnvironments(ctx context.Context, s selection, from earlier.Name) (*report.Report, error) {
	old, err := s.earlier(ctx, from)
	if err != nil {
		return nil, err
	}
	defer old.close()
	var reached []*report.Report
	var unreached *report.Report
	differences := map[string][]report.Difference{}
	for _, env := range s.environments {
		delta, err := s.compare(ctx, old, env)
		if err != nil {
			return nil, err
		}
		if !delta.Reaches() {
			unreached = check.Conclude(delta.After, s.settings(env), nil, nil)
			continue
		}
		findings, _ := s.brought(delta, old, env)
		result := check.Conclude(delta.After, s.settings(env), append(delta.Foreseen(), findings...), delta.Unread())
		if result.Verdict == finding.Pass {
			result.Error = check.Unreachable(delta.Before)
		}
		reached, differences[result.Env] = append(reached, result), delta.Differences()
	}
	if len(reached) == 0 {
		unreached.Env, reached = s.Env, []*report.Report{unreached}
	}
	result := check.Merge(reached)
	result.Command, result.StandIns, result.InferredOrder = "diff", nil, nil
	result.Change = &report.Change{From: from.From, To: cmp.Or(result.Revision, "the working tree"), Differences: change.Once(differences)}
	gone, waived := s.settings("").Policy().Apply(s.deleted(ctx, old))
	result.Findings, result.Waived = slices.Concat(gone, result.Findings), append(result.Waived, waived...)
	result.Conclude(finding.Policy{})
	return result, nil
}
