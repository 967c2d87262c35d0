package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report"
)

func newGraph() *cobra.Command {
	var flags reading
	cmd := &cobra.Command{
		Use:   "graph [DIR]",
		Short: "Draw the units of an environment, and what each waits for",
		Long: `Draws the Kustomizations, HelmReleases, ResourceSets and FluxInstance of one environment.
It needs no cluster. What it cannot download is listed as not checked.

If a unit does not build, what it applies is missing from the drawing: graph prints the rest,
names the unit on standard error, and exits 1.`,
		Example: `  bringup graph --env production
  bringup graph --env production --output dot | dot -Tsvg > units.svg`,
		Args: cobra.MaximumNArgs(1),
	}
	flags.register(cmd, "the `name` of the environment, if there are several")
	output := outputFlag(cmd, "text", "mermaid", "dot", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		selected, err := flags.open(cmd, args)
		if err != nil {
			return err
		}
		environments := selected.environments
		if len(environments) > 1 {
			return config.Usagef("name an environment with --env. The choices are: %s", strings.Join(environments, ", "))
		}
		settings := selected.settings(environments[0])
		r, err := selected.load(cmd.Context(), environments[0])
		if err != nil {
			return err
		}
		g := report.Graph{Env: r.Env, Revision: r.Revision, Units: r.Report(), InferredOrder: r.InferredOrder, NotChecked: r.NotChecked}
		if err := g.Write(cmd.OutOrStdout(), output.chosen); err != nil {
			return err
		}
		faults, _ := settings.Policy().Apply(r.Findings)
		for _, f := range faults {
			if f.Severity == finding.Error && r.Incomplete(f) {
				fmt.Fprintln(cmd.ErrOrStderr(), report.Line(fmt.Sprintf("bringup: the graph lacks what %s applies: %s: %s", f.Object, f.Place(), f.Message)))
				err = exitCode(exitFailed)
			}
		}
		return err
	}
	return cmd
}
