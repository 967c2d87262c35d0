package report

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

// WriteJSON writes report.json. The lists that are always there are never null.
func WriteJSON(w io.Writer, r *Report) error {
	w, r = redact.Document(w, r)
	out := *r
	out.SchemaVersion = SchemaVersion
	out.Units = append([]Unit{}, r.Units...)
	for i, u := range out.Units {
		out.Units[i].DependsOn = append([]string{}, u.DependsOn...)
	}
	out.Findings = append([]finding.Finding{}, r.Findings...)
	out.Scenarios = append([]Scenario{}, r.Scenarios...)
	out.StandIns = append([]StandIn{}, r.StandIns...)

	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(out)
}

// Read reads what WriteJSON wrote, in this or a later release.
func Read(from io.Reader) (*Report, error) {
	var r Report
	if err := json.NewDecoder(from).Decode(&r); err != nil {
		return nil, fmt.Errorf("not a bringup report: %w", err)
	}
	if r.SchemaVersion != SchemaVersion {
		return nil, fmt.Errorf("not a bringup report of schemaVersion %d: it has %d", SchemaVersion, r.SchemaVersion)
	}
	return &r, nil
}
