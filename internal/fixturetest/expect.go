package fixturetest

import (
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report"
)

// WantCode ends the test if the exit code is another.
func (r *Run) WantCode(code int) *Run {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("exit code %d, want %d:\n%s", r.Code, code, r.Output())
	}
	return r
}

// WantOutput fails for each text that was not printed.
func (r *Run) WantOutput(texts ...string) *Run {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Output(), text) {
			r.t.Errorf("the output lacks %q:\n%s", text, r.Output())
		}
	}
	return r
}

// Culprit is an error that a report should have.
type Culprit struct {
	Rule, Object string
	// Says is part of its message, trail, fix or "file:line".
	Says []string
}

// WantErrors fails unless the report's errors are these and no others, each with a file, a line and a fix.
func (r *Run) WantErrors(culprits ...Culprit) *Run {
	r.t.Helper()
	ok := true
	rest := slices.DeleteFunc(slices.Clone(r.Report.Findings), func(f finding.Finding) bool { return f.Severity != finding.Error })
	for _, want := range culprits {
		i := slices.IndexFunc(rest, func(f finding.Finding) bool {
			text := strings.Join(append([]string{f.Message, f.Fix, f.Place()}, f.Trail...), "\n")
			return f.Rule == want.Rule && f.Object.String() == want.Object && f.File != "" && f.Line > 0 && f.Fix != "" &&
				!slices.ContainsFunc(want.Says, func(part string) bool { return !strings.Contains(text, part) })
		})
		if i < 0 {
			ok = false
			r.t.Errorf("no such error: %+v", want)
			continue
		}
		rest = slices.Delete(rest, i, i+1)
	}
	for _, f := range rest {
		ok = false
		r.t.Errorf("unexpected error: %s %s: %s", f.Rule, f.Object, f.Message)
	}
	if !ok {
		r.t.Log(r.Output())
	}
	return r
}

// Unit returns one of the report's units.
func (r *Run) Unit(id string) report.Unit {
	r.t.Helper()
	i := slices.IndexFunc(r.Report.Units, func(u report.Unit) bool { return u.ID == id })
	if i < 0 {
		r.t.Fatalf("the report has no unit %s:\n%s", id, r.Output())
	}
	return r.Report.Units[i]
}
