package fixturetest

import (
	"slices"
	"testing"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report"
)

// BothWays runs a command with and without --untuned. Both must end with the code, and with the same errors.
func BothWays(t *testing.T, code int, args ...string) (tuned, untuned *Run) {
	t.Helper()
	tuned = Bringup(t, args...).WantCode(code)
	untuned = Bringup(t, append(slices.Clip(args), "--untuned")...).WantCode(code)
	if !slices.Equal(tuned.errors(), untuned.errors()) {
		t.Errorf("tuned, the errors are %v; untuned, %v:\n%s", tuned.errors(), untuned.errors(), untuned.Output())
	}
	isTuning := func(s report.StandIn) bool { return s.Tuning }
	if !slices.ContainsFunc(tuned.Report.StandIns, isTuning) || slices.ContainsFunc(untuned.Report.StandIns, isTuning) {
		t.Errorf("only the first should list tuning:\n%+v\n%+v", tuned.Report.StandIns, untuned.Report.StandIns)
	}
	return tuned, untuned
}

func (r *Run) errors() []string {
	var list []string
	for _, f := range r.Report.Findings {
		if f.Severity == finding.Error {
			list = append(list, f.Rule+" "+f.Object.String())
		}
	}
	slices.Sort(list)
	return list
}
