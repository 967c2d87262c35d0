package flux

import "github.com/bringup-dev/bringup/internal/object"

// AppliesAgain reports whether a unit's own objects can meet the API server again with no change to its spec or source.
// Helm is only run again for new values, or to correct drift.
func (s Spec) AppliesAgain() bool {
	if s.ID.Is(object.HelmRelease) {
		return len(s.Values()) > 0 || object.String(s.fields, "driftDetection", "mode") == "enabled"
	}
	return s.ID.Is(object.Kustomization, object.ResourceSet)
}

// Decrypts reports whether a Kustomization has a key for SOPS.
func (s Spec) Decrypts() bool { return object.Map(s.fields, "decryption") != nil }
