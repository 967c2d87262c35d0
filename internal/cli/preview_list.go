package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run/preview"
)

// listedPreview is an element of 'preview list --output json'. Fields are only ever added.
type listedPreview struct {
	Name     string `json:"name"`
	Env      string `json:"env"`
	Provider string `json:"provider"`
	Revision string `json:"revision"`
	preview.Status
	CreatedAt  time.Time `json:"createdAt"`
	ExpiresAt  time.Time `json:"expiresAt"`
	Source     string    `json:"source"`
	Cluster    string    `json:"cluster"`
	Kubeconfig string    `json:"kubeconfig"`
	Gateway    string    `json:"gateway,omitempty"`
	PID        int       `json:"pid"`
}

func newPreviewList() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show each preview's environment, revision, age and health",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if output != "text" && output != "json" {
				return config.Usagef("unknown output %q; the choices are: text, json", output)
			}
			previews, err := listPreviews()
			if err != nil {
				return err
			}
			listed := make([]listedPreview, len(previews))
			var asking sync.WaitGroup
			for i, p := range previews {
				asking.Go(func() {
					listed[i] = listedPreview{
						Name: p.Name, Env: p.Cluster.Env, Provider: p.Cluster.Provider, Revision: p.Revision, Status: p.Status(cmd.Context()),
						CreatedAt: p.Cluster.CreatedAt, ExpiresAt: p.Cluster.ExpiresAt, Source: p.Source,
						Cluster: p.Cluster.Name, Kubeconfig: p.Kubeconfig(), Gateway: p.Gateway, PID: p.PID,
					}
				})
			}
			if asking.Wait(); output == "text" {
				return writePreviews(cmd.OutOrStdout(), listed)
			}
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(listed)
		},
	}
	cmd.Flags().StringVar(&output, "output", "text", "the `format`: text or json")
	return cmd
}

func writePreviews(w io.Writer, previews []listedPreview) error {
	if len(previews) == 0 {
		_, err := fmt.Fprintln(w, "There are no previews. 'bringup preview up --env NAME' makes one.")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tENV\tPROVIDER\tREVISION\tAGE\tEXPIRES IN\tGATEWAY\tHEALTH")
	for _, p := range previews {
		health := string(p.Health)
		if p.Why != "" {
			health += ": " + report.Lines(p.Why)[0]
		}
		for _, cell := range []string{p.Name, p.Env, p.Provider, p.Revision, span(p.CreatedAt, time.Now()), span(time.Now(), p.ExpiresAt), p.Gateway} {
			fmt.Fprint(table, cmp.Or(report.Line(cell), "-"), "\t")
		}
		fmt.Fprintln(table, health)
	}
	return table.Flush()
}

func span(from, to time.Time) string {
	if from.IsZero() || to.Before(from) {
		return ""
	}
	return duration.HumanDuration(to.Sub(from))
}
