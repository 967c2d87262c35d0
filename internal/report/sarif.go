package report

import (
	"cmp"
	"encoding/json"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

type sarifObject = map[string]any

// WriteSARIF writes the findings as SARIF 2.1.0. Code scanning reads paths from the root of the
// Git repository, so prefix is the way from there to the folder that was checked.
func WriteSARIF(w io.Writer, r *Report, version, prefix string) error {
	w, r = redact.Document(w, r)
	var ruleIDs []string
	rules := []any{}
	results := []any{}
	notes := []any{}
	for _, f := range slices.Concat(r.Findings, r.Waived) {
		if !slices.Contains(ruleIDs, f.Rule) {
			ruleIDs = append(ruleIDs, f.Rule)
			rules = append(rules, sarifObject{"id": f.Rule, "shortDescription": sarifText(rule.Describe(f.Rule)), "helpUri": cmp.Or(rule.URL(f.Rule), rule.Page)})
		}
		result := sarifObject{
			"ruleId": f.Rule, "ruleIndex": slices.Index(ruleIDs, f.Rule), "level": f.Severity,
			"message": sarifText(joinSet("\n", joinSet(": ", f.Object.String(), f.Message), f.Fix)),
			// GitHub refuses a whole file in which one result has no location.
			"locations": []any{sarifObject{"physicalLocation": sarifObject{
				"artifactLocation": sarifObject{"uri": (&url.URL{Path: path.Join(prefix, cmp.Or(f.File, "."))}).String()},
				"region":           sarifObject{"startLine": max(f.Line, 1)},
			}}},
		}
		if f.Waiver != "" {
			result["suppressions"] = []any{sarifObject{"kind": "external", "justification": f.Waiver}}
		}
		results = append(results, result)
	}
	for _, n := range r.NotChecked {
		notes = append(notes, sarifObject{"level": "note", "message": sarifText("Not checked: " + n.What + ": " + n.Why)})
	}
	for _, item := range r.refusals() {
		notes = append(notes, sarifObject{"level": "note", "message": sarifText("Refused by the seal: " + item.What + " " + item.Why)})
	}
	if r.Error != "" {
		notes = append(notes, sarifObject{"level": "error", "message": sarifText(r.Error)})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(sarifObject{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []any{sarifObject{
			"tool":        sarifObject{"driver": sarifObject{"name": "bringup", "version": version, "rules": rules}},
			"invocations": []any{sarifObject{"executionSuccessful": r.Verdict != finding.NoVerdict, "toolExecutionNotifications": notes}},
			"results":     results,
		}},
	})
}

// sarifLinks escapes the brackets that would make a repository's text a link.
var sarifLinks = strings.NewReplacer("[", `\[`, "]", `\]`)

func sarifText(text string) sarifObject {
	return sarifObject{"text": sarifLinks.Replace(visible(text))}
}
