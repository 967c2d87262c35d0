// Package finding holds what is wrong with a repository, what its settings accept, and the verdict that follows.
// It is pure: it reads no file and no cluster.
package finding

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bringup-dev/bringup/internal/object"
)

// Severity says whether a finding fails the run.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is a fault or a warning. Message and Fix may have several lines.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Object is the subject. It is zero in a finding about a file.
	Object object.ID `json:"object"`
	// File is relative to the repository, with forward slashes.
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	Fix     string `json:"fix"`

	// Trail leads from the outermost unit down to the object at fault.
	Trail []string `json:"trail,omitempty"`
	// Lowered marks an error that the settings turned into a warning.
	Lowered bool `json:"lowered,omitempty"`
	// Waiver is the reason that the settings give for waiving it.
	Waiver string `json:"waiver,omitempty"`
	// Blocking marks an error of a revision that did not come up. If it is accepted, what it held up was not checked.
	Blocking bool `json:"-"`
}

// Place gives "file:line".
func (f Finding) Place() string {
	if f.File == "" || f.Line <= 0 {
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// HasErrors reports whether any of the findings fails a run.
func HasErrors(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error })
}

// Distinct sorts findings by place, and drops those that repeat another.
func Distinct(findings []Finding) []Finding {
	compare := func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Severity, b.Severity))
	}
	slices.SortFunc(findings, compare)
	return slices.CompactFunc(findings, func(a, b Finding) bool { return compare(a, b) == 0 })
}
