package timeline

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestAReleaseMaySpellItsChartsVersionOtherwise(t *testing.T) {
	read := func(format string, args ...any) *unstructured.Unstructured {
		u := &unstructured.Unstructured{}
		if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), &u.Object); err != nil {
			t.Fatal(err)
		}
		return u
	}
	const before, after = "11:00", "13:00"
	for _, c := range []struct {
		tag, inChart, fetched string
		want                  bool
	}{
		{"1.2.3", "v1.2.3", after, true},
		{"v1.2.3", "1.2.3", after, true},
		{"1.2.3_up4", "1.2.3+up4", after, true},
		{"1.2.3", "0.0.0", before, true},
		{"1.2.4", "v1.2.3", after, false},
	} {
		chart := read(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, spec: {sourceRef: {kind: HelmRepository}},
  status: {artifact: {revision: %q, lastUpdateTime: "2026-01-01T%s:00Z"}}}`, c.tag, c.fetched)
		release := read(`{status: {lastAttemptedRevision: %q, history: [{chartVersion: %[1]q}],
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-01-01T12:00:00Z"}]}}`, c.inChart)
		if got := released(release, chart); got != c.want {
			t.Errorf("%+v: released is %t", c, got)
		}
	}
}
