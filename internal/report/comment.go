package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

// commentRuns bounds the table of a comment.
const commentRuns = 50

// WriteComment writes one pull-request comment for several reports: the verdict, a line for each run, what failed, and the diff.
// It leaves room for a marker.
func WriteComment(w io.Writer, verdict finding.Verdict, reports []*Report) error {
	w, reports = redact.Document(w, reports)
	diffs := filter(reports, func(r *Report) bool { return r.Command == "diff" })
	runs := filter(reports, func(r *Report) bool { return r.Command != "diff" })
	failed := filter(runs, func(r *Report) bool { return r.Verdict != finding.Pass })
	runs = append(slices.Clone(failed), filter(runs, func(r *Report) bool { return r.Verdict == finding.Pass })...)

	var text strings.Builder
	text.WriteString("# " + verdictEmoji(verdict) + " bringup: " + verdictWord(verdict) + "\n\n")
	for _, r := range runs[:min(len(runs), commentRuns)] {
		line := joinSet("; ", joinSet(" ", r.subject(), r.KubernetesVersion)+": "+r.counts(), r.caveats())
		text.WriteString("- " + verdictEmoji(r.Verdict) + " " + markdownProse(clip(line, 200)) + "\n")
	}
	left := max(0, len(runs)-commentRuns)
	shown := slices.Concat(failed[:min(len(failed), 5)], diffs)
	for i, r := range shown {
		if r.Command != "diff" && len(diffs) > 0 {
			r = new(*r)
			r.Change = nil
		}
		room := MarkdownLimit - 1000 - text.Len()
		if section := markdownWithin(r, room/(len(shown)-i)); len(section) < room {
			text.WriteString("\n" + section)
		} else {
			left++
		}
	}
	if left > 0 || len(failed) > 5 {
		fmt.Fprint(&text, "\nThe rest is in the summaries of the jobs.\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}
