package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/cli/matrix"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/report/redact"
	"github.com/bringup-dev/bringup/internal/source/earlier"
)

func newMatrix() *cobra.Command {
	var flags reading
	var since earlier.Name
	var shards int
	cmd := &cobra.Command{
		Use:   "matrix [DIR]",
		Short: "Print the environments and Kubernetes versions as JSON, for a CI matrix",
		Long: `Prints {"include":[{"env":…,"kubernetesVersion":…}]} on one line, for fromJSON in GitHub Actions.
The versions come from kubernetesVersions in bringup.yaml; an empty one means the provider's default.

With --since, an environment is left out only when nothing that it reads has changed. The reason for
each goes to standard error. The list may then be empty. A change that deletes an environment exits 1.

With --shards, each entry also has "shard" and "only", the value for --only that brings its part up.`,
		Example: "  bringup matrix --since origin/main\n  bringup matrix --shards 4",
		Args:    cobra.MaximumNArgs(1),
	}
	registerEarlier(cmd, &since, "since", "keep only the environments that the changes since this Git `ref` can reach")
	cmd.Flags().IntVar(&shards, "shards", 1, "cut each environment into this `number` of parts that each come up alone")
	flags.registerDownloads(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if shards < 1 {
			return config.Usagef("--shards needs a number of 1 or more")
		}
		s, err := flags.open(cmd, args)
		if err != nil {
			return err
		}
		s.Env, s.Path, s.lenient, s.overrides.KubernetesVersion = "", "", true, ""
		if s.environments, err = s.workspace.Environments(s.file); err != nil {
			return err
		}
		old, err := s.earlier(cmd.Context(), since)
		if err != nil {
			return err
		}
		defer old.close()
		m := matrix.Matrix{Include: []matrix.Entry{}}
		for _, env := range s.environments {
			if parts, kept := s.plan(cmd.Context(), old, env, shards); kept {
				m.Add(env, s.settings(env), parts)
			}
		}
		out, m := redact.Document(cmd.OutOrStdout(), m)
		if err := cmp.Or(cmd.Context().Err(), json.NewEncoder(out).Encode(m)); err != nil {
			return err
		}
		deleted, _ := s.settings("").Policy().Apply(s.deleted(cmd.Context(), old))
		for _, f := range deleted {
			fmt.Fprintf(s.stderr, "%s: %s [%s]: %s\n%s\n", f.Severity, report.Line(f.Object.String()), f.Rule, f.Message, f.Fix)
		}
		if finding.HasErrors(deleted) {
			return exitCode(exitFailed)
		}
		return nil
	}
	return cmd
}

// plan decides whether an environment is to run, and in which parts. Old may be nil.
func (s selection) plan(ctx context.Context, old *selection, env string, shards int) (parts []string, kept bool) {
	if old == nil && shards == 1 {
		return nil, true
	}
	tell := func(text string) { fmt.Fprintln(s.stderr, report.Line(env+": "+text)) }
	delta, err := s.compare(ctx, old, env)
	if err != nil {
		tell("kept whole; " + err.Error())
		return nil, true
	}
	units := delta.After.Units
	switch {
	case old == nil:
	case delta.Before.Files == nil:
		tell("kept; it is new")
	default:
		reached, why := repo.Reaches(delta.Before, delta.After)
		if !reached {
			tell("left out; nothing that it reads changed")
			return nil, false
		}
		tell("kept; " + why)
		if touched := delta.Touched(); touched.All == "" {
			units = touched.Select(delta.After)[0].Units()
		}
	}
	return matrix.Shards(delta.After, units, shards), true
}
