package fixturetest

import (
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/check/order"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
)

func TestADisagreementIsNoticed(t *testing.T) {
	in := &run.Input{}
	in.Repository, in.Settings = rt.Load(t, "../../fixtures/failures", "03-sound")
	const release = "HelmRelease/flux-system/racing"
	outcome := run.Outcome{Up: true, Units: []report.Unit{{ID: release, Ready: true}}}
	facts := order.Declared(in.Repository)
	if lines := Disagreements(in, facts, outcome); len(lines) > 0 {
		t.Errorf("check disagrees with itself: %q", lines)
	}
	for _, u := range facts.Units {
		if len(u.Rendered) > 0 {
			u.Rendered[0] = u.Rendered[0].DeepCopy()
			u.Rendered[0].SetLabels(map[string]string{"colour": "red"})
		}
	}
	outcome.Findings = []finding.Finding{{Rule: order.OrderNotDeclared, Severity: finding.Error, Object: object.Parse(release)}}
	got := strings.Join(Disagreements(in, facts, outcome), "\n")
	if !strings.Contains(got, "metadata.labels.colour differs") || !strings.Contains(got, "only the run finds order-not-declared") {
		t.Errorf("got %q", got)
	}
}
