package diagnose

import (
	"testing"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
)

func TestOnlyAScenarioThatMetTheSealIsExcused(t *testing.T) {
	view := View{Refused: map[object.ID][]string{object.New(object.Pod, "certs", "issuer"): {"acme.example"}}}
	for reason, want := range map[string]finding.Verdict{
		"Ready is False: dial tcp: lookup acme.example on 10.96.0.10:53: server misbehaving": finding.NoVerdict,
		"Ready is False: dial tcp: lookup db.production: server misbehaving":                 finding.Fail,
		`spec.server is "acme.example", and should be "staging.example"`:                     finding.Fail,
	} {
		r := report.Report{Units: []report.Unit{{Ready: true}}, Scenarios: []report.Scenario{{Status: report.Failed, Reason: reason}}}
		view.ExcuseScenario(&r.Scenarios[0])
		if r.Conclude(finding.Policy{}); r.Verdict != want {
			t.Errorf("for %q the verdict is %s, want %s", reason, r.Verdict, want)
		}
	}
}
