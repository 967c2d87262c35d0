package eks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awseks "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

const (
	addonLimit = 15 * time.Minute

	driverAddon   = "aws-ebs-csi-driver"
	identityAddon = "eks-pod-identity-agent"
)

// callsAWS has the workloads that must exist before the cluster is sealed, which leaves only those a way out.
var callsAWS = map[string]object.ID{
	driverAddon:   object.New(object.Deployment, "kube-system", "ebs-csi-controller"),
	identityAddon: object.New(object.DaemonSet, "kube-system", identityAddon),
}

// chooseAddons adds what every cluster needs to those of the settings. One that the repository installs is left to it.
func (p *plan) chooseAddons(spec cluster.Spec) {
	installs := spec.Installs
	if installs == nil {
		installs = func(...string) (string, bool) { return "", false }
	}
	names := append([]string{"coredns"}, spec.Settings.EKS.Addons...)
	if !spec.Settings.NoKubeProxy() {
		names = append(names, "kube-proxy")
	}
	if _, own := installs(identityAddon); !own {
		names = append(names, identityAddon)
	}
	namespace, own := installs(driverAddon, "ebs-csi-node")
	if !own {
		namespace = "kube-system"
		names = append(names, driverAddon)
	}
	p.DriverNamespace = namespace
	if p.DefaultNetworking {
		// The stack makes this one, since it must be there before the nodes.
		names = slices.DeleteFunc(names, func(name string) bool { return name == "vpc-cni" })
	}
	slices.Sort(names)
	p.addons = slices.Compact(names)
}

// installAddons returns once they are ready. In a cluster without a CNI most cannot start yet, and only have to be there.
func (a *account) installAddons(ctx context.Context, name string, client *kube.Client, wanted *plan) error {
	await := func(addon string) error { return a.awaitAddon(ctx, name, addon) }
	if !wanted.DefaultNetworking {
		await = func(addon string) error { return a.awaitWorkload(ctx, client, addon) }
	}
	// The EBS driver's pods get their credentials from the agent, and end if it is not there.
	first := slices.DeleteFunc(slices.Clone(wanted.addons), func(addon string) bool { return addon == driverAddon })
	last := slices.DeleteFunc(slices.Clone(wanted.addons), func(addon string) bool { return addon != driverAddon })
	for _, addons := range [][]string{first, last} {
		for _, addon := range addons {
			_, err := a.clusters.CreateAddon(ctx, &awseks.CreateAddonInput{
				ClusterName: &name, AddonName: &addon, ResolveConflicts: types.ResolveConflictsOverwrite,
			})
			if err != nil {
				return fmt.Errorf("installing the add-on %s: %w", addon, err)
			}
		}
		for _, addon := range addons {
			if err := await(addon); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *account) awaitWorkload(ctx context.Context, client *kube.Client, addon string) error {
	id, needed := callsAWS[addon]
	if !needed {
		return nil
	}
	return kube.Eventually(ctx, a.patienceOr(addonLimit), "waiting for the add-on "+addon, func(ctx context.Context) error {
		_, err := client.Get(ctx, id)
		return err
	})
}

// awaitAddon outlasts DEGRADED, which an add-on also is while its pods start.
func (a *account) awaitAddon(ctx context.Context, name, addon string) error {
	a.progress.Note("Waiting for the add-on %s", addon)
	state := "its state is unknown"
	err := a.poll(ctx, a.patienceOr(addonLimit), func() (bool, error) {
		answer, err := a.clusters.DescribeAddon(ctx, &awseks.DescribeAddonInput{ClusterName: &name, AddonName: &addon})
		if err != nil || answer.Addon == nil {
			return false, err
		}
		state = describeAddon(answer.Addon)
		if answer.Addon.Status == types.AddonStatusCreateFailed {
			return false, errors.New("EKS gave up")
		}
		return answer.Addon.Status == types.AddonStatusActive, nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("waiting for the add-on %s: %w: %s", addon, err, state)
	}
	return err
}

func describeAddon(addon *types.Addon) string {
	parts := []string{"it is " + string(addon.Status)}
	if addon.Health != nil {
		for _, issue := range addon.Health.Issues {
			parts = append(parts, aws.ToString(issue.Message))
		}
	}
	return strings.Join(parts, ": ")
}
