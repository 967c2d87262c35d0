package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/cli/matrix"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

func newMatrix() *cobra.Command {
	var since string
	cmd := &cobra.Command{
		Use:   "matrix [DIR]",
		Short: "Print the environments and Kubernetes versions as JSON, for a CI matrix",
		Long: `Prints {"include":[{"env":…,"kubernetesVersion":…}]} on one line, for fromJSON in GitHub Actions.
The versions come from kubernetesVersions in bringup.yaml; an empty one means the provider's default.

With --since, an environment is left out only when nothing that it reads has changed. The reason for
each goes to standard error. The list may then be empty.`,
		Example: "  bringup matrix --since origin/main",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := matrix.Of(cmd.Context(), climb(cmd, repo.Start{Dir: folderArgument(args)}).Dir, since, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			out, m := redact.Document(cmd.OutOrStdout(), m)
			return json.NewEncoder(out).Encode(m)
		},
	}
	cmd.Flags().StringVar(&since, "since", "", "keep only the environments that the changes since this Git `ref` can reach")
	return cmd
}
