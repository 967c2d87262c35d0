package eks

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/config"
)

// bringup.yaml can ask for this much by itself.
const (
	ungrantedCPUs     = 8
	ungrantedLifetime = 8 * time.Hour
)

var (
	accountPattern = regexp.MustCompile(`^\d{12}$`)
	grantKeys      = []string{"nodePolicies", "subnets", "addons", "region", "instanceType", "lifetime"}
	// plainAddons need no grant.
	plainAddons = []string{"vpc-cni", "coredns", "kube-proxy", "metrics-server", driverAddon, identityAddon}
)

// enter signs in, and stops unless the credentials are those of the granted account.
func (p Provider) enter(ctx context.Context, spec cluster.Spec) (*account, error) {
	granted := spec.Settings.Cloud.AWSAccount
	if !accountPattern.MatchString(granted) {
		return nil, config.Usagef("the eks provider needs the 12 digits of the AWS account that it may use: give --aws-account ID, or set BRINGUP_AWS_ACCOUNT")
	}
	a, err := p.signIn(ctx, spec.Settings.EKS.Region, spec.Progress)
	if err == nil && a.id != granted {
		return nil, config.Usagef("the AWS credentials are for account %s, and --aws-account names %s: sign in to that one", a.id, granted)
	}
	return a, err
}

// checkGrants refuses the settings by which a branch would reach further, or spend more, than whoever started the run allowed.
func (a *account) checkGrants(ctx context.Context, p *plan, settings config.Settings) error {
	grants := settings.Cloud.EKS
	var faults []error
	for _, grant := range grants {
		if key, value, _ := strings.Cut(grant, "="); value == "" || !slices.Contains(grantKeys, key) {
			faults = append(faults, config.Usagef("--allow-eks %s is not KEY=VALUE with one of the keys %s", grant, strings.Join(grantKeys, ", ")))
		}
	}
	need := func(setting, grant, reach string) {
		if !slices.Contains(grants, grant) {
			faults = append(faults, p.fault(setting, "%s, which %s cannot grant itself: add --allow-eks %s", reach, config.FileName, grant))
		}
	}
	for i, policy := range settings.EKS.NodePolicies {
		need(fmt.Sprint("eks.nodePolicies.", i), "nodePolicies="+policy, "this gives every pod rights in the account")
	}
	for i, subnet := range settings.EKS.Subnets {
		need(fmt.Sprint("eks.subnets.", i), "subnets="+subnet, "this puts the cluster in an existing network")
	}
	for i, addon := range settings.EKS.Addons {
		if !slices.Contains(plainAddons, addon) {
			need(fmt.Sprint("eks.addons.", i), "addons="+addon, "an add-on's pods can reach outside the cluster")
		}
	}
	environment, err := awsconfig.LoadDefaultConfig(ctx)
	if err == nil && environment.Region != a.region {
		need("eks.region", "region="+a.region, "this is not the environment's region, where a sweep would look")
	}
	if p.instance.CPUs > ungrantedCPUs || p.instance.accelerated() {
		need("eks.instanceType", "instanceType="+p.InstanceType, fmt.Sprintf("this has an accelerator or over %d CPUs", ungrantedCPUs))
	}
	if setting := lifetimeSetting(settings); setting != "" && p.lifetime > grantedLifetime(grants) {
		need(setting, "lifetime="+p.lifetime.String(), "this keeps the cluster for over "+grantedLifetime(grants).String())
	}
	return errors.Join(append(faults, err)...)
}

// lifetimeSetting names the key of the file that decides the lifetime, if one does.
func lifetimeSetting(settings config.Settings) string {
	for _, key := range []string{"eks.lifetime", "timeout"} {
		if settings.Lines[key] > 0 {
			return key
		}
	}
	return ""
}

func grantedLifetime(grants []string) time.Duration {
	longest := ungrantedLifetime
	for _, grant := range grants {
		if granted, err := time.ParseDuration(strings.TrimPrefix(grant, "lifetime=")); err == nil {
			longest = max(longest, granted)
		}
	}
	return longest
}
