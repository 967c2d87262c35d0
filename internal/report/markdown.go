package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding/rule"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

const (
	// MarkdownLimit is the longest comment that GitHub takes. The report stays under it in bytes, and so in characters.
	MarkdownLimit = 65536
	// Mermaid refuses a graph with more than 500 edges or 50,000 characters.
	mermaidEdges, mermaidLength = 400, 40000
)

// detail is how much a Markdown report shows: of each list, of each text, and of the units.
type detail struct{ items, text, units int }

// The last of these fits whatever the report holds.
var details = []detail{{100, 4000, 60}, {30, 2000, 40}, {10, 1000, 20}, {3, 500, 10}, {1, 100, 0}}

// WriteMarkdown writes the report as a pull-request comment or job summary.
func WriteMarkdown(w io.Writer, r *Report) error {
	w, r = redact.Document(w, r)
	_, err := io.WriteString(w, markdownWithin(r, MarkdownLimit))
	return err
}

// markdownWithin gives the most detail that fits, or else the least.
func markdownWithin(r *Report, limit int) (text string) {
	for _, d := range details {
		if text = (&markdown{report: r, detail: d}).render(); len(text) < limit {
			break
		}
	}
	return text
}

// rule links the name of one to its page.
func (m *markdown) rule(id string) string {
	if address := rule.URL(id); address != "" {
		return "[" + id + "](" + address + ")"
	}
	return m.prose(id)
}

type markdown struct {
	report *Report
	detail
	blocks []string
	// escaped counts the bytes of users' text so far.
	escaped int
}

func (m *markdown) add(blocks ...string)     { m.blocks = append(m.blocks, blocks...) }
func (m *markdown) prose(text string) string { return m.escape(text, markdownProse) }
func (m *markdown) code(text string) string  { return m.escape(text, markdownCode) }

// escape does no more work on a report that is too long already.
func (m *markdown) escape(text string, as func(string) string) string {
	if m.escaped >= MarkdownLimit {
		return ""
	}
	text = as(clip(text, m.text))
	m.escaped += len(text)
	return text
}

func (m *markdown) render() string {
	r := m.report
	m.add("## " + verdictEmoji(r.Verdict) + " " + verdictWord(r.Verdict) + ": " + m.prose("bringup "+r.subject()))
	if r.Change != nil {
		m.add(m.code(r.Change.From) + " → " + m.code(r.Change.To) + ": " + r.Change.count())
		m.table([]string{"Kind", "Name", "Change"}, rows(m, r.Change.Versions(), func(d Difference) []string {
			return []string{m.prose(d.Kind), m.code(d.Name), m.prose(d.Describe())}
		}))
		m.more(len(r.Change.Versions()), m.items)
	}
	m.add(r.counts()+".", labelled("**Limits:** ", m.prose(r.caveats())))
	m.causes()
	m.diff()
	m.graph()
	m.units()
	m.scenarios()
	m.fold("Warnings", len(r.findings(finding.Warning)), func() { m.findings(r.findings(finding.Warning)) })
	m.fold("Waived", len(r.Waived), func() { m.findings(r.Waived) })
	for _, list := range r.limits() {
		m.fold(list.Title, len(list.Items), func() {
			m.table([]string{"What", "Why"}, rows(m, list.Items, func(s StandIn) []string { return []string{m.prose(s.What), m.prose(s.Why)} }))
			m.more(len(list.Items), m.items)
		})
	}
	m.add(joinSet(" · ", labelled("Revision ", m.code(r.Revision)), labelled("Kubernetes ", m.prose(r.KubernetesVersion))))
	return joinSet("\n\n", m.blocks...) + "\n"
}

func (m *markdown) causes() {
	r := m.report
	errs := r.findings(finding.Error)
	failed := r.failures()
	if len(errs)+len(failed) > 0 {
		m.add("### Cause")
	}
	m.findings(errs)
	for _, s := range failed[:min(len(failed), m.items)] {
		m.add(joinSet(" at ", "**Scenario failed:** "+m.prose(s.Name), m.code(s.Place())), m.escape(s.Reason, markdownBlock))
	}
	m.more(len(failed), m.items)
	if r.Error != "" {
		m.add("### The run could not finish", m.escape(r.Error, markdownBlock))
	}
	m.add(labelled("Blocked by the above: ", m.prose(Some(ids(r.units(Blocked)), blockedNames))))
}

func (m *markdown) findings(findings []finding.Finding) {
	for _, f := range findings[:min(len(findings), m.items)] {
		m.add(joinSet(" at ", "**"+label(f)+":** "+joinSet(" ", m.code(f.Object.String()), "("+m.rule(f.Rule)+")"), m.code(f.Place())))
		m.add(m.escape(f.Message, markdownBlock), labelled("**Via:** ", m.prose(strings.Join(f.Trail, " → "))))
		if strings.Contains(strings.TrimSpace(f.Fix), "\n") {
			m.add("**Fix:**", m.escape(f.Fix, markdownBlock))
		} else {
			m.add(labelled("**Fix:** ", m.prose(f.Fix)))
		}
		m.add(labelled("**Waiver:** ", m.prose(f.Waiver)))
	}
	m.more(len(findings), m.items)
}

func (m *markdown) diff() {
	if m.report.Change == nil {
		return
	}
	units := m.report.Change.Units()
	for _, unit := range units[:min(len(units), m.items)] {
		var lines []string
		for _, line := range unit.Lines {
			lines = append(lines, line.String())
		}
		m.add("**"+m.code(unit.Unit)+"**", m.escape(strings.Join(lines, "\n"), func(text string) string {
			return strings.Replace(markdownBlock(text), "`text\n", "`diff\n", 1)
		}))
	}
	m.more(len(units), m.items)
}

func (m *markdown) graph() {
	if m.report.Command == "diff" {
		return
	}
	units := m.report.notable(m.detail.units)
	if graph := Mermaid(units); len(units) > 0 && len(edges(units)) <= mermaidEdges && len(graph) <= mermaidLength {
		m.add("```mermaid\n" + graph + "```")
		m.more(len(m.report.Units), len(units))
	}
}

func (m *markdown) units() {
	r := m.report
	if !r.ran() {
		return
	}
	m.fold("Units", len(r.Units), func() {
		origin := r.origin()
		critical := criticalPath(r.Units)
		units := r.notable(m.detail.units)
		m.table([]string{"", "Unit", "Started", "Took", "Notes"}, rows(m, units, func(u Unit) []string {
			mark, _ := u.State().Mark()
			started, took := u.times(origin)
			return []string{mark, m.code(u.ID), started, took, m.prose(u.notes(critical[u.ID]))}
		}))
		m.more(len(r.Units), min(len(units), m.items))
	})
}

func (m *markdown) scenarios() {
	r := m.report
	m.fold("Scenarios", len(r.Scenarios), func() {
		worstFirst := slices.Concat(r.scenarios(Failed), r.scenarios(Skipped), r.scenarios(Passed))
		m.table([]string{"Outcome", "Scenario", "Reason"}, rows(m, worstFirst, func(s Scenario) []string {
			return []string{string(s.Status), m.prose(s.Name), m.prose(s.Reason)}
		}))
		m.more(len(worstFirst), m.items)
	})
}

func (m *markdown) fold(title string, count int, body func()) {
	if count > 0 {
		m.add(fmt.Sprintf("<details><summary>%s (%d)</summary>", title, count))
		body()
		m.add("</details>")
	}
}

func rows[T any](m *markdown, items []T, cells func(T) []string) [][]string {
	var all [][]string
	for _, item := range items[:min(len(items), m.items)] {
		all = append(all, cells(item))
	}
	return all
}

func (m *markdown) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	var lines []string
	for _, cells := range append([][]string{header, slices.Repeat([]string{"---"}, len(header))}, rows...) {
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
	}
	m.add(strings.Join(lines, "\n"))
}

func (m *markdown) more(total, shown int) {
	if total > shown {
		m.add(fmt.Sprintf("%d more are in report.html and report.json.", total-shown))
	}
}

func verdictEmoji(v finding.Verdict) string {
	switch v {
	case finding.Pass:
		return "✅"
	case finding.Fail:
		return "❌"
	}
	return "⚠️"
}

func (u Unit) notes(critical bool) string {
	var state, path string
	if !u.Ready {
		state = joinSet(": ", string(u.State()), u.Message)
	}
	if critical {
		path = "critical path"
	}
	return joinSet("; ", path, u.attempts(), state)
}
