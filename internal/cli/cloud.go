package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/config"
)

// registerCloud adds the flags that say where a cloud's clusters are.
func registerCloud(cmd *cobra.Command, grants *config.CloudGrants) {
	cmd.Flags().StringVar(&grants.AWSAccount, "aws-account", "", "the `id` of the AWS account in which the eks provider may act [$BRINGUP_AWS_ACCOUNT]")
	cmd.Flags().StringVar(&grants.TofuState, "tofu-state", "", "the `place` where a sweep finds a module's state: s3://BUCKET/PREFIX, or local [$BRINGUP_TOFU_STATE]")
}

// registerCloudGrants also adds the flag that only the making of a cluster needs.
func registerCloudGrants(cmd *cobra.Command, grants *config.CloudGrants) {
	registerCloud(cmd, grants)
	cmd.Flags().StringSliceVar(&grants.EKS, "allow-eks", nil, "let bringup.yaml set an eks key that widens the run's reach: `KEY=VALUE` [$BRINGUP_ALLOW_EKS]")
}

// cloudGrants completes the flags from the environment.
func cloudGrants(flags config.CloudGrants) config.CloudGrants {
	return config.CloudGrants{
		AWSAccount: cmp.Or(flags.AWSAccount, os.Getenv("BRINGUP_AWS_ACCOUNT")),
		EKS:        slices.Concat(flags.EKS, strings.Fields(strings.ReplaceAll(os.Getenv("BRINGUP_ALLOW_EKS"), ",", " "))),
		TofuState:  cmp.Or(flags.TofuState, os.Getenv("BRINGUP_TOFU_STATE")),
	}
}
