// Package eks makes EKS clusters, each as one CloudFormation stack that deletes itself after its expiry.
package eks

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/eks/template"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report"
)

// What the ledger holds about a cluster. Its stack has the name of the entry.
const (
	accountFact = "account"
	regionFact  = "region"
	// usedFact is set once controllers may have made something outside the stack.
	usedFact = "used"
	// volumesFact lists the EBS volumes that the cluster did not give back.
	volumesFact = "volumes"
)

// stackLimit bounds the making of a stack, and its deletion.
const stackLimit = 40 * time.Minute

// metadataService gives a node's pods the credentials of its role.
const metadataService = "169.254.169.254:80"

// Provider makes EKS clusters.
type Provider struct {
	// Tests shorten the waits with these.
	patience, maxDelay time.Duration
}

func (p Provider) patienceOr(usual time.Duration) time.Duration { return cmp.Or(p.patience, usual) }

// Preflight checks the settings, first by themselves and then against the account.
func (p Provider) Preflight(ctx context.Context, spec cluster.Spec) (cluster.Capabilities, error) {
	_, _, err := p.prepare(ctx, spec)
	return cluster.Capabilities{Workloads: true, Billed: true, LoadBalancers: true}, err
}

func (p Provider) prepare(ctx context.Context, spec cluster.Spec) (*account, *plan, error) {
	wanted, err := readSettings(spec.Settings)
	if err != nil {
		return nil, nil, err
	}
	wanted.chooseAddons(spec)
	a, err := p.enter(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	if err := a.place(ctx, wanted); err != nil {
		return nil, nil, err
	}
	return a, wanted, a.checkGrants(ctx, wanted, spec.Settings)
}

// Create makes the stack, and returns once its nodes and add-ons are there.
func (p Provider) Create(ctx context.Context, entry *ledger.Entry, spec cluster.Spec) (*cluster.Cluster, error) {
	a, wanted, err := p.prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	// A gate may ask for longer than the default.
	if expiry := entry.CreatedAt.Add(wanted.lifetime); spec.Settings.EKS.Lifetime != 0 || expiry.After(entry.ExpiresAt) {
		entry.ExpiresAt = expiry
	}
	wanted.Expiry = entry.ExpiresAt.Add(sweepLead)
	// The region comes last: Delete takes it as the sign that there may be a stack.
	if err := entry.Remember(accountFact, a.id); err != nil {
		return nil, err
	}
	if err := entry.Remember(regionFact, a.region); err != nil {
		return nil, err
	}
	a.progress.Note("AWS account %s, region %s, as %s", a.id, a.region, a.caller)
	a.progress.Note("Making the stack %s: %s", entry.Name, wanted)
	a.progress.Note("AWS bills for it until it is deleted; a sweep may remove it from %s, and it deletes itself at %s",
		entry.ExpiresAt.Format(time.RFC3339), wanted.Expiry.Format(time.RFC3339))
	if err := a.createStack(ctx, entry.Record, wanted.Stack); err != nil {
		return nil, err
	}
	if err := entry.Remember(usedFact, "true"); err != nil {
		return nil, err
	}
	return a.open(ctx, entry, wanted)
}

// open turns a finished stack into a cluster that Flux can be installed on.
func (a *account) open(ctx context.Context, entry *ledger.Entry, wanted *plan) (*cluster.Cluster, error) {
	described, connection, err := a.connect(ctx, entry.Name)
	if err != nil {
		return nil, err
	}
	if err := a.writeKubeconfig(entry, connection); err != nil {
		return nil, err
	}
	client, err := kube.New(connection)
	if err != nil {
		return nil, err
	}
	if err := a.awaitNodes(ctx, entry.Name, client, wanted); err != nil {
		return nil, err
	}
	if err := a.installAddons(ctx, entry.Name, client, wanted); err != nil {
		return nil, err
	}
	if err := prepareStorage(ctx, client, entry.Name); err != nil {
		return nil, err
	}
	facts := config.EKSFacts{Name: entry.Name, Endpoint: connection.Host, Region: a.region, Account: a.id}
	if described.ResourcesVpcConfig != nil && described.Identity != nil && described.Identity.Oidc != nil {
		facts.VPC, facts.OIDCIssuer = aws.ToString(described.ResourcesVpcConfig.VpcId), aws.ToString(described.Identity.Oidc.Issuer)
	}
	if facts.VPC == "" || facts.OIDCIssuer == "" {
		return nil, fmt.Errorf("EKS describes the cluster %s without its VPC or its OIDC issuer", entry.Name)
	}
	cloud := cluster.Cloud{Ranges: wanted.ranges, VolumeParameters: volumeParameters(entry.Name), NodeIdentity: len(wanted.NodePolicies) > 0}
	made := &cluster.Cluster{Config: connection, Cloud: cloud, Variables: facts.Variables(), StandIns: []report.StandIn{{
		What: "the cluster is bringup's own: " + wanted.String(),
		Why:  "it has none of a real cluster's IAM roles for pods; --provider tofu tests a cluster from your own module",
	}}}
	if len(wanted.Subnets) == 0 {
		made.Inside = []netip.Prefix{netip.MustParsePrefix(template.VPCRange)}
	}
	if cloud.NodeIdentity {
		made.Granted = []string{metadataService}
	}
	return made, nil
}
