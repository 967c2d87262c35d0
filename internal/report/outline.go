package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/finding"
)

// This file derives what every format says about a report, so that they all agree.

// ran is false for a command that only read files.
func (r *Report) ran() bool {
	return r.Command != "check" && r.Command != "graph" && r.Command != "diff"
}

func (r *Report) findings(severity finding.Severity) []finding.Finding {
	return filter(r.Findings, func(f finding.Finding) bool { return f.Severity == severity })
}

func (r *Report) scenarios(status Status) []Scenario {
	return filter(r.Scenarios, func(s Scenario) bool { return s.Status == status })
}

// failures are the failed scenarios that count as causes. One that was blocked only repeats a finding.
func (r *Report) failures() []Scenario {
	return filter(r.scenarios(Failed), func(s Scenario) bool { return !s.Blocked || !finding.HasErrors(r.Findings) })
}

func (r *Report) units(state State) []Unit {
	return filter(r.Units, func(u Unit) bool { return u.State() == state })
}

// notable returns the units in order. Of many, it keeps those that a reader would look for.
func (r *Report) notable(limit int) []Unit {
	units := InOrder(r.Units)
	if len(units) <= limit {
		return units
	}
	critical := criticalPath(units)
	rank := func(u Unit) int {
		return slices.Index([]bool{u.State() == NotReady, u.State() == Waiting, critical[u.ID], u.FailedAttempts > 0}, true)
	}
	units = filter(units, func(u Unit) bool { return rank(u) >= 0 })
	slices.SortStableFunc(units, func(a, b Unit) int { return rank(a) - rank(b) })
	return InOrder(units[:min(limit, len(units))])
}

// origin is the moment that a report's times count from.
func (r *Report) origin() time.Time {
	first := r.StartedAt
	for _, u := range r.Units {
		for _, t := range []*time.Time{u.CreatedAt, u.StartedAt, u.ReadyAt} {
			if t != nil && (first.IsZero() || t.Before(first)) {
				first = *t
			}
		}
	}
	return first
}

// times gives when a unit started and how long it took; each is empty if it did not happen.
func (u Unit) times(origin time.Time) (started, took string) {
	if u.StartedAt != nil {
		started = Duration(u.StartedAt.Sub(origin))
		if u.ReadyAt != nil {
			took = Duration(u.ReadyAt.Sub(*u.StartedAt))
		}
	}
	return started, took
}

func (u Unit) attempts() string {
	if u.FailedAttempts == 0 {
		return ""
	}
	return plural(u.FailedAttempts, "failed attempt")
}

func verdictWord(v finding.Verdict) string {
	switch v {
	case finding.Pass:
		return "PASS"
	case finding.Fail:
		return "FAIL"
	}
	return "NO VERDICT"
}

// subject reads "test production on kind".
func (r *Report) subject() string {
	subject := joinSet(" ", r.Command, r.Env)
	if r.ran() {
		return joinSet(" on ", subject, r.Provider)
	}
	return subject
}

// counts sums the report up in one sentence.
func (r *Report) counts() string {
	count := func(n int, text string) string {
		if n == 0 {
			return ""
		}
		return text
	}
	nouns := func(n int, noun string) string { return count(n, plural(n, noun)) }
	units := plural(len(r.Units), "unit")
	if r.ran() {
		units = fmt.Sprintf("%d of %s Ready", len(r.units(Ready)), units)
	} else if unread := filter(r.Units, func(u Unit) bool { return u.Unread }); len(unread) > 0 {
		units += fmt.Sprintf(", %d of them unread", len(unread))
	}
	passed := len(r.scenarios(Passed))
	failed := len(r.scenarios(Failed))
	skipped := len(r.scenarios(Skipped))
	suspended := len(r.units(Suspended))
	return joinSet(", ",
		nouns(len(r.findings(finding.Error)), "error"),
		nouns(len(r.findings(finding.Warning)), "warning"),
		count(len(r.Waived), fmt.Sprint(len(r.Waived), " waived")),
		units,
		count(len(r.Untouched), fmt.Sprint(len(r.Untouched), " untouched")),
		count(suspended, fmt.Sprint(suspended, " suspended")),
		count(len(r.Scenarios), plural(passed, "scenario")+" passed"),
		count(failed, fmt.Sprint(failed, " failed")),
		count(skipped, fmt.Sprint(skipped, " skipped")),
		nouns(len(r.standIns(false)), "stand-in"),
		count(len(r.NotChecked), fmt.Sprint(len(r.NotChecked), " not checked")),
		count(int(r.Seconds), "in "+Duration(duration(r.Seconds))))
}

// caveats are the limits on what a pass means.
func (r *Report) caveats() string {
	var caveats []string
	for _, s := range r.StandIns {
		if s.Caveat {
			caveats = append(caveats, s.What)
		}
	}
	return strings.Join(caveats, "; ")
}

// limitList is a titled list of things that bound what a verdict means.
type limitList struct {
	Title string
	Items []StandIn
}

const (
	standInsTitle = "Stand-ins"
	inferredTitle = "Inferred order"
	tuningTitle   = "Tuning"
)

func (r *Report) standIns(tuning bool) []StandIn {
	return filter(r.StandIns, func(s StandIn) bool { return s.Tuning == tuning })
}

func (r *Report) limits() []limitList {
	var unknown, inferred []StandIn
	for _, n := range r.NotChecked {
		unknown = append(unknown, StandIn{What: n.What, Why: n.Why})
	}
	for _, d := range r.InferredOrder {
		inferred = append(inferred, StandIn{What: d.Unit + " needs " + d.Needs, Why: d.Because})
	}
	if len(r.Untouched) > 0 {
		unknown = append(unknown, StandIn{What: Some(r.Untouched, blockedNames), Why: "the change does not touch them; --all keeps them"})
	}
	lists := []limitList{{"Refused by the seal", r.refusals()}, {standInsTitle, grouped(r.standIns(false))}, {"Not checked", grouped(unknown)}, {inferredTitle, inferred}, {tuningTitle, r.standIns(true)}}
	return filter(lists, func(l limitList) bool { return len(l.Items) > 0 })
}

// grouped puts many items with one reason on one line. The JSON has each.
func grouped(items []StandIn) (list []StandIn) {
	const few = 3
	byReason := map[string][]string{}
	for _, item := range items {
		byReason[item.Why] = append(byReason[item.Why], item.What)
	}
	for _, item := range items {
		if all := byReason[item.Why]; len(all) <= few {
			list = append(list, item)
		} else if all[0] == item.What {
			list = append(list, StandIn{What: strings.Join(all[:few], "; ") + fmt.Sprintf("; and %d more", len(all)-few), Why: item.Why})
		}
	}
	return list
}

// findingText gives all that a finding says beyond its rule, object and place, as plain text.
func findingText(f finding.Finding) string {
	return joinSet("\n", f.Message, labelled("Via: ", strings.Join(f.Trail, " → ")), labelled("Fix: ", f.Fix), labelled("Waiver: ", f.Waiver))
}

// Place gives "file:line".
func (s Scenario) Place() string { return finding.Finding{File: s.File, Line: s.Line}.Place() }

// label reads "error", "warning", "warning, lowered from error" or "waived".
func label(f finding.Finding) string {
	switch {
	case f.Waiver != "":
		return "waived"
	case f.Lowered:
		return "warning, lowered from error"
	}
	return string(f.Severity)
}
