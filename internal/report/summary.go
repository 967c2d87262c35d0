package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding/rule"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

const (
	summaryUnits = 40
	blockedNames = 8
)

// Verbosity is how much a summary says.
type Verbosity int

// Normal leaves to the report files what explains no fault and limits no verdict. Quiet has only the faults and warnings.
const (
	Normal Verbosity = iota
	Quiet
	Verbose
)

// WriteSummary prints the result for a terminal or a log: the cause first and the verdict last.
func WriteSummary(w io.Writer, r *Report, color bool, verbosity Verbosity) error {
	w, r = redact.Document(w, r)
	s := &summary{report: r, color: color, verbose: verbosity == Verbose, linked: map[string]bool{}}
	brief := verbosity == Normal && r.Verdict == finding.Pass
	switch {
	case verbosity == Quiet:
		s.causes()
	case r.ran():
		s.causes()
		if s.change(); !brief {
			s.units()
		}
	default:
		s.change()
		s.causes()
	}
	if brief {
		s.skipped()
	} else if verbosity != Quiet {
		s.scenarios()
	}
	s.findings(r.findings(finding.Warning), Yellow)
	if verbosity != Quiet && !brief {
		s.findings(r.Waived, Dim)
	}
	if verbosity != Quiet {
		s.limits()
		s.verdict()
	}
	_, err := io.WriteString(w, s.out.String())
	return err
}

type summary struct {
	report         *Report
	color, verbose bool
	// linked holds the rules whose page has been named.
	linked map[string]bool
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
		if !s.linked[f.Rule] {
			s.text("  see:", rule.URL(f.Rule))
		}
		s.linked[f.Rule] = true
	}
}

func (s *summary) change() {
	change := s.report.Change
	if change == nil {
		return
	}
	s.block(s.paint(Bold, change.From+" → "+change.To+":"), change.count())
	for _, d := range change.Versions() {
		s.line("  •", Line(d.Kind+" "+d.Name+": "+d.Describe()))
	}
	// The diff of a run would push its cause off the screen.
	room := math.MaxInt
	if s.report.ran() {
		room = summaryUnits
	}
	for _, unit := range change.Units() {
		if room -= len(unit.Lines); room < 0 {
			s.block(s.paint(Dim, "The rest of the diff is in report.html."))
			break
		}
		s.block(s.paint(Bold, unit.Unit))
		for _, line := range unit.Lines {
			s.line(" ", cmp.Or(map[string]Color{"+": Green, "-": Red, "!": Yellow}[line.Sign], Dim).Paint(s.color, line.String()))
		}
	}
}

func (s *summary) units() {
	r := s.report
	units := filter(r.notable(summaryUnits), func(u Unit) bool { return u.State() != Blocked })
	if !slices.ContainsFunc(units, func(u Unit) bool { return u.Ready || u.CreatedAt != nil || u.StartedAt != nil }) {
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

// skipped counts the scenarios that were skipped for each reason.
func (s *summary) skipped() {
	counts := map[string]int{}
	for _, scenario := range s.report.scenarios(Skipped) {
		counts[scenario.Reason]++
	}
	for i, reason := range slices.Sorted(maps.Keys(counts)) {
		if i == 0 {
			s.block(s.paint(Bold, "Skipped"))
		}
		s.line("  •", plural(counts[reason], "scenario")+":", s.paint(Dim, reason))
	}
}

func (s *summary) limits() {
	for _, list := range s.report.limits() {
		if !s.verbose && slices.Contains([]string{standInsTitle, inferredTitle, tuningTitle}, list.Title) {
			continue
		}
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
