package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"path"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

// WriteCodeQuality writes the findings as GitLab's Code Quality report. Prefix is as for WriteSARIF.
func WriteCodeQuality(w io.Writer, r *Report, prefix string) error {
	w, r = redact.Document(w, r)
	issues := []map[string]any{}
	seen := map[string]int{}
	for _, f := range r.Findings {
		// GitLab tells new findings from old by the fingerprint, so it leaves out the line.
		identity := fmt.Sprintf("%q", []string{f.Rule, f.File, f.Object.String(), f.Message})
		seen[identity]++
		issues = append(issues, map[string]any{
			"check_name":  f.Rule,
			"description": oneLine(joinSet(": ", f.Object.String(), joinSet(". ", f.Message, f.Fix))),
			"fingerprint": fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, identity, seen[identity]))),
			"severity":    map[finding.Severity]string{finding.Error: "critical", finding.Warning: "minor"}[f.Severity],
			"location":    map[string]any{"path": path.Join(prefix, cmp.Or(f.File, ".")), "lines": map[string]int{"begin": max(f.Line, 1)}},
		})
	}
	return json.NewEncoder(w).Encode(issues)
}
