package diagnose

import (
	"cmp"

	"github.com/bringup-dev/bringup/internal/flux"
)

// StoredVersion is a rule.
var StoredVersion = define("stored-version", "A CRD drops a version that objects are still stored in.",
	symptom{message: flux.StoredVersion, advise: refusal.storedVersion})

func (r refusal) storedVersion() advice {
	return advice{firstOf("spec.versions", chartVersion, "spec.chartRef"), "Keep " + cmp.Or(r.match[1], "that version") + " in spec.versions of " + r.subject() +
		" until the stored objects are migrated and it is gone from status.storedVersions; drop it in a later change."}
}
