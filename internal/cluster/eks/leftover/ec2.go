package leftover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/cluster/eks/query"
)

// marked only saves pages; owner decides.
var marked = query.Params{"Filter.1.Name": "tag-key", "Filter.1.Value.1": "*cluster*", "MaxResults": "500"}

type tagged struct {
	Tags []struct {
		Key   string `xml:"key"`
		Value string `xml:"value"`
	} `xml:"tagSet>item"`
}

func (t tagged) owner() string {
	tags := map[string]string{}
	for _, tag := range t.Tags {
		tags[tag.Key] = tag.Value
	}
	return owner(tags)
}

func instances(ctx context.Context, client query.Client) (found []Resource, err error) {
	pages, err := query.Pages[struct {
		Items []struct {
			tagged
			ID    string `xml:"instanceId"`
			State string `xml:"instanceState>name"`
		} `xml:"reservationSet>item>instancesSet>item"`
	}](ctx, client, query.EC2, "DescribeInstances", marked)
	for _, page := range pages {
		for _, item := range page.Items {
			if item.State != "terminated" {
				found = append(found, Resource{
					Kind: "instance", ID: item.ID, Cluster: item.owner(), Command: "aws ec2 terminate-instances --instance-ids " + item.ID,
					remove: call(client, query.EC2, "TerminateInstances", "InstanceId.1", item.ID),
				})
			}
		}
	}
	return found, err
}

func volumes(ctx context.Context, client query.Client) ([]Resource, error) {
	return listVolumes(ctx, client, marked)
}

// Volumes returns those of the given volumes that still exist.
func Volumes(ctx context.Context, client query.Client, ids []string) ([]Resource, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	found, err := listVolumes(ctx, client, query.Filter("volume-id", ids...))
	return slices.DeleteFunc(found, func(r Resource) bool { return !slices.Contains(ids, r.ID) }), err
}

func listVolumes(ctx context.Context, client query.Client, filter query.Params) (found []Resource, err error) {
	pages, err := query.Pages[struct {
		Items []struct {
			tagged
			ID     string `xml:"volumeId"`
			Status string `xml:"status"`
		} `xml:"volumeSet>item"`
	}](ctx, client, query.EC2, "DescribeVolumes", filter)
	for _, page := range pages {
		for _, item := range page.Items {
			if item.Status != "deleting" && item.Status != "deleted" {
				found = append(found, Resource{
					Kind: "volume", ID: item.ID, Cluster: item.owner(), Command: "aws ec2 delete-volume --volume-id " + item.ID,
					remove: call(client, query.EC2, "DeleteVolume", "VolumeId", item.ID),
				})
			}
		}
	}
	return found, err
}

func interfaces(ctx context.Context, client query.Client) ([]Resource, error) {
	return listInterfaces(ctx, client, marked)
}

func listInterfaces(ctx context.Context, client query.Client, filter query.Params) (found []Resource, err error) {
	pages, err := query.Pages[struct {
		Items []struct {
			tagged
			ID string `xml:"networkInterfaceId"`
		} `xml:"networkInterfaceSet>item"`
	}](ctx, client, query.EC2, "DescribeNetworkInterfaces", filter)
	for _, page := range pages {
		for _, item := range page.Items {
			found = append(found, Resource{
				Kind: "network interface", ID: item.ID, Cluster: item.owner(),
				Command: "aws ec2 delete-network-interface --network-interface-id " + item.ID,
				remove:  call(client, query.EC2, "DeleteNetworkInterface", "NetworkInterfaceId", item.ID),
			})
		}
	}
	return found, err
}

type securityGroup struct {
	tagged
	ID    string `xml:"groupId"`
	Name  string `xml:"groupName"`
	Rules []struct {
		Protocol string   `xml:"ipProtocol"`
		From     string   `xml:"fromPort"`
		To       string   `xml:"toPort"`
		Groups   []string `xml:"groups>item>groupId"`
	} `xml:"ipPermissions>item"`
}

func securityGroups(ctx context.Context, client query.Client) ([]Resource, error) {
	return listSecurityGroups(ctx, client, marked)
}

func listSecurityGroups(ctx context.Context, client query.Client, filter query.Params) (found []Resource, err error) {
	pages, err := query.Pages[struct {
		Items []securityGroup `xml:"securityGroupInfo>item"`
	}](ctx, client, query.EC2, "DescribeSecurityGroups", filter)
	for _, page := range pages {
		for _, group := range page.Items {
			if group.Name != "default" {
				found = append(found, Resource{
					Kind: "security group", ID: group.ID, Cluster: group.owner(), Command: "aws ec2 delete-security-group --group-id " + group.ID,
					remove: func(ctx context.Context) error { return group.delete(ctx, client) },
				})
			}
		}
	}
	return found, err
}

// delete first drops the rules that name other groups, since two groups that name each other can never go.
func (g securityGroup) delete(ctx context.Context, client query.Client) error {
	for _, rule := range g.Rules {
		for _, other := range rule.Groups {
			if other == g.ID {
				continue
			}
			params := query.Params{"GroupId": g.ID, "IpPermissions.1.IpProtocol": rule.Protocol, "IpPermissions.1.Groups.1.GroupId": other}
			if rule.From != "" {
				params["IpPermissions.1.FromPort"], params["IpPermissions.1.ToPort"] = rule.From, rule.To
			}
			if err := client.Do(ctx, query.EC2, "RevokeSecurityGroupIngress", params); err != nil && !strings.Contains(query.Code(err), "NotFound") {
				return fmt.Errorf("dropping its rule for %s: %w", other, err)
			}
		}
	}
	return client.Do(ctx, query.EC2, "DeleteSecurityGroup", query.Params{"GroupId": g.ID})
}

// Blockers lists what keeps a VPC from being deleted, whoever made it.
func Blockers(ctx context.Context, client query.Client, vpc string) ([]Resource, error) {
	inside := query.Filter("vpc-id", vpc)
	attached, err := listInterfaces(ctx, client, inside)
	if err != nil {
		return nil, err
	}
	groups, err := listSecurityGroups(ctx, client, inside)
	return append(attached, groups...), err
}
