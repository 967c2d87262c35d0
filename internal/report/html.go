package report

import (
	"embed"
	"html/template"
	"io"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding/rule"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

// graphUnits is as many boxes as a reader can follow. The timeline lists every unit.
const graphUnits = 120

//go:embed page
var pageFiles embed.FS

// page is what the templates show.
type page struct {
	*Report
	Word, Subject, Counts, Caveats, Blocked string
	Errors, Warnings                        []finding.Finding
	Failed                                  []Scenario
	Retried                                 []Unit
	Limits                                  []limitList
	Graph                                   drawing
	Chart                                   *chart
}

// WriteHTML writes the report as one page, which has no script and loads nothing.
func WriteHTML(w io.Writer, r *Report) error {
	w, r = redact.Document(w, r)
	templates, err := template.New("report.html").Funcs(template.FuncMap{
		"text":     visible,
		"join":     strings.Join,
		"seconds":  func(seconds float64) string { return Duration(duration(seconds)) },
		"label":    label,
		"ruleURL":  rule.URL,
		"attempts": Unit.attempts,
		"describe": Difference.Describe,
		"changes":  (*Change).count,
	}).ParseFS(pageFiles, "page/*")
	if err != nil {
		return err
	}
	critical := criticalPath(r.Units)
	drawn := r.notable(graphUnits)
	p := page{
		Report: r, Word: verdictWord(r.Verdict), Subject: r.subject(), Counts: r.counts(), Caveats: r.caveats(),
		Errors: r.findings(finding.Error), Warnings: r.findings(finding.Warning), Failed: r.failures(),
		Blocked: strings.Join(ids(r.units(Blocked)), ", "), Limits: r.limits(),
		Retried: filter(InOrder(r.Units), func(u Unit) bool { return u.FailedAttempts > 0 }),
		Graph:   draw(drawn, critical),
	}
	p.Graph.Hidden = len(r.Units) - len(drawn)
	if first, _ := r.extent(); !first.IsZero() {
		p.Chart = new(newChart(r, critical))
	}
	return templates.Execute(w, p)
}

func (s State) class() string { return strings.ToLower(strings.ReplaceAll(string(s), " ", "-")) }
