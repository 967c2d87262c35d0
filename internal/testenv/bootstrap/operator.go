package bootstrap

import (
	"cmp"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

// withOperator installs the operator, and Flux's CRDs ahead of it: admission needs seconds to learn of a new kind.
func (p *Plan) withOperator(r *repo.Repository, options Options) error {
	spec := object.Map(r.Bootstrap.Instance.Object, "spec")
	p.chooseVersion(r.Bootstrap.Instance, options)
	operator, err := readObjects(options.Manifests, "flux-operator/install.yaml")
	if err != nil {
		return err
	}
	for _, u := range operator {
		moveTo(r.Bootstrap.Namespace, u)
		p.fetchEarly(u, unchanged)
	}
	p.objects = operator
	if release := r.Bootstrap.OperatorRelease; release != nil {
		p.manager = helmManager
		shapeForChart(operator, release, r.Values(release))
		p.StandIns = append(p.StandIns, report.StandIn{
			What: "the Flux Operator starts as version " + pins.Operator + ", and " + release.ID.String() + " then takes it over",
			Why:  "a real cluster gets its first operator from its bootstrap",
		})
		// The release may install an older operator, which does not bundle this Flux.
		if !options.Pinned && p.Version != "" {
			p.Artifact = "oci://" + pins.Manifests
		}
	}

	if p.components = object.Strings(spec, "components"); len(p.components) == 0 {
		p.components = defaultComponents
	}
	registry := strings.TrimSuffix(object.String(spec, "distribution", "registry"), "/")
	for _, component := range p.components {
		// The operator reports a component that the release does not have.
		objects, _ := readObjects(options.Manifests, "flux/v"+cmp.Or(p.Version, nearestBundled(options.Manifests, p.pin))+"/"+component+".yaml")
		for _, u := range objects {
			p.fetchEarly(u, func(image string) string { return registry + "/" + path.Base(image) })
			if object.Of(u).Is(object.CRD) {
				p.objects = append(p.objects, u)
			}
		}
	}
	return nil
}

func (p *Plan) chooseVersion(instance *repo.Object, options Options) {
	distribution := object.Map(instance.Object, "spec", "distribution")
	wanted, artifact := object.String(distribution, "version"), object.String(distribution, "artifact")
	upTo := flux.Never
	if p.pin.Object == instance {
		upTo = p.pin.Release
	}
	p.Version = newestBundled(options.Manifests, wanted, upTo)
	switch {
	case p.Version == "" && options.Pinned:
		p.Version = pins.Flux
		p.noteVersion(oneVersion)
	case p.Version == "" && artifact == "":
		p.Artifact = "oci://" + strings.TrimSuffix(pins.Manifests, "v"+pins.Operator) + "latest"
		p.StandIns = append(p.StandIns, report.StandIn{
			What: "the operator takes Flux " + wanted + " from " + p.Artifact,
			Why:  "version " + pins.Operator + " does not bundle it, and that of a real cluster may",
		})
	case p.Version != "" && p.Version != strings.TrimPrefix(wanted, "v") && artifact != "":
		p.StandIns = append(p.StandIns, report.StandIn{
			What: "Flux " + wanted + " means " + p.Version,
			Why:  "it is the newest match that the operator bundles; spec.distribution.artifact is not pulled, so that a run can be repeated",
		})
	}
}

// moveTo puts an object of the operator in the FluxInstance's namespace, the only one that it serves.
func moveTo(namespace string, u *unstructured.Unstructured) {
	switch {
	case object.Of(u).Is(object.Namespace):
		u.SetName(namespace)
	case u.GetNamespace() != "":
		u.SetNamespace(namespace)
	}
	for _, subject := range object.Maps(u.Object, "subjects") {
		subject["namespace"] = namespace
	}
}
