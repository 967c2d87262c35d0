package diagnose

import (
	"time"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// MissingNamespace is a rule.
var MissingNamespace = define("missing-namespace", "An object's namespace does not exist.",
	symptom{message: flux.MissingNamespace, patience: 5 * time.Second, advise: refusal.missingNamespace})

func (r refusal) missingNamespace() advice {
	namespace := r.match[1]
	if r.unit.ID.Is(object.HelmRelease) {
		return advice{firstOf("spec.targetNamespace", "spec.storageNamespace", "spec.values"),
			"Add the Namespace " + namespace + " to the unit that applies this release, or set spec.install.createNamespace."}
	}
	return advice{field("metadata", "namespace"), "Add the Namespace " + namespace + " to this unit, or to one that it depends on."}
}
