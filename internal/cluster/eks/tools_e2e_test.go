//go:build e2e

package eks

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/eks/ekstest"
	"github.com/bringup-dev/bringup/internal/cluster/eks/leftover"
	"github.com/bringup-dev/bringup/internal/cluster/eks/query"
	"github.com/bringup-dev/bringup/internal/cluster/eks/template"
)

func lint(t *testing.T, files map[string]string) (string, error) {
	t.Helper()
	clustertest.Needs(t, "cfn-lint")
	cmd := exec.CommandContext(t.Context(), "cfn-lint", "--regions", ekstest.Region, "--include-checks", "I", "--", "*.yaml")
	cmd.Dir = clustertest.Files(t, files)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestTemplatesPassCfnLint(t *testing.T) {
	usual := template.Stack{
		Version: "1.36", DefaultNetworking: true, ServiceRange: serviceRanges[0], Zones: []string{"use1-az1", "use1-az2"},
		InstanceType: defaultInstanceType, Architecture: "x86_64", Nodes: defaultNodes, Expiry: time.Now(),
		MaxPods: usualPods, DriverNamespace: "kube-system", VolumeTag: leftover.VolumeTag,
	}
	other := usual
	other.DefaultNetworking, other.Spot, other.Subnets = false, true, []string{"subnet-0a1b2c3d", "subnet-0a1b2c3e"}
	other.NodePolicies = []string{"arn:aws:iam::111122223333:policy/dns"}
	files := map[string]string{}
	for name, stack := range map[string]template.Stack{"usual.yaml": usual, "other.yaml": other} {
		text, err := stack.Render()
		must(t, err)
		files[name] = text
	}
	policy, err := os.ReadFile("../../../docs/eks-policy.json")
	must(t, err)
	files["policy.yaml"] = `{"Resources": {"Policy": {"Type": "AWS::IAM::ManagedPolicy", "Properties": {"PolicyDocument": ` + string(policy) + "}}}}"
	if out, err := lint(t, files); err != nil {
		t.Errorf("%v\n%s", err, out)
	}

	files["usual.yaml"] = strings.Replace(files["usual.yaml"], "ResourcesVpcConfig", "VpcConfig", 1)
	files["policy.yaml"] = strings.Replace(files["policy.yaml"], "DeleteStack", "RemoveStack", 1)
	out, _ := lint(t, files)
	says(t, out, "ResourcesVpcConfig")
	says(t, strings.ToLower(out), "removestack")
}

// The fake and the calls to EC2 and Elastic Load Balancing have one author. moto reads and writes that protocol independently.
func TestQueriesAgainstMoto(t *testing.T) {
	ekstest.UseEndpoint(t, clustertest.Moto(t))
	a, err := quick.signIn(t.Context(), "", &clustertest.Notes{})
	must(t, err)
	do := func(api query.API, action, idName, params string) string {
		t.Helper()
		form := query.Params{}
		for param := range strings.FieldsSeq(params) {
			key, value, _ := strings.Cut(param, "=")
			form[key] = value
		}
		pages, err := query.Pages[struct {
			Text string `xml:",innerxml"`
		}](t.Context(), a.query, api, action, form)
		must(t, err)
		_, id, _ := strings.Cut(pages[0].Text, "<"+idName+">")
		id, _, _ = strings.Cut(id, "<")
		return id
	}
	vpc := do(query.EC2, "CreateVpc", "vpcId", "CidrBlock=172.20.0.0/16")
	subnets := []string{
		do(query.EC2, "CreateSubnet", "subnetId", "AvailabilityZone=us-east-1a CidrBlock=172.20.1.0/24 VpcId="+vpc),
		do(query.EC2, "CreateSubnet", "subnetId", "AvailabilityZone=us-east-1b CidrBlock=172.20.2.0/24 VpcId="+vpc),
	}

	t.Run("placement", func(t *testing.T) {
		p := &plan{Stack: template.Stack{InstanceType: "m7g.large", DefaultNetworking: true, Subnets: subnets}}
		must(t, a.describeInstanceType(t.Context(), p))
		zones, err := a.usableZones(t.Context(), defaultInstanceType)
		must(t, err)
		must(t, a.checkSubnets(t.Context(), p, zones))
		if p.Architecture != "arm64" || p.MaxPods != usualPods || p.instance.CPUs != 2 || p.instance.accelerated() || p.vpc != vpc || p.ServiceRange != serviceRanges[1] {
			t.Errorf("got %+v", *p)
		}
		p.InstanceType = "m4.large"
		must(t, a.describeInstanceType(t.Context(), p))
		if p.MaxPods != 20 {
			t.Errorf("an m4.large takes %d pods", p.MaxPods)
		}
		p.InstanceType = "g5.xlarge"
		must(t, a.describeInstanceType(t.Context(), p))
		if !p.instance.accelerated() {
			t.Error("a g5.xlarge has no accelerator")
		}
		p.InstanceType = "m6i.lareg"
		says(t, a.describeInstanceType(t.Context(), p), "no instance type")
	})

	for _, name := range []string{"bringup-ours", "bringup-other"} {
		tag := "Tags.member.1.Key=kubernetes.io/cluster/" + name + " Tags.member.1.Value=owned "
		placed := "Subnets.member.1=" + subnets[0] + " Subnets.member.2=" + subnets[1] + " "
		do(query.ELB, "CreateLoadBalancer", "", tag+placed+"LoadBalancerName="+name+
			" Listeners.member.1.Protocol=tcp Listeners.member.1.LoadBalancerPort=80 Listeners.member.1.InstancePort=80")
		do(query.ELBv2, "CreateLoadBalancer", "", tag+placed+"Type=network Name="+name)
		do(query.ELBv2, "CreateTargetGroup", "", tag+"Protocol=TCP Port=80 VpcId="+vpc+" Name="+name)
		ids := []string{
			do(query.EC2, "CreateSecurityGroup", "groupId", "GroupDescription=a GroupName=a-"+name+" VpcId="+vpc),
			do(query.EC2, "CreateSecurityGroup", "groupId", "GroupDescription=b GroupName=b-"+name+" VpcId="+vpc),
			do(query.EC2, "CreateVolume", "volumeId", "Size=1 AvailabilityZone=us-east-1a"),
			do(query.EC2, "CreateNetworkInterface", "networkInterfaceId", "SubnetId="+subnets[0]),
			do(query.EC2, "RunInstances", "instanceId", "ImageId=ami-12c6146b MinCount=1 MaxCount=1 SubnetId="+subnets[0]),
		}
		do(query.EC2, "CreateVolume", "", "Size=1 AvailabilityZone=us-east-1a TagSpecification.1.ResourceType=volume "+
			"TagSpecification.1.Tag.1.Key="+leftover.VolumeTag+" TagSpecification.1.Tag.1.Value="+name)
		for i, id := range ids {
			do(query.EC2, "CreateTags", "", "Tag.1.Key=kubernetes.io/cluster/"+name+" Tag.1.Value=owned ResourceId.1="+id)
			if i < 2 {
				do(query.EC2, "AuthorizeSecurityGroupIngress", "", fmt.Sprintf("GroupId=%s IpPermissions.1.Groups.1.GroupId=%s "+
					"IpPermissions.1.IpProtocol=tcp IpPermissions.1.FromPort=80 IpPermissions.1.ToPort=80", id, ids[1-i]))
			}
		}
	}

	t.Run("leftovers", func(t *testing.T) {
		kinds := func(name string) (kinds []string) {
			found, err := leftover.List(context.Background(), a.query)
			must(t, err)
			for _, resource := range found {
				if resource.Cluster == name {
					kinds = append(kinds, resource.Kind)
				}
			}
			return kinds
		}
		all := []string{"load balancer", "load balancer", "target group", "instance", "volume", "volume", "network interface", "security group", "security group"}
		if got := kinds("bringup-ours"); !slices.Equal(got, all) {
			t.Fatalf("found %q, want %q", got, all)
		}
		entry := clustertest.Entry(t, "eks")
		entry.Name = "bringup-ours"
		must(t, newOutside(a, entry).removeAll(t.Context()))
		if ours, other := kinds("bringup-ours"), kinds("bringup-other"); len(ours) > 0 || !slices.Equal(other, all) {
			t.Errorf("ours still has %q, and the other has %q", ours, other)
		}
	})
}
