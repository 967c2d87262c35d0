package eks

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/bringup-dev/bringup/internal/cluster/eks/leftover"
	"github.com/bringup-dev/bringup/internal/cluster/eks/template"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/pins"
)

const (
	defaultInstanceType = "m6i.large"
	defaultNodes        = 2
	maxNodes            = 20
	defaultLifetime     = 3 * time.Hour
	// margin is what a lifetime needs beyond the run's timeout, for making and emptying the cluster.
	margin = time.Hour
	// sweepLead lies between the expiry and the stack's own deletion. In it an hourly sweep finds a cluster that it can still empty.
	sweepLead = 90 * time.Minute
	// oldestVersion is also kind's. Before 1.36 a webhook serves the admission policies.
	oldestVersion = "1.34"
)

var (
	regionPattern = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+$`)
	subnetPattern = regexp.MustCompile(`^subnet-[0-9a-f]+$`)
	policyPattern = regexp.MustCompile(`^arn:aws[-a-z]*:iam::(aws|\d{12}):policy/[\w+=,.@/-]+$`)
)

// plan is the cluster to make.
type plan struct {
	template.Stack
	lifetime time.Duration
	addons   []string
	instance instanceType
	// ranges are the addresses of the VPC.
	ranges []string
	// vpc is that of the existing subnets.
	vpc   string
	lines map[string]int
}

// readSettings applies the defaults, and reports every fault that shows without asking AWS.
func readSettings(settings config.Settings) (*plan, error) {
	eks := settings.EKS
	p := &plan{
		Stack: template.Stack{
			DefaultNetworking: !settings.OwnCNI(), Subnets: eks.Subnets, NodePolicies: slices.Compact(slices.Sorted(slices.Values(eks.NodePolicies))),
			InstanceType: cmp.Or(eks.InstanceType, defaultInstanceType), Nodes: *cmp.Or(eks.Nodes, new(defaultNodes)), Spot: eks.Spot,
			VolumeTag: leftover.VolumeTag,
		},
		lifetime: cmp.Or(eks.Lifetime, max(defaultLifetime, settings.Timeout+margin)), lines: settings.Lines,
	}
	var faults []error
	check := func(ok bool, key, format string, args ...any) {
		if !ok {
			faults = append(faults, p.fault(key, format, args...))
		}
	}
	asked := cmp.Or(settings.KubernetesVersion, pins.KindKubernetes)
	parsed, err := version.ParseGeneric(asked)
	check(err == nil && parsed.AtLeast(version.MustParseGeneric(oldestVersion)), "kubernetesVersion",
		"bringup does not run on Kubernetes %s: use %s or later", asked, oldestVersion)
	if err == nil {
		p.Version = fmt.Sprintf("%d.%d", parsed.Major(), parsed.Minor())
	}
	check(eks.Region == "" || regionPattern.MatchString(eks.Region), "eks.region", "%q is not a region such as eu-west-1", eks.Region)
	check(p.Nodes >= 1 && p.Nodes <= maxNodes, "eks.nodes", "%d is not from 1 to %d", p.Nodes, maxNodes)
	check(p.lifetime >= settings.Timeout+margin, "eks.lifetime",
		"a sweep could delete the cluster during the run: give it at least %s", settings.Timeout+margin)
	check(len(eks.Subnets) != 1, "eks.subnets", "EKS needs subnets in two zones: add one")
	for i, subnet := range eks.Subnets {
		key := fmt.Sprint("eks.subnets.", i)
		check(subnetPattern.MatchString(subnet), key, "%q is not an id such as subnet-0a1b2c3d", subnet)
		check(slices.Index(eks.Subnets, subnet) == i, key, "%s is listed twice: keep one", subnet)
	}
	for i, policy := range eks.NodePolicies {
		check(policyPattern.MatchString(policy), fmt.Sprint("eks.nodePolicies.", i), "%q is not an ARN such as arn:aws:iam::aws:policy/NAME", policy)
	}
	check(settings.OwnCNI() || !settings.NoKubeProxy(), "kubeProxy", "the default CNI needs kube-proxy: also set cni: none")
	return p, errors.Join(faults...)
}

func (p *plan) fault(key, format string, args ...any) error {
	return config.Settings{Lines: p.lines}.Faultf(key, format, args...)
}

func (p *plan) String() string {
	market, network := "on-demand", "a new VPC"
	if p.Spot {
		market = "spot"
	}
	if p.vpc != "" {
		network = "the existing " + p.vpc
	}
	text := fmt.Sprintf("EKS %s with %d × %s (%s) and four IAM roles, in %s", p.Version, p.Nodes, p.InstanceType, market, network)
	if !p.DefaultNetworking {
		text += ", with no CNI"
	}
	if len(p.addons) > 0 {
		text += ", with the add-ons " + strings.Join(p.addons, ", ")
	}
	return text
}
