package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/finding/rule"
)

func newRules() *cobra.Command {
	return &cobra.Command{
		Use:   "rules",
		Short: "List the rules that a finding can name, each with an example and its fix",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), rule.Reference())
			return err
		},
	}
}
