package run

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"

	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/report/redact"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

// cloudPolicies keep what the repository makes in a real cloud private, and easy to find again. The stand-ins report them.
func (c *Cluster) cloudPolicies() (policies []admission.Policy, standIns []report.StandIn) {
	cloud := c.provided.Cloud
	if c.capabilities.Billed && c.capabilities.LoadBalancers {
		policies = append(policies, admission.InternalBalancers(cloud.Ranges)...)
		standIns = append(standIns, report.StandIn{
			What: "load balancers were internal, and open to the cluster's network alone", Why: "a test cluster must not face the internet",
		})
	}
	if len(cloud.VolumeParameters) > 0 {
		policies = append(policies, admission.TaggedVolumes(cloud.VolumeParameters))
		standIns = append(standIns, report.StandIn{
			What: "each StorageClass for EBS tagged its volumes with the cluster's name", Why: "a sweep finds them by that tag",
		})
	}
	if cloud.NodeIdentity {
		policies = append(policies, admission.NodeIdentity())
		standIns = append(standIns, report.StandIn{
			What: "ServiceAccounts lost their role-arn annotation, and pods used the nodes' role", Why: "the roles that they name trust only the real cluster",
		})
	}
	return policies, standIns
}

// runPlaceholder is a random placeholder, for clusters that others could reach: placeholders become their passwords.
// All clusters and revisions of one run share it. It is short enough to be part of a name.
var runPlaceholder = sync.OnceValue(drawPlaceholder)

func drawPlaceholder() string {
	secret := strings.ToLower(rand.Text()[:12])
	redact.Add(secret)
	return repo.Placeholder + "-" + secret
}

// adapt reads a revision again if this cluster has facts or a placeholder of its own.
func (c *Cluster) adapt(ctx context.Context, in *Input) error {
	if c.capabilities.Billed && in.placeholder == "" {
		in.placeholder = runPlaceholder()
		// init writes the plain one into the settings.
		in.Settings.StandIns = in.Settings.StandIns.MapValues(strings.NewReplacer(repo.Placeholder, in.placeholder).Replace)
	}
	if len(c.provided.Variables) == 0 && in.placeholder == "" {
		return nil
	}
	return in.load(ctx, c.provided.Variables)
}
