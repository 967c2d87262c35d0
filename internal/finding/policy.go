package finding

import (
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Policy says which findings count. Its zero value leaves them as they are.
type Policy struct {
	// Severities replaces the severity of a rule's findings.
	Severities map[string]Severity
	Waivers    []Waiver
	// WarnOnly makes every finding a warning, whatever Severities says. It is for a run that can blame nothing.
	WarnOnly bool
}

// Waiver accepts the findings of a rule. Object and File are globs that narrow it, where they are set.
type Waiver struct {
	Rule, Object, File, Reason string
}

// Apply sets the severities, and splits off the findings that are waived.
func (p Policy) Apply(findings []Finding) (kept, waived []Finding) {
	for _, f := range findings {
		switch severity := p.Severities[f.Rule]; {
		case p.WarnOnly:
			f.Severity = Warning
		case severity != "" && severity != f.Severity:
			f.Severity = severity
			f.Lowered = severity == Warning
		}
		if i := slices.IndexFunc(p.Waivers, f.waivedBy); i >= 0 {
			f.Waiver = p.Waivers[i].Reason
			waived = append(waived, f)
		} else {
			kept = append(kept, f)
		}
	}
	return kept, waived
}

// Rejects reports whether any of the findings is still an error under the policy.
func (p Policy) Rejects(findings []Finding) bool {
	kept, _ := p.Apply(findings)
	return HasErrors(kept)
}

func (f Finding) waivedBy(w Waiver) bool {
	file := path.Clean(w.File)
	return w.Rule == f.Rule &&
		(w.Object == "" || doublestar.MatchUnvalidated(w.Object, f.Object.String())) &&
		(w.File == "" || doublestar.MatchUnvalidated(file, f.File) || doublestar.MatchUnvalidated(file+"/**", f.File))
}
