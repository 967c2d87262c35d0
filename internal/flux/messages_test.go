package flux

import (
	"slices"
	"testing"
)

func TestEachMessageMatchesItsSamplesAndNoSuccess(t *testing.T) {
	successes := []string{
		"",
		"Applied revision: main@sha1:0b7f3c2e",
		"Helm install succeeded for release default/web.v1 with chart web@1.0.0",
		"stored artifact for digest '1.0.0@sha256:5a1f'",
	}
	for _, m := range messages {
		if len(m.samples) == 0 {
			t.Errorf("%s has no sample", m.pattern)
		}
		for _, sample := range m.samples {
			if !m.In(sample) {
				t.Errorf("%s misses its sample %q", m.pattern, sample)
			}
		}
		if i := slices.IndexFunc(successes, m.In); i >= 0 {
			t.Errorf("%s matches %q", m.pattern, successes[i])
		}
	}
}

func TestNoRefusalIsHiddenByAnEarlierOne(t *testing.T) {
	for _, m := range Refusals {
		for _, sample := range m.samples {
			if first := RefusalIn(sample); first != m {
				t.Errorf("%q is taken for %v", sample, first)
			}
		}
	}
}
