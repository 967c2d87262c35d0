package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// MissingKind is a rule.
var MissingKind = define("missing-kind", "The cluster does not serve an object's kind or API version.",
	symptom{message: flux.MissingKind, patience: 10 * time.Second, advise: refusal.missingKind})

func kindIn(match []string) schema.GroupKind {
	return schema.FromAPIVersionAndKind(match[2], match[1]).GroupKind()
}

func (r refusal) missingKind() advice {
	kind := schema.FromAPIVersionAndKind(r.match[2], r.match[1])
	at := field("kind")
	if r.object == nil {
		at = inValues
	}
	if served := r.Versions[kind.GroupKind()]; len(served) > 0 && !slices.Contains(served, kind.Version) {
		if r.object != nil {
			at = field("apiVersion")
		}
		return advice{at, fmt.Sprintf("The cluster serves %s only as %s. Change the apiVersion.", kind.Kind, strings.Join(served, ", "))}
	}
	if crd := r.Repository.Definition(kind.GroupKind()); crd != nil {
		if owner := r.Repository.Owner(crd.ID); owner != nil && owner.ID != r.unit.ID && (owner.Parent == nil || owner.Parent.ID != r.unit.ID) {
			return advice{at, fmt.Sprintf("%s has its CRD. This unit must come after that one, and not before it.", owner.ID)}
		}
	}
	if declared := r.Repository.Unit(r.unit.ID); declared != nil {
		for _, o := range declared.Objects {
			if o.ID.Is(object.HelmRelease) && r.Units[o.ID] == nil {
				return advice{at, fmt.Sprintf("Flux tries all of a unit's objects before it applies any, so %s, which is in this unit too, is never created. "+
					"If its chart supplies %s, move the %[2]s to a Kustomization of its own that depends on this one, and give this one wait: true.", o.ID, kind.Kind)}
			}
		}
	}
	return advice{at, fmt.Sprintf("Nothing that ran installs %s. Add the component that does, and depend on it; "+
		"if real clusters get the CRD before Flux, list it under beforeFlux in bringup.yaml.", kind.GroupKind())}
}
