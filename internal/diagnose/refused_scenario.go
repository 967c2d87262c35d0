package diagnose

import (
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/report"
)

// ExcuseScenario leaves a scenario without a verdict if it failed on an error about a destination that the seal refused.
func (v *View) ExcuseScenario(outcome *report.Scenario) {
	named := v.refusedIn(outcome.Reason)
	if outcome.Status == report.Failed && !outcome.Blocked && len(named) > 0 && flux.AboutNetwork.In(outcome.Reason) {
		outcome.Status, outcome.NoVerdict = report.Skipped, true
		outcome.Reason += "\n" + sealFix(named)
	}
}
