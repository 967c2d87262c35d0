package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/run"
)

// running holds the flags of the commands that bring a repository up.
type running struct {
	run.Options
	fetching
	reports reportFolder
}

func (r *running) register(cmd *cobra.Command) {
	flags, over := cmd.Flags(), &r.Overrides
	flags.StringVar(&r.Env, "env", "", "the environment's `name`: one in bringup.yaml, a folder in clusters/, or an overlay")
	flags.StringVar(&r.Path, "path", "", "the `folder` that Flux syncs first, in place of the environment's")
	flags.StringSliceVar(&r.Only, "only", nil, "bring up only this `component`, unit, namespace or path, and what it needs")
	flags.StringVar(&over.Provider, "provider", "", "where the cluster comes from: "+strings.Join(run.ProviderNames(), ", ")+" (default kind) [$BRINGUP_PROVIDER]")
	flags.StringVar(&over.KubernetesVersion, "kubernetes-version", "", "the cluster's `version`, such as 1.36 [$BRINGUP_KUBERNETES_VERSION]")
	flags.StringVar(&over.NodeImage, "node-image", "", "the node `image` of a kind cluster [$BRINGUP_NODE_IMAGE]")
	r.fetching.register(cmd)
	flags.DurationVar(&over.Timeout, "timeout", 0, "how long the repository may take to come up (default 20m)")
	flags.StringSliceVar(&over.AllowEgress, "allow-egress", nil, "let pods reach a `destination`: a name, address or network, with an optional :PORT [$BRINGUP_ALLOW_EGRESS]")
	registerCloudGrants(cmd, &over.Cloud)
	flags.BoolVar(&over.Untuned, "untuned", false, "switch off all that makes the cluster and Flux faster than in production")
	flags.BoolVar(&r.SkipCheck, "skip-check", false, "go on to the cluster whatever check finds, and report only what the run shows")
	r.registerScenarios(cmd)
}

// registerScenarios adds the flags that also apply to a cluster that is there already.
func (r *running) registerScenarios(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.Overrides.Features, "features", "", "the `folder` of the Gherkin scenarios (default DIR/features)")
	cmd.Flags().StringVar(&r.Tags, "tags", "", "run only the scenarios that match this `expression`, such as 'not @slow'")
	r.reports.register(cmd)
}

// options completes the flags from the arguments and the environment.
func (r *running) options(args []string) (options run.Options, err error) {
	options = r.Options
	if options.Dir, err = filepath.Abs(folderArgument(args)); err != nil {
		return options, err
	}
	over := &options.Overrides
	if over.Timeout < 0 {
		return options, config.Usagef("--timeout must be positive, such as 10m")
	}
	// A folder that is given on the command line is looked for where the user stands, then in the repository.
	if _, err := os.Stat(over.Features); err == nil {
		over.Features, _ = filepath.Abs(over.Features)
	}
	over.Provider = cmp.Or(over.Provider, os.Getenv("BRINGUP_PROVIDER"))
	if over.KubernetesVersion == "" && over.NodeImage == "" {
		over.KubernetesVersion, over.NodeImage = os.Getenv("BRINGUP_KUBERNETES_VERSION"), os.Getenv("BRINGUP_NODE_IMAGE")
	}
	if over.Mirrors, err = r.parse(); err != nil {
		return options, err
	}
	over.OwnMirrors = over.Mirrors
	if over.AllowEgress, err = allowedEgress(over.AllowEgress); err != nil {
		return options, err
	}
	over.Cloud = cloudGrants(over.Cloud)
	over.SkipTags = map[string]string{}
	for entry := range strings.FieldsFuncSeq(os.Getenv("BRINGUP_SKIP_TAGS"), func(r rune) bool { return r == ';' || r == '\n' }) {
		tag, reason, _ := strings.Cut(entry, "=")
		over.SkipTags[strings.TrimSpace(tag)] = cmp.Or(strings.TrimSpace(reason), "BRINGUP_SKIP_TAGS names it")
	}
	reports, err := r.reports.path()
	options.Exclude = r.reports.files(reports)
	return options, err
}

func folderArgument(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}
