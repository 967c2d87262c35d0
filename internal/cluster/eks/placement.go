package eks

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awseks "github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/bringup-dev/bringup/internal/cluster/eks/query"
	"github.com/bringup-dev/bringup/internal/cluster/eks/template"
)

// EKS puts no control plane in these zones.
var refusedZones = []string{"use1-az3", "usw1-az2", "cac1-az3"}

// The first of these that does not overlap the VPC holds the Services.
var serviceRanges = []string{"172.20.0.0/16", "10.100.0.0/16", "192.168.0.0/16"}

// place completes a plan with what only the region knows. A fault found here would otherwise show ten minutes into the stack.
func (a *account) place(ctx context.Context, p *plan) error {
	if err := errors.Join(a.checkVersion(ctx, p), a.describeInstanceType(ctx, p)); err != nil {
		return err
	}
	zones, err := a.usableZones(ctx, p.InstanceType)
	switch {
	case err != nil:
		return err
	case len(p.Subnets) > 0:
		return a.checkSubnets(ctx, p, zones)
	case len(zones) < 2:
		return p.fault("eks.instanceType", "fewer than two of the zones of %s have both EKS and %s: choose another type", a.region, p.InstanceType)
	}
	p.Zones, p.ServiceRange = zones[:2], serviceRanges[0]
	p.ranges = []string{template.VPCRange}
	return nil
}

func (a *account) checkVersion(ctx context.Context, p *plan) error {
	var offered []string
	for pages := awseks.NewDescribeClusterVersionsPaginator(a.clusters, nil); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, version := range page.ClusterVersions {
			offered = append(offered, aws.ToString(version.ClusterVersion))
		}
	}
	if !slices.Contains(offered, p.Version) {
		return p.fault("kubernetesVersion", "EKS in %s has no Kubernetes %s; it has %s", a.region, p.Version, strings.Join(offered, ", "))
	}
	return nil
}

// usableZones returns the ids of the zones that can hold both the control plane and the nodes. Local Zones cannot.
func (a *account) usableZones(ctx context.Context, instanceType string) ([]string, error) {
	regular, err := query.Pages[struct {
		IDs []string `xml:"availabilityZoneInfo>item>zoneId"`
	}](ctx, a.query, query.EC2, "DescribeAvailabilityZones", query.Filter("zone-type", "availability-zone"))
	if err != nil {
		return nil, err
	}
	params := query.Filter("instance-type", instanceType)
	params["LocationType"] = "availability-zone-id"
	offerings, err := query.Pages[struct {
		IDs []string `xml:"instanceTypeOfferingSet>item>location"`
	}](ctx, a.query, query.EC2, "DescribeInstanceTypeOfferings", params)
	var zones []string
	for _, page := range offerings {
		for _, id := range page.IDs {
			if slices.Contains(regular[0].IDs, id) && !slices.Contains(refusedZones, id) {
				zones = append(zones, id)
			}
		}
	}
	slices.Sort(zones)
	return zones, err
}

type subnet struct {
	ID   string `xml:"subnetId"`
	VPC  string `xml:"vpcId"`
	Zone string `xml:"availabilityZoneId"`
}

func (a *account) checkSubnets(ctx context.Context, p *plan, usable []string) error {
	pages, err := query.Pages[struct {
		Items []subnet `xml:"subnetSet>item"`
	}](ctx, a.query, query.EC2, "DescribeSubnets", query.Filter("subnet-id", p.Subnets...))
	if err != nil {
		return err
	}
	known, zones := map[string]subnet{}, map[string]bool{}
	for _, page := range pages {
		for _, item := range page.Items {
			known[item.ID], zones[item.Zone] = item, true
		}
	}
	p.vpc = known[p.Subnets[0]].VPC
	for i, id := range p.Subnets {
		switch key, found := fmt.Sprint("eks.subnets.", i), known[id]; {
		case found.ID == "":
			return p.fault(key, "account %s has no %s in %s: correct the id or eks.region", a.id, id, a.region)
		case found.VPC != p.vpc:
			return p.fault(key, "%s is in %s, and %s in %s: use subnets of one VPC", id, found.VPC, p.Subnets[0], p.vpc)
		case !slices.Contains(usable, found.Zone):
			return p.fault(key, "%s is in %s, which lacks EKS or %s: use subnets in %s", id, found.Zone, p.InstanceType, strings.Join(usable, ", "))
		}
	}
	if len(zones) < 2 {
		return p.fault("eks.subnets", "EKS needs subnets in two zones, and these are all in one")
	}
	return a.chooseServiceRange(ctx, p)
}

func (a *account) chooseServiceRange(ctx context.Context, p *plan) error {
	pages, err := query.Pages[struct {
		Ranges []netip.Prefix `xml:"vpcSet>item>cidrBlockAssociationSet>item>cidrBlock"`
	}](ctx, a.query, query.EC2, "DescribeVpcs", query.Params{"VpcId.1": p.vpc})
	if err != nil {
		return err
	}
	for _, block := range pages[0].Ranges {
		p.ranges = append(p.ranges, block.String())
	}
	for _, candidate := range serviceRanges {
		if !slices.ContainsFunc(pages[0].Ranges, netip.MustParsePrefix(candidate).Overlaps) {
			p.ServiceRange = candidate
			return nil
		}
	}
	return p.fault("eks.subnets", "%s overlaps every range for Services (%s): use another VPC", p.vpc, strings.Join(serviceRanges, ", "))
}
