package finding

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/object"
)

var shop = object.New(object.Kustomization, "flux-system", "shop")

func TestDecide(t *testing.T) {
	fault := Finding{Rule: "denied", Severity: Error, Object: shop, File: "apps/shop/unit.yaml"}
	cause := Finding{Rule: "denied", Severity: Error, Object: shop, Blocking: true}
	other := Finding{Rule: "missing-kind", Severity: Error, Object: shop, Blocking: true}
	warning := Finding{Rule: "denied", Severity: Warning}
	waive := func(w Waiver) Policy { return Policy{Waivers: []Waiver{w}} }
	waived := waive(Waiver{Rule: "denied"})
	lowered := Policy{Severities: map[string]Severity{"denied": Warning}}
	raised := Policy{Severities: map[string]Severity{"denied": Error}}
	up := Outcomes{Units: 2, Ready: 2, Passed: 1}
	heldUp := Outcomes{Units: 2, Ready: 1, Blocked: 1}
	outage := Outcomes{Units: 2, Trouble: "the registry is down"}

	for _, c := range []struct {
		name     string
		findings []Finding
		policy   Policy
		outcomes Outcomes
		want     Verdict
		excused  bool
		trouble  string
	}{
		{name: "nothing wrong", outcomes: up, want: Pass},
		{name: "no scenario at all", outcomes: Outcomes{Units: 1}, want: Pass},
		{name: "a warning", findings: []Finding{warning}, outcomes: up, want: Pass},
		{name: "a raised warning", findings: []Finding{warning}, policy: raised, outcomes: up, want: Fail},
		{name: "an error", findings: []Finding{fault}, outcomes: up, want: Fail},
		{name: "a lowered error", findings: []Finding{fault}, policy: lowered, outcomes: up, want: Pass},
		{name: "a waived error", findings: []Finding{fault}, policy: waived, outcomes: up, want: Pass},
		{name: "waived by object", findings: []Finding{fault}, policy: waive(Waiver{Rule: "denied", Object: "Kustomization/*/shop"}), outcomes: up, want: Pass},
		{name: "waived by folder", findings: []Finding{fault}, policy: waive(Waiver{Rule: "denied", File: "./apps/"}), outcomes: up, want: Pass},
		{name: "a waiver of another object", findings: []Finding{fault}, policy: waive(Waiver{Rule: "denied", Object: "*/*/dns"}), outcomes: up, want: Fail},
		{name: "a waiver of another folder", findings: []Finding{fault}, policy: waive(Waiver{Rule: "denied", File: "app"}), outcomes: up, want: Fail},
		{name: "a waiver of another rule", findings: []Finding{other}, policy: waived, outcomes: up, want: Fail},
		{name: "a failed scenario", outcomes: Outcomes{Units: 1, Passed: 1, Failed: 1}, want: Fail},

		{name: "a waived cause", findings: []Finding{cause}, policy: waived, outcomes: heldUp, want: Pass, excused: true},
		{name: "a lowered cause", findings: []Finding{cause}, policy: lowered, outcomes: heldUp, want: Pass, excused: true},
		{name: "one of two causes lowered", findings: []Finding{cause, other}, policy: lowered, outcomes: heldUp, want: Fail},
		{name: "a blocked scenario with no cause", findings: []Finding{fault}, policy: waived, outcomes: heldUp, want: Fail},
		{name: "a waived cause and a failed scenario", findings: []Finding{cause}, policy: waived, outcomes: Outcomes{Units: 2, Ready: 1, Failed: 1}, want: Fail, excused: true},
		{name: "a waived cause and nothing Ready", findings: []Finding{cause}, policy: waived, outcomes: Outcomes{Units: 2, Blocked: 1}, want: NoVerdict, excused: true, trouble: "is Ready"},

		{name: "an outage", outcomes: outage, want: NoVerdict, trouble: "registry"},
		{name: "an error, then an outage", findings: []Finding{fault}, outcomes: outage, want: Fail, trouble: "registry"},
		{name: "a waived cause, then an outage", findings: []Finding{cause}, policy: waived, outcomes: outage, want: NoVerdict, trouble: "registry"},
		{name: "nothing to blame", findings: []Finding{cause}, policy: Policy{Severities: raised.Severities, WarnOnly: true}, outcomes: outage, want: NoVerdict, trouble: "registry"},
		{name: "no unit", want: NoVerdict, trouble: "no unit was found"},
		{name: "only skips", outcomes: Outcomes{Units: 1, Skipped: 2}, want: NoVerdict, trouble: "skipped"},
		{name: "a skip beside a pass", outcomes: Outcomes{Units: 1, Passed: 1, Skipped: 2}, want: Pass},
		{name: "a scenario cut short", outcomes: Outcomes{Units: 1, Passed: 1, Skipped: 1, Unfinished: "cut short"}, want: NoVerdict, trouble: "cut short"},
	} {
		got := Decide(c.findings, c.policy, c.outcomes)
		if got.Verdict != c.want || got.Excused != c.excused || !strings.Contains(got.Trouble, c.trouble) || c.trouble == "" && got.Trouble != "" {
			t.Errorf("%s: got %+v, want %s, excused %t, with the trouble %q", c.name, got, c.want, c.excused, c.trouble)
		}
		if len(got.Findings)+len(got.Waived) != len(c.findings) {
			t.Errorf("%s: a finding was lost: %+v", c.name, got)
		}
	}
}

func TestTheSubjectIsTextInJSON(t *testing.T) {
	for text, id := range map[string]object.ID{
		"Kustomization/flux-system/shop": shop,
		"ClusterRole/system:viewer":      {Kind: "ClusterRole", Name: "system:viewer"},
		"":                               {},
	} {
		written, err := json.Marshal(Finding{Object: id})
		if err != nil || !strings.Contains(string(written), `"object":"`+text+`"`) {
			t.Errorf("%q is written as %s: %v", text, written, err)
		}
		var read Finding
		if err := json.Unmarshal(written, &read); err != nil || read.Object.String() != text {
			t.Errorf("%q is read as %q: %v", text, read.Object, err)
		}
	}
}
