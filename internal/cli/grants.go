package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/config/grant"
)

const allowSourceFlag = "allow-source"

// grantSources puts the folders of --allow-source and its variable into the command's context.
func grantSources(cmd *cobra.Command) error {
	given, err := cmd.Flags().GetStringSlice(allowSourceFlag)
	if err != nil {
		return err
	}
	var folders []string
	for _, name := range slices.Concat(strings.Split(os.Getenv(grant.SourcesVariable), ","), given) {
		// An empty name would grant the current folder.
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		folder, err := filepath.Abs(name)
		if err != nil {
			return err
		}
		folders = append(folders, folder)
	}
	cmd.SetContext(grant.WithSources(cmd.Context(), folders))
	return nil
}
