package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

const (
	summaryUnits = 40
	blockedNames = 8
)

// WriteSummary prints the result for a terminal or a log: the cause first and the verdict last.
func WriteSummary(w io.Writer, r *Report, color bool) error {
	w, r = redact.Document(w, r)
	s := &summary{report: r, color: color}
	s.causes()
	s.change()
	if r.ran() {
		s.units()
	}
	s.scenarios()
	s.findings(r.findings(finding.Warning), Yellow)
	s.findings(r.Waived, Dim)
	s.limits()
	s.verdict()
	_, err := io.WriteString(w, s.out.String())
	return err
}

type summary struct {
	report *Report
	color  bool
	out    strings.Builder
}

func (s *summary) line(parts ...string) {
	s.out.WriteString(strings.TrimRight(strings.Join(parts, " "), " ") + "\n")
}

func (s *summary) paint(c Color, text string) string { return c.Paint(s.color, Line(text)) }

// block starts a paragraph.
func (s *summary) block(parts ...string) {
	if s.out.Len() > 0 {
		s.line()
	}
	s.line(parts...)
}

// text prints lines under a label, which may be only an indent.
func (s *summary) text(label, text string) {
	if text == "" {
		return
	}
	for _, line := range Lines(text) {
		s.line(Dim.Paint(s.color && strings.TrimSpace(label) != "", label), line)
		label = strings.Repeat(" ", len(label))
	}
}

func (s *summary) causes() {
	r := s.report
	s.findings(r.findings(finding.Error), Red)
	for _, scenario := range r.failures() {
		s.block(s.paint(Red, "failed:"), s.paint(Bold, scenario.Name))
		s.text("  at: ", scenario.Place())
		s.text("  why:", scenario.Reason)
	}
	if r.Error != "" {
		s.block(s.paint(Yellow, "The run could not finish:"))
		s.text(" ", r.Error)
	}
	if blocked := ids(r.units(Blocked)); len(blocked) > 0 {
		s.block(s.paint(Dim, fmt.Sprintf("Blocked by the above (%d): %s", len(blocked), Some(blocked, blockedNames))))
	}
}

func (s *summary) findings(findings []finding.Finding, c Color) {
	for _, f := range findings {
		s.block(s.paint(c, label(f)+":"), joinSet(" ", s.paint(Bold, f.Object.String()), s.paint(Dim, "["+f.Rule+"]")))
		s.text("  at: ", f.Place())
		s.text("  why:", f.Message)
		s.text("  via:", strings.Join(f.Trail, " → "))
		s.text("  fix:", f.Fix)
		s.text("  waiver:", f.Waiver)
	}
}

func (s *summary) change() {
	if change := s.report.Change; change != nil {
		s.block(s.paint(Bold, change.From+" → "+change.To+":"), change.count())
		for _, d := range change.Differences[:min(len(change.Differences), summaryUnits)] {
			s.line("  •", Line(d.Kind+" "+d.Name+": "+d.Describe()))
		}
	}
}

func (s *summary) units() {
	r := s.report
	units := filter(r.notable(summaryUnits), func(u Unit) bool { return u.State() != Blocked })
	if len(units) == 0 {
		return
	}
	width := len("Units")
	for _, u := range units {
		width = max(width, len(Line(u.ID)))
	}
	s.block(Bold.Paint(s.color, fmt.Sprintf("%-*s %8s %7s", width+4, "Units", "started", "took")))
	origin := r.origin()
	for _, u := range units {
		mark, c := u.State().Mark()
		started, took := u.times(origin)
		note := u.attempts()
		if !u.Ready {
			note = joinSet(", ", string(u.State()), note)
		}
		s.line(" ", s.paint(c, mark), fmt.Sprintf("%-*s %8s %7s ", width, Line(u.ID), started, took), s.paint(Yellow, note))
		details := u.Retries
		if !u.Ready {
			details = []string{u.Message}
		}
		for _, detail := range filter(details[:min(len(details), 3)], func(d string) bool { return d != "" }) {
			s.line("     ", s.paint(Dim, clip(detail, 200)))
		}
	}
	if rest := len(r.Units) - len(units) - len(r.units(Blocked)); rest > 0 {
		s.line("   ", s.paint(Dim, fmt.Sprintf("and %d more, listed in report.html and report.json", rest)))
	}
}

func (s *summary) scenarios() {
	for i, scenario := range s.report.Scenarios {
		if i == 0 {
			s.block(s.paint(Bold, "Scenarios"))
		}
		mark, c := scenario.Status.Mark()
		note := ""
		if scenario.Status == Skipped {
			note = "(skipped: " + scenario.Reason + ")"
		} else if scenario.Blocked {
			note = "(a unit is not Ready)"
		}
		s.line(" ", s.paint(c, mark), Line(scenario.Name), s.paint(Dim, note))
	}
}

func (s *summary) limits() {
	for _, list := range s.report.limits() {
		s.block(s.paint(Bold, list.Title))
		if list.Title == tuningTitle {
			list.Items = []StandIn{{What: plural(len(list.Items), "difference") + " that only save time", Why: "the reports list them, and --untuned switches them off"}}
		}
		for _, item := range list.Items {
			s.line("  •", joinSet(": ", Line(item.What), s.paint(Dim, item.Why)))
		}
	}
}

func (s *summary) verdict() {
	r := s.report
	c := Yellow
	switch r.Verdict {
	case finding.Pass:
		c = Bold + ";" + Green
	case finding.Fail:
		c = Red
	}
	s.block(s.paint(c, verdictWord(r.Verdict)), joinSet("; ", Line(joinSet(": ", r.subject(), r.counts())), s.paint(Yellow, r.caveats())))
}
