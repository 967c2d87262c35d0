package repo

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/object"
)

var (
	cniChart = regexp.MustCompile(`^(rke2-)?(cilium|calico|tigera-operator|canal|flannel|antrea|kube-ovn|kube-router|weave-net|aws-vpc-cni)$`)
	// These also write a node's CNI configuration, but only add to a network that is there.
	cniAddOn = regexp.MustCompile(`multus|istio|linkerd|kuma|consul|whereabouts|sriov`)
)

// CNI returns the HelmReleases and workloads with which units install a pod network.
func (r *Repository) CNI() []*Object {
	var found []*Object
	for _, unit := range r.Units {
		for _, o := range unit.Objects {
			if !unit.Suspended && (o.Rendered == nil || o.ID.IsUnit()) && r.installsCNI(o) {
				found = append(found, o)
			}
		}
	}
	return found
}

func (r *Repository) installsCNI(o *Object) bool {
	switch {
	case o.ID.Is(object.HelmRelease):
		chained := cmp.Or(object.String(o.Object, "spec", "values", "cni", "chainingMode"), "none")
		return cniChart.MatchString(path.Base(r.chartOf(o))) && !o.Spec().Suspended() && (chained == "none" || chained == "portmap")
	case o.ID.Is(object.DaemonSet):
		return !cniAddOn.MatchString(o.ID.Name) && slices.ContainsFunc(object.Maps(o.Object, "spec", "template", "spec", "volumes"), func(volume map[string]any) bool {
			return strings.HasSuffix(path.Clean(object.String(volume, "hostPath", "path")), "/cni/net.d")
		})
	}
	return o.ID.Is(object.Deployment) && o.ID.Name == "tigera-operator"
}

// chartOf returns the name, path or URL of a release's chart.
func (r *Repository) chartOf(release *Object) string {
	if source := r.Find(release.Spec().Source().ID); source != nil && object.Map(release.Object, "spec", "chartRef") != nil {
		return cmp.Or(object.String(source.Object, "spec", "chart"), source.Spec().URL())
	}
	return object.String(release.Object, "spec", "chart", "spec", "chart")
}
