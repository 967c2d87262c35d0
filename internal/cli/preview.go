package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
	"github.com/bringup-dev/bringup/internal/run/preview"
)

var previewName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

func newPreview() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "preview",
		Short: "Keep an environment running on this machine, and send it your edits",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newPreviewUp(), newPreviewSync(), newPreviewList(), newPreviewDown(), &cobra.Command{
		Use: preview.HostCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return preview.Host(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	})
	return cmd
}

func newPreviewUp() *cobra.Command {
	var flags running
	var request preview.Request
	cmd := &cobra.Command{
		Use:   "up [DIR] [--env NAME]",
		Short: "Bring an environment up, and leave it running",
		Long: `Bring the working tree up as 'bringup test' does, without the scenarios, and leave the cluster running,
even if a unit fails. If the preview is up already, sync it.

Standard output gets one line, which points kubectl at the cluster.`,
		Example: `  eval "$(bringup preview up --env staging)"
  bringup preview up --env staging --name new-issuer --provider embedded
  bringup preview up --env staging --gateway-port 8443 --ttl 72h`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch {
			case request.Name != "" && !previewName.MatchString(request.Name):
				return config.Usagef("%q cannot name a preview: give --name with up to 63 letters, digits, dots and dashes", request.Name)
			case cmd.Flags().Changed("ttl") && request.TTL <= 0:
				return config.Usagef("--ttl must be positive, such as 8h")
			case request.GatewayPort < 0 || request.GatewayPort > 65535:
				return config.Usagef("--gateway-port must be a port from 1 to 65535")
			}
			if request.Options, err = flags.start(cmd, args); err != nil {
				return err
			}
			return previewUp(cmd, &flags.reports, request)
		},
	}
	flags.register(cmd)
	_, _ = cmd.Flags().MarkHidden("features"), cmd.Flags().MarkHidden("tags") // They exist.
	cmd.Flags().Lookup("provider").Usage = "where the cluster comes from: kind or embedded (default kind)"
	cmd.Flags().StringVar(&request.Name, "name", "", "the preview's `name` (default: the environment's)")
	cmd.Flags().DurationVar(&request.TTL, "ttl", 0, "remove the preview this long after its last up, sync or test (default 8h)")
	cmd.Flags().BoolVar(&request.Foreground, "foreground", false, "keep running, and remove the preview when interrupted")
	cmd.Flags().IntVar(&request.GatewayPort, "gateway-port", 0, "the loopback `port` that leads to the Gateway, on kind (default: a free one)")
	cmd.Flags().StringVar(&request.Gateway, "gateway", "", "the Gateway behind that port, as `[NAMESPACE/]NAME` (default: the first)")
	return cmd
}

// previewUp serves 'preview up' and 'test --keep'.
func previewUp(cmd *cobra.Command, reports *reportFolder, request preview.Request) error {
	book, err := ledger.Default()
	if err != nil {
		return err
	}
	if request.Name == "" {
		request.Name = cmp.Or(previewName.FindString(request.Options.Env), previewName.FindString(filepath.Base(request.Options.Path)), "default")
	}
	stdout := cmd.OutOrStdout()
	if !request.Test {
		// A shell may evaluate standard output, so no text of the repository may reach it.
		cmd.SetOut(cmd.ErrOrStderr())
	}
	var result preview.Result
	verdict := reports.present(cmd, func(progress run.Progress) (_ *report.Report, err error) {
		result, err = preview.Up(cmd.Context(), book, request, progress)
		return result.Report, err
	})
	p := result.Preview
	if p == nil {
		return verdict
	}
	until := "until " + p.Cluster.ExpiresAt.Local().Format("Mon 15:04") + ", or 'bringup preview down " + p.Name + "'"
	if result.Wait != nil {
		until = "until this command is interrupted, or " + strings.TrimPrefix(until, "until ")
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "\nThe preview %s stays up %s.\n", p.Name, until)
	if p.Gateway != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "HTTP and HTTPS to %s reach its Gateway.\n", p.Gateway)
	}
	_, err = fmt.Fprintln(stdout, "export KUBECONFIG="+shellescape.Quote(p.Kubeconfig()))
	if result.Wait != nil {
		if errors.As(verdict, &config.UsageError{}) {
			fmt.Fprintln(cmd.ErrOrStderr(), "bringup:", verdict)
			verdict = exitCode(exitUsage)
		}
		err = result.Wait()
	}
	return cmp.Or(err, verdict)
}

// choosePreviews returns those that a command means, and says why if there are none.
func choosePreviews(name, folder string) (chosen []preview.Preview, none string, err error) {
	all, err := listPreviews()
	if err != nil {
		return nil, "", err
	}
	if folder == "" {
		folder, _ = os.Getwd() // Without it, only a name finds a preview.
	}
	none = "there is no preview " + name
	if name == "" {
		none = "no preview belongs to this folder"
	}
	if len(all) > 0 {
		none += "; the previews are: " + strings.Join(preview.Names(all), ", ")
	}
	chosen, err = preview.Choose(all, name, folder)
	return chosen, none, err
}

func listPreviews() ([]preview.Preview, error) {
	book, err := ledger.Default()
	if err != nil {
		return nil, err
	}
	return preview.List(book)
}
