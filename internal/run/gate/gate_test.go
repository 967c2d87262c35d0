package gate

import (
	"testing"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
)

func TestOnlyTheOldRevisionsOwnFaultIsLowered(t *testing.T) {
	gap := func(unit, message string) finding.Finding {
		return finding.Finding{Rule: "order-not-declared", Severity: finding.Error, Object: object.New(object.Kustomization, "flux-system", unit), Message: message}
	}
	old := []finding.Finding{gap("app", "it needs a CRD")}
	got := lowerInherited([]finding.Finding{old[0], gap("app", "it needs a namespace"), gap("db", "it needs a CRD")}, old)
	for i, want := range []finding.Severity{finding.Warning, finding.Error, finding.Error} {
		if got[i].Severity != want {
			t.Errorf("%+v should be a %s", got[i], want)
		}
	}
}
