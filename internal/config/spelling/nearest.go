// Package spelling finds what a mistyped word was meant to be.
package spelling

import (
	"fmt"
	"strings"
)

// Nearest returns the choice that takes the fewest edits to reach from word, or "" without choices.
func Nearest(word string, choices []string) string {
	nearest, least := "", 0
	for _, choice := range choices {
		if d := distance(word, choice); nearest == "" || d < least || d == least && choice < nearest {
			nearest, least = choice, d
		}
	}
	return nearest
}

// Near is Nearest, but gives "" when even that choice is too far away to be a slip.
func Near(word string, choices []string) string {
	if nearest := Nearest(word, choices); distance(word, nearest) <= max(1, len(word)/3) {
		return nearest
	}
	return ""
}

// Hint gives ` Did you mean "x"?`, to follow a sentence, or "" when no choice is near.
func Hint(word string, choices []string) string {
	if near := Near(word, choices); near != "" {
		return fmt.Sprintf(" Did you mean %q?", near)
	}
	return ""
}

// distance is the Levenshtein distance, ignoring case.
func distance(a, b string) int {
	from, to := []rune(strings.ToLower(a)), []rune(strings.ToLower(b))
	row := make([]int, len(to)+1)
	for j := range row {
		row[j] = j
	}
	for i := range from {
		diagonal := row[0]
		row[0] = i + 1
		for j := range to {
			replace := diagonal
			if from[i] != to[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(to)]
}

// Within reports whether so many edits turn one text into the other.
func Within(edits int, a, b string) bool {
	return max(len(a)-len(b), len(b)-len(a)) <= edits && distance(a, b) <= edits
}
