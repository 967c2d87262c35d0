package report

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/finding"
)

func parseJUnit(t *testing.T, r *Report) (file junitFile) {
	t.Helper()
	if err := xml.Unmarshal([]byte(written(t, WriteJUnit, r)), &file); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestJUnitAgreesWithTheVerdict(t *testing.T) {
	outage := failing()
	outage.Findings, outage.Scenarios, outage.Error = nil, nil, "the registry is down"
	outage.Conclude(finding.Policy{})
	for want, r := range map[junitCounts]*Report{
		{Tests: 8, Skipped: 1}:               passing(),
		{Tests: 11, Failures: 3, Skipped: 5}: failing(),
		{Tests: 7, Errors: 1, Skipped: 4}:    outage,
	} {
		file := parseJUnit(t, r)
		var counted junitCounts
		for _, suite := range file.Suites {
			for _, c := range suite.Cases {
				counted.count(c)
			}
		}
		if file.junitCounts != want || counted != want {
			t.Errorf("%s: the file says %+v and holds %+v, want %+v", r.Verdict, file.junitCounts, counted, want)
		}
	}
}

func TestJUnitKeepsHostileTextAsText(t *testing.T) {
	for _, text := range hostile {
		file := parseJUnit(t, tainted(text))
		if got := file.Suites[1].Cases[0].Failure.Text; file.Tests != 11 || !strings.HasPrefix(got, "the selector is immutable"+visible(text)) {
			t.Errorf("%d cases; the finding reads %q", file.Tests, got)
		}
	}
}
