package flux_test

import (
	"testing"

	"github.com/bringup-dev/bringup/internal/flux"
)

func TestVersionsAndRanges(t *testing.T) {
	for version, want := range map[string]string{
		"v2.4.0": "2.4", "2.0.0-rc.5": "2.0", "v2.2.3@sha256:abc": "2.2", "v0.41.2": "0.x", "2.12.1": "2.12",
		"2.x": "2.9", "*": "2.9", "2.5.x": "2.5", "2.5": "2.5", "~2.6.1": "2.6", ">=2.2 <2.8": "2.7", "2.11.x": "2.11", "0.x": "0.x",
		"": "", "latest": "", "${FLUX}": "", "1.25.4": "",
	} {
		got := ""
		if release, found := flux.Parse(version, 9); found {
			got = release.String()
		}
		if got != want {
			t.Errorf("%q gives %q, not %q", version, got, want)
		}
	}
}

func TestChartsAndOperators(t *testing.T) {
	for chart, want := range map[string]flux.Release{"2.7.0": flux.Preview, "2.9.2": 0, "2.11.1": 1, "2.12.4": 2, "2.16.x": 6, "2.18.3": 8} {
		if got, found := flux.OfChart(chart); got != want || !found {
			t.Errorf("the chart %s gives %s, not %s", chart, got, want)
		}
	}
	for operator, want := range map[string]flux.Release{"0.9.0": 3, "v0.41.1": 7, "0.42.0": 8, "0.53.0": 9, "latest": flux.Newest} {
		if got := flux.NewestOfOperator(operator); got != want {
			t.Errorf("the operator %s gives %s, not %s", operator, got, want)
		}
	}
}
