package cli

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/source/cache"
)

var cacheParts = map[cache.Part]string{
	cache.Content:       "charts, outside sources and what was rendered",
	cache.Images:        "layers of public images, for kind",
	cache.PrivateImages: "layers that took a login",
	cache.Programs:      "the embedded provider's programs",
	cache.Manifests:     "the manifests of Flux and its operator",
}

func newCache() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "Show what bringup keeps between runs",
		Long: `Show what bringup keeps between runs. $` + cache.DirVariable + ` moves it, and $` + cache.SizeVariable + ` bounds it.
What was used longest ago goes first, and so does whatever was not used for 30 days.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			kept, err := openCache()
			if err != nil {
				return err
			}
			return showCache(cmd.OutOrStdout(), kept)
		},
	}
	cmd.AddCommand(newCachePrune())
	return cmd
}

func newCachePrune() *cobra.Command {
	var idle time.Duration
	cmd := &cobra.Command{
		Use:     "prune",
		Short:   "Empty the cache, apart from what a run is using",
		Example: "  bringup cache prune\n  bringup cache prune --older-than 168h",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			kept, err := openCache()
			if err != nil {
				return err
			}
			var freed, left int64
			for _, entry := range kept.Entries() {
				if time.Since(entry.Used) >= idle && entry.Remove() {
					freed += entry.Size
				} else {
					left += entry.Size
				}
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Removed %s; %s is left.\n", mebibytes(freed), mebibytes(left))
			return err
		},
	}
	cmd.Flags().DurationVar(&idle, "older-than", 0, "keep what was used within this `time`")
	return cmd
}

func openCache() (*cache.Cache, error) {
	kept, err := cache.Open()
	if err == nil && kept == nil {
		err = cache.ErrNoFolder
	}
	if err != nil {
		return nil, config.UsageError{Err: err}
	}
	return kept, nil
}

func showCache(out io.Writer, kept *cache.Cache) error {
	sizes := map[cache.Part]int64{}
	var total int64
	for _, entry := range kept.Entries() {
		sizes[entry.Part] += entry.Size
		total += entry.Size
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s holds %s of at most %s.\n\n", kept.Dir(), mebibytes(total), mebibytes(kept.Limit()))
	for _, part := range cache.Parts {
		fmt.Fprintf(table, "%s\t%10s\t%s\n", part, mebibytes(sizes[part]), cacheParts[part])
	}
	return table.Flush()
}

func mebibytes(size int64) string { return fmt.Sprintf("%.1f MiB", float64(size)/(1<<20)) }
