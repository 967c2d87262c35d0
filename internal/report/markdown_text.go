package report

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// plainWord can start no markup, link, mention or emoji.
	plainWord = regexp.MustCompile(`^(?:[\w,;'"()?!%/.+=-]|[^\x00-\x7f])+:?$`)
	// markupWord is the rest of what GitHub acts on.
	markupWord = regexp.MustCompile(`(?i)_|www\.|gh-\d`)
	listMarker = regexp.MustCompile(`^([-+=]+|\d+[.)])$`)
)

// markdownProse keeps text on one line and literal. Odd words become code, because GitHub makes
// mentions and links even out of escaped text.
func markdownProse(text string) string {
	var out, odd []string
	flush := func() {
		if len(odd) > 0 {
			out = append(out, markdownCode(strings.Join(odd, " ")))
			odd = nil
		}
	}
	for i, word := range strings.Fields(visible(text)) {
		if !plainWord.MatchString(word) || markupWord.MatchString(word) || i == 0 && listMarker.MatchString(word) {
			odd = append(odd, word)
			continue
		}
		flush()
		out = append(out, word)
	}
	flush()
	return strings.Join(out, " ")
}

// markdownCode is inline code that is also safe in a table's cell.
func markdownCode(text string) string {
	text = oneLine(text)
	if text == "" {
		return ""
	}
	if !strings.ContainsAny(text, "`|\\") {
		return "`" + text + "`"
	}
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune("`|\\<>&*_~[]$:.@", r) {
			fmt.Fprintf(&out, "&#%d;", r)
		} else {
			out.WriteRune(r)
		}
	}
	return "<code>" + out.String() + "</code>"
}

// markdownBlock fences text with more backticks than it holds in a row.
func markdownBlock(text string) string {
	text = strings.TrimRight(visible(text), "\n")
	fence := "```"
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + "text\n" + text + "\n" + fence
}
