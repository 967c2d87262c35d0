package ekstest

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Resource is something outside every stack. The start of its ID gives its kind:
// i-, vol-, eni-, sg-, classic- (a classic load balancer), arn:balancer or arn:targets.
type Resource struct {
	ID string
	// VPC cannot be deleted while the resource exists.
	VPC  string
	Tags map[string]string
	// Busy is the number of times that it is still to refuse deletion.
	Busy int
}

// The existing VPC, whose range is that which bringup tries first for Services.
const (
	ExistingVPC   = "vpc-0e"
	existingRange = "172.20.0.0/16"
)

// subnets gives the VPC and the zone of each existing subnet.
var subnets = map[string][2]string{
	"subnet-0a": {ExistingVPC, "use1-az2"}, "subnet-0a2": {ExistingVPC, "use1-az2"}, "subnet-0b": {ExistingVPC, "use1-az4"},
	"subnet-0c": {ExistingVPC, "use1-az3"}, "subnet-0f": {"vpc-0f", "use1-az4"},
}

type instanceType struct {
	architecture, hypervisor          string
	cpus, gpus, interfaces, addresses int
	zones                             []string
}

var usualZones = []string{"use1-az1", "use1-az2", "use1-az4"}

var instanceTypes = map[string]instanceType{
	"m6i.large":   {"x86_64", "nitro", 2, 0, 3, 10, []string{"use1-atl1-az1", "use1-az3", "use1-az4", "use1-az2"}},
	"m6i.4xlarge": {"x86_64", "nitro", 16, 0, 8, 30, usualZones},
	"m7g.large":   {"arm64", "nitro", 2, 0, 3, 10, usualZones},
	"m4.large":    {"x86_64", "xen", 2, 0, 2, 10, usualZones},
	"g5.xlarge":   {"x86_64", "nitro", 4, 1, 4, 15, usualZones},
	"p5.48xlarge": {"x86_64", "nitro", 192, 8, 64, 50, []string{"use1-az3", "use1-az4"}},
}

func (t instanceType) describe() string {
	return element("processorInfo", element("supportedArchitectures", text("item", t.architecture))) + text("hypervisor", t.hypervisor) +
		element("vCpuInfo", text("defaultVCpus", strconv.Itoa(t.cpus))) + element("gpuInfo", element("gpus", each("item", make([]string, t.gpus)))) +
		element("networkInfo", text("maximumNetworkInterfaces", strconv.Itoa(t.interfaces))+text("ipv4AddressesPerInterface", strconv.Itoa(t.addresses)))
}

// removals gives the parameter that names what an action removes.
var removals = map[string]string{
	"TerminateInstances": "InstanceId.1", "DeleteVolume": "VolumeId", "DeleteNetworkInterface": "NetworkInterfaceId", "DeleteSecurityGroup": "GroupId",
}

func (s *State) ec2(action string, r *http.Request) (string, *fault) {
	if parameter := removals[action]; parameter != "" {
		return "", s.remove(r.FormValue(parameter))
	}
	list := func(name string, items []string) (string, *fault) {
		return listing(name, "item", items, r.FormValue("NextToken"), "nextToken"), nil
	}
	var items []string
	switch action {
	case "DescribeInstances":
		for _, instance := range s.describe(r, "i-", "instanceId") {
			items = append(items, element("instancesSet", element("item", instance)))
		}
		return list("reservationSet", items)
	case "DescribeVolumes":
		return list("volumeSet", s.describe(r, "vol-", "volumeId"))
	case "DescribeNetworkInterfaces":
		return list("networkInterfaceSet", s.describe(r, "eni-", "networkInterfaceId"))
	case "DescribeSecurityGroups":
		return list("securityGroupInfo", s.describe(r, "sg-", "groupId"))
	case "DescribeAvailabilityZones":
		for _, zone := range []string{"use1-az1", "use1-az2", "use1-az3", "use1-az4"} {
			items = append(items, text("zoneId", zone))
		}
		return element("availabilityZoneInfo", each("item", items)), nil
	case "DescribeInstanceTypes":
		if known, ok := instanceTypes[r.FormValue("InstanceType.1")]; ok {
			return list("instanceTypeSet", []string{known.describe()})
		}
		return "", refuse("InvalidInstanceType", "no such type")
	case "DescribeInstanceTypeOfferings":
		for _, zone := range instanceTypes[r.FormValue("Filter.1.Value.1")].zones {
			items = append(items, text("location", zone))
		}
		return list("instanceTypeOfferingSet", items)
	case "DescribeSubnets":
		for _, id := range numbered(r, "Filter.1.Value", "") {
			if subnet, ok := subnets[id]; ok {
				items = append(items, text("subnetId", id)+text("vpcId", subnet[0])+text("availabilityZoneId", subnet[1]))
			}
		}
		return list("subnetSet", items)
	case "DescribeVpcs":
		return list("vpcSet", []string{element("cidrBlockAssociationSet", element("item", text("cidrBlock", existingRange)))})
	}
	return "", refuse("InvalidAction", "no action %s", action)
}

// describe ignores every filter but the VPC's, so that a test shows the provider's own judgement of the tags.
func (s *State) describe(r *http.Request, prefix, idName string) (items []string) {
	for _, resource := range s.Resources {
		if strings.HasPrefix(resource.ID, prefix) && (r.FormValue("Filter.1.Name") != "vpc-id" || r.FormValue("Filter.1.Value.1") == resource.VPC) {
			items = append(items, text(idName, resource.ID)+element("tagSet", tags(resource.Tags, "item", "key", "value")))
		}
	}
	return items
}

func (s *State) balancing(action string, r *http.Request) (string, *fault) {
	list := func(name, prefix, idName string) (string, *fault) {
		return listing(name, "member", s.describe(r, prefix, idName), r.FormValue("Marker"), "NextMarker"), nil
	}
	classic := r.FormValue("Version") == "2012-06-01"
	switch {
	case action == "DescribeLoadBalancers" && classic:
		return list("LoadBalancerDescriptions", "classic-", "LoadBalancerName")
	case action == "DescribeLoadBalancers":
		return list("LoadBalancers", "arn:balancer", "LoadBalancerArn")
	case action == "DescribeTargetGroups":
		return list("TargetGroups", "arn:targets", "TargetGroupArn")
	case action == "DescribeTags" && classic:
		return s.describeTags(numbered(r, "LoadBalancerNames.member", ""), "LoadBalancerName"), nil
	case action == "DescribeTags":
		return s.describeTags(numbered(r, "ResourceArns.member", ""), "ResourceArn"), nil
	case action == "DeleteLoadBalancer", action == "DeleteTargetGroup":
		return "", s.remove(r.FormValue("LoadBalancerName") + r.FormValue("LoadBalancerArn") + r.FormValue("TargetGroupArn"))
	}
	return "", refuse("InvalidAction", "no action %s", action)
}

func (s *State) describeTags(ids []string, idName string) string {
	var items []string
	for _, resource := range s.Resources {
		if slices.Contains(ids, resource.ID) {
			items = append(items, text(idName, resource.ID)+element("Tags", tags(resource.Tags, "member", "Key", "Value")))
		}
	}
	return element("TagDescriptions", each("member", items))
}

func (s *State) remove(id string) *fault {
	i := slices.IndexFunc(s.Resources, func(r *Resource) bool { return r.ID == id })
	switch {
	case i < 0:
		return refuse("InvalidID.NotFound", "%s does not exist", id)
	case s.Resources[i].Busy > 0:
		s.Resources[i].Busy--
		return refuse("DependencyViolation", "%s is in use", id)
	}
	s.Resources = slices.Delete(s.Resources, i, i+1)
	return nil
}
