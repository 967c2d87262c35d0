package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Time   string        `xml:"time,attr"`
	Suites []*junitSuite `xml:"testsuite"`

	// class keeps the cases of two environments apart where their files are merged.
	class string
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases  []junitCase `xml:"testcase"`
	Output string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Time    string        `xml:"time,attr"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a test case for each finding, unit and scenario. A fault of the repository is a failure,
// and a run that could not finish is an error.
func WriteJUnit(w io.Writer, r *Report) error {
	w, r = redact.Document(w, r)
	file := &junitFile{Name: oneLine("bringup " + r.subject()), Time: junitTime(r.Seconds), class: joinSet(".", "bringup", r.Env)}
	finished := junitCase{Name: "the run finishes"}
	if r.Error != "" {
		finished.Error = outcome(r.Error)
	}
	file.add("run", finished, 0).Output = visible(r.limitsText())
	for _, f := range slices.Concat(r.Findings, r.Waived) {
		c := junitCase{Name: joinSet(" ", f.Object.String(), "["+f.Rule+"]"), File: f.File, Line: f.Line}
		if f.Severity == finding.Error && f.Waiver == "" {
			c.Failure = outcome(findingText(f))
		} else {
			c.Skipped = outcome(label(f) + ": " + findingText(f))
		}
		file.add("findings", c, 0)
	}
	if r.ran() {
		file.addUnits(r)
	}
	for _, s := range r.Scenarios {
		c := junitCase{Name: s.Name, File: s.File, Line: s.Line}
		if s.Status == Failed {
			c.Failure = outcome(s.Reason)
		} else if s.Status != Passed {
			c.Skipped = outcome(s.Reason)
		}
		file.add(joinSet(": ", "scenarios", s.Feature), c, s.Seconds)
	}
	text, err := xml.MarshalIndent(file, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

func (f *junitFile) addUnits(r *Report) {
	for _, u := range InOrder(r.Units) {
		c := junitCase{Name: u.ID + " is Ready", File: u.File, Line: u.Line}
		seconds := 0.0
		switch state := u.State(); {
		case state == Ready && u.StartedAt != nil && u.ReadyAt != nil:
			seconds = u.ReadyAt.Sub(*u.StartedAt).Seconds()
		case state == NotReady && r.Verdict == finding.Fail:
			c.Failure = outcome(cmp.Or(u.Message, string(state)))
		case state != Ready:
			c.Skipped = outcome(joinSet(": ", joinSet(" by ", string(state), strings.Join(u.BlockedBy, ", ")), u.Message))
		}
		f.add("units", c, seconds)
	}
}

func (f *junitFile) add(suiteName string, c junitCase, seconds float64) *junitSuite {
	suiteName = oneLine(suiteName)
	i := slices.IndexFunc(f.Suites, func(s *junitSuite) bool { return s.Name == suiteName })
	if i < 0 {
		i = len(f.Suites)
		f.Suites = append(f.Suites, &junitSuite{Name: suiteName})
	}
	suite := f.Suites[i]
	c.Name = oneLine(c.Name)
	c.File = oneLine(c.File)
	c.Class = oneLine(f.class + "." + suiteName)
	c.Time = junitTime(seconds)
	suite.Cases = append(suite.Cases, c)
	suite.count(c)
	f.count(c)
	return suite
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

func outcome(text string) *junitOutcome {
	text = visible(text)
	first, _, _ := strings.Cut(text, "\n")
	return &junitOutcome{Message: clip(first, 300), Text: text}
}

func junitTime(seconds float64) string { return strconv.FormatFloat(seconds, 'f', 3, 64) }

func (r *Report) limitsText() string {
	var out strings.Builder
	for _, list := range r.limits() {
		out.WriteString(list.Title + "\n")
		for _, item := range list.Items {
			out.WriteString("- " + joinSet(": ", item.What, item.Why) + "\n")
		}
	}
	return out.String()
}
