package bootstrap

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/testenv/tuning"
)

// The first release in which a new request can end a running health check.
const interruptibleSince = "2.8.0"

// networkName matches the name of a release or object that serves the cluster's DNS or its network policies.
var networkName = regexp.MustCompile(`coredns|kube-dns|local-?dns|net(work)?-?pol|default-deny`)

// TuningFacts are those that a repository and its Flux decide.
func (p *Plan) TuningFacts(r *repo.Repository) tuning.Facts {
	return tuning.Facts{
		Units: len(r.Units), Interruptible: p.atLeast(interruptibleSince),
		ReplacesFlux:  takesFluxOver(r),
		ShapesNetwork: p.ownCNI || slices.ContainsFunc(r.Objects(), func(o *repo.Object) bool { return shapesNetwork(o, r.Bootstrap.Namespace) }),
	}
}

// shapesNetwork is true for an object that may come between Flux's controllers and source-controller's Service.
func shapesNetwork(o *repo.Object, fluxNamespace string) bool {
	if o.GetLabels()["app.kubernetes.io/part-of"] == "flux" {
		return false
	}
	if strings.HasSuffix(o.ID.Kind, "NetworkPolicy") {
		return slices.Contains([]string{"", "kube-system", fluxNamespace}, o.ID.Namespace)
	}
	return networkName.MatchString(o.ID.Name) && (o.ID.Is(object.HelmRelease) || o.ID.Namespace == "kube-system")
}
