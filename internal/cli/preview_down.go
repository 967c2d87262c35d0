package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/run/preview"
)

func newPreviewDown() *cobra.Command {
	var name string
	var all bool
	cmd := &cobra.Command{
		Use:   "down [NAME | --all]",
		Short: "Remove a preview and its cluster",
		Long: `Remove a preview, even one whose process has died. It is no error if there is none.

With no name, it takes the one preview that belongs to the current folder.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 0 && (name != "" || all) {
				return config.Usagef("give one of NAME, --name and --all")
			} else if len(args) > 0 {
				name = args[0]
			}
			// A script's variable that was never set must not choose a preview.
			if name == "" && (len(args) > 0 || cmd.Flags().Changed("name")) {
				return config.Usagef("the name is empty: give one from 'bringup preview list'")
			}
			var chosen []preview.Preview
			none := "there are no previews"
			if all {
				chosen, err = listPreviews()
			} else {
				chosen, none, err = choosePreviews(name, "")
			}
			if err == nil && len(chosen) == 0 {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "Nothing to remove: %s.\n", none)
			}
			for _, p := range chosen {
				downErr := p.Down(cmd.Context())
				if err = errors.Join(err, downErr); downErr == nil {
					fmt.Fprintf(cmd.OutOrStdout(), "Removed the preview %s.\n", p.Name)
				}
			}
			return err
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the preview's `name`")
	cmd.Flags().BoolVar(&all, "all", false, "remove every preview of yours")
	cmd.MarkFlagsMutuallyExclusive("name", "all")
	return cmd
}
