package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/cli/starter"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
)

func newInit() *cobra.Command {
	var entry string
	var dryRun, forDagger bool
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a bringup.yaml that lists the variables and Secrets a test cluster will need",
		Long: `Reads the repository, and writes a bringup.yaml with its environments and a stand-in for each
ConfigMap, Secret and variable that no manifest creates. Replace each placeholder with a test value.

It never overwrites a file.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			start := climb(cmd, repo.Start{Dir: folderArgument(args), Path: entry})
			write, file, next := starter.Settings, config.FileName, "Replace its placeholders, then run bringup check."
			if forDagger {
				write, file, next = daggerSettings, "dagger.toml", "With Dagger 1.0, run dagger call test --env NAME."
			}
			text, err := write(cmd.Context(), start.Dir, start.Path)
			if err != nil {
				return err
			}
			if dryRun {
				_, err := cmd.OutOrStdout().Write(text)
				return err
			}
			name := filepath.Join(start.Dir, file)
			if err := createSettings(name, text); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. %s\n", name, next)
			return err
		},
	}
	cmd.Flags().StringVar(&entry, "path", "", "the `folder` that Flux syncs first, if bringup cannot tell")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the file, and write nothing")
	cmd.Flags().BoolVar(&forDagger, "dagger", false, "write a dagger.toml for Dagger 1.0 instead")
	cmd.MarkFlagsMutuallyExclusive("dagger", "path")
	return cmd
}

func daggerSettings(ctx context.Context, dir, _ string) ([]byte, error) {
	file, err := config.Load(dir)
	if err != nil {
		return nil, err
	}
	workspace, err := repo.Open(ctx, repo.Options{Dir: dir})
	if err != nil {
		return nil, err
	}
	environments, err := workspace.Environments(file)
	return starter.Dagger(starter.DaggerModule, environments), err
}

func createSettings(name string, text []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return config.Usagef("%s is already there; see what init would write with --dry-run", name)
	} else if err != nil {
		return config.UsageError{Err: err}
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
