package report

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
)

// visible shows control characters as escapes, so that they cannot move a cursor or reorder a line.
// Line breaks and tabs stay.
func visible(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case r == '\n' || r == '\t':
			out.WriteRune(r)
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\x%02x`, r)
		case unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// oneLine is visible text with each run of white space made one space.
func oneLine(text string) string {
	return strings.Join(strings.Fields(visible(text)), " ")
}

// Line makes any text safe to print as part of one line, on a terminal or in a CI log.
func Line(text string) string {
	return disarm(oneLine(text))
}

// Lines is Line for text whose line breaks and indentation matter.
func Lines(text string) []string {
	lines := strings.Split(strings.TrimRight(visible(text), "\n"), "\n")
	for i, line := range lines {
		lines[i] = disarm(line)
	}
	return lines
}

// disarm keeps a GitHub runner, which reads its commands from the log, from obeying a line.
func disarm(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\::`, 1)
	}
	return strings.ReplaceAll(line, "##[", `##\[`)
}

// clip shortens text to a number of characters.
func clip(text string, limit int) string {
	for i := range text {
		if limit--; limit < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// Duration formats a time as reports do: 4.2s, 38s, 2m10s.
func Duration(d time.Duration) string {
	whole := int(math.Round(d.Seconds()))
	switch {
	case whole < 10:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case whole < 60:
		return fmt.Sprintf("%ds", whole)
	}
	return fmt.Sprintf("%dm%02ds", whole/60, whole%60)
}

func duration(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second))
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some lists the first few names and counts the rest.
func Some(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

// joinSet joins the parts that are not empty.
func joinSet(separator string, parts ...string) string {
	var set []string
	for _, part := range parts {
		if part != "" {
			set = append(set, part)
		}
	}
	return strings.Join(set, separator)
}

// labelled is empty when the text is.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
