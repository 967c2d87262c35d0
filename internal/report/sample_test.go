package report

import (
	"bytes"
	"io"
	"reflect"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
)

var began = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func at(seconds float64) *time.Time { return new(began.Add(duration(seconds))) }

const (
	root        = "Kustomization/flux-system/flux-system"
	controllers = "Kustomization/certs/controllers"
	release     = "HelmRelease/certs/certs"
	configs     = "Kustomization/certs/configs"
	bystander   = "Kustomization/dns/controllers"
)

func passing() *Report {
	r := &Report{
		Command: "test", Env: "production", Provider: "embedded", Revision: "4f2a9c1", StartedAt: began, Seconds: 60,
		Units: []Unit{
			{ID: root, Ready: true, CreatedAt: at(10), StartedAt: at(10), ReadyAt: at(11)},
			{ID: bystander, Parent: root, Ready: true, CreatedAt: at(11), StartedAt: at(12), ReadyAt: at(20), FailedAttempts: 2, Retries: []string{"no route"}},
			{ID: controllers, Parent: root, Ready: true, CreatedAt: at(11), StartedAt: at(12), ReadyAt: at(30)},
			{ID: release, Parent: controllers, Ready: true, CreatedAt: at(13), StartedAt: at(14), ReadyAt: at(29)},
			{ID: configs, Parent: root, DependsOn: []string{controllers}, Ready: true, CreatedAt: at(11), StartedAt: at(40), ReadyAt: at(50)},
		},
		Scenarios: []Scenario{
			{Name: "all is Ready", Status: Passed, Feature: "Order", File: "features/order.feature", Line: 3, Seconds: 1.5},
			{Name: "a request passes", Status: Skipped, Reason: "no proxy runs", Feature: "Gateway"},
		},
		StandIns: []StandIn{{What: "containers did not run", Why: "the node is simulated", Caveat: true}},
		Stages:   []Stage{{Name: "Cluster", StartedAt: began, Seconds: 10}, {Name: "Units", StartedAt: *at(10), Seconds: 40}},
	}
	r.Conclude(finding.Policy{})
	return r
}

// failing is a gate that has every kind of content.
func failing() *Report {
	r := passing()
	r.Command = "gate"
	r.Units[2].Ready, r.Units[2].ReadyAt, r.Units[2].BlockedBy = false, nil, []string{release}
	r.Units[3].Ready, r.Units[3].ReadyAt, r.Units[3].Message = false, nil, "the upgrade failed"
	r.Units[4] = Unit{ID: configs, Parent: root, DependsOn: []string{controllers}, CreatedAt: at(11), BlockedBy: []string{release}}
	r.Findings = []finding.Finding{
		{
			Rule: "release-failed", Severity: finding.Error, Object: object.Parse(release), File: "certs/release.yaml", Line: 12,
			Message: "the selector is immutable", Fix: "Add:\n  force: true", Trail: []string{controllers, release},
		},
		{Rule: "unused-manifest", Severity: finding.Warning, File: "old.yaml", Message: "nothing includes it", Fix: "Remove it."},
	}
	r.Waived = []finding.Finding{{Rule: "two-owners", Severity: finding.Error, Object: object.Parse("Namespace/dns"), Message: "two units apply it", Waiver: "being moved"}}
	r.Scenarios[0].Status, r.Scenarios[0].Reason = Failed, "not Ready: "+release
	r.NotChecked = []NotChecked{{What: "a remote base", Why: "it is never fetched"}}
	r.InferredOrder = []Dependency{{Unit: configs, Needs: controllers, Because: "it uses a CRD"}}
	r.Evidence = []Evidence{{Object: release, Kind: "events", Text: "Warning UpgradeFailed"}}
	r.Change = &Change{From: "main", To: "4f2a9c1", Differences: []Difference{{Kind: "chart", Name: "certs", Action: "changed", From: "v1.0.0", To: "v2.0.0"}}}
	r.Conclude(finding.Policy{})
	return r
}

// tainted appends the text to every string of a report that could come from a user.
func tainted(text string) *Report {
	r := failing()
	r.Error = "the registry is down"
	var taint func(reflect.Value)
	taint = func(v reflect.Value) {
		switch {
		case v.Type() == reflect.TypeFor[string]() && v.String() != "":
			v.SetString(v.String() + text)
		case v.Kind() == reflect.Pointer && !v.IsNil():
			taint(v.Elem())
		case v.Kind() == reflect.Slice:
			for i := range v.Len() {
				taint(v.Index(i))
			}
		case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
			for i := range v.NumField() {
				taint(v.Field(i))
			}
		}
	}
	taint(reflect.ValueOf(r))
	return r
}

// hostile holds text that is markup, or a command, in one format or another.
var hostile = []string{
	`</pre></title></svg></style><script>document.title="ran"</script><img src=/loaded onerror=alert(1)>`,
	`" style="background:url(/loaded)" x='`,
	"\n```\n# heading\n````\n![](/loaded) [link](/loaded) **bold** _slanted_ ~~struck~~ <b>tag</b> </details>",
	" `a` | b \\| c \\ &amp; @someone #12 :tada: $x$ www.example.com https://example.com",
	"\n::error::forged\n##[error]forged\r100%0A,line=1",
	"]]><!-- \x00\x1b[2J\u202e\xff",
	"\"]\n  click u0 \"/loaded\"\n%%{init: {}}%%",
}

func written(t *testing.T, write func(io.Writer, *Report) error, r *Report) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}
