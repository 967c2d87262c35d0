package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/cli/action"
)

func newAction() *cobra.Command {
	return &cobra.Command{
		Use:    "action",
		Short:  "Run one step of the GitHub action. Only action.yml calls this",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			code, err := action.Step{CLI: Run, Getenv: os.Getenv, Log: cmd.OutOrStdout()}.Run(cmd.Context())
			if err == nil && code != exitPassed {
				return exitCode(code)
			}
			return err
		},
	}
}
