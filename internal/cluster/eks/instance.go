package eks

import (
	"context"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/cluster/eks/query"
)

const (
	// usualPods is what a kubelet takes by default.
	usualPods = 110
	// prefixSize is the number of addresses in the /28 that takes the place of one address of an interface.
	prefixSize = 16
	// hostNetworkPods are aws-node and kube-proxy, which need no address.
	hostNetworkPods = 2
)

// instanceType is what EC2 says about one.
type instanceType struct {
	Architectures []string `xml:"processorInfo>supportedArchitectures>item"`
	CPUs          int      `xml:"vCpuInfo>defaultVCpus"`
	Hypervisor    string   `xml:"hypervisor"`
	Interfaces    int      `xml:"networkInfo>maximumNetworkInterfaces"`
	Addresses     int      `xml:"networkInfo>ipv4AddressesPerInterface"`

	GPUs   []struct{} `xml:"gpuInfo>gpus>item"`
	FPGAs  []struct{} `xml:"fpgaInfo>fpgas>item"`
	Neuron []struct{} `xml:"neuronInfo>neuronDevices>item"`
}

func (t instanceType) accelerated() bool { return len(t.GPUs)+len(t.FPGAs)+len(t.Neuron) > 0 }

// pods is how many the VPC CNI can give an address. Types from before Nitro take no prefixes.
func (t instanceType) pods() int {
	addresses := t.Interfaces * (t.Addresses - 1)
	if t.Hypervisor != "xen" {
		addresses *= prefixSize
	}
	return min(usualPods, addresses+hostNetworkPods)
}

// describeInstanceType completes a plan with the architecture of its nodes, and the pods that fit on each.
func (a *account) describeInstanceType(ctx context.Context, p *plan) error {
	pages, err := query.Pages[struct {
		Items []instanceType `xml:"instanceTypeSet>item"`
	}](ctx, a.query, query.EC2, "DescribeInstanceTypes", query.Params{"InstanceType.1": p.InstanceType})
	if err != nil && !strings.HasPrefix(query.Code(err), "InvalidInstanceType") {
		return err
	}
	p.instance = instanceType{}
	if len(pages) > 0 && len(pages[0].Items) > 0 {
		p.instance = pages[0].Items[0]
	}
	p.MaxPods = usualPods
	if p.DefaultNetworking {
		p.MaxPods = p.instance.pods()
	}
	for _, architecture := range []string{"x86_64", "arm64"} {
		if slices.Contains(p.instance.Architectures, architecture) {
			p.Architecture = architecture
			return nil
		}
	}
	return p.fault("eks.instanceType", "%s has no instance type %q for Linux: use one such as %s", a.region, p.InstanceType, defaultInstanceType)
}
