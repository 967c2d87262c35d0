// Package redact keeps secrets out of all that the process prints and stores.
//
// Whoever comes to hold a secret calls Add, and hides nothing itself. Text is redacted where it leaves:
// plain text by Writer, and anything with a syntax of its own by Document, before it is encoded.
package redact

import (
	"slices"
	"strings"
	"sync"
)

// Mask stands where a secret was.
const Mask = "***"

// redactor is safe for concurrent use.
type redactor struct {
	mu sync.Mutex
	// learnt holds the values that have been taken apart, and seen the forms that they gave.
	learnt, seen map[string]bool
	// forms is indexed by each form's first letters. Those with too few letters for that are in symbols.
	forms   map[string][]form
	symbols []string
	public  map[string]bool
	// unread are the lists of public names that nothing has needed yet.
	unread []func() []string
	// masked maps a redacted name to the names that became it.
	masked map[string][]string
}

// process is the one redactor: a secret is one for the whole process, whichever part met it.
var process = newRedactor()

func newRedactor() *redactor {
	return &redactor{
		learnt: map[string]bool{}, seen: map[string]bool{}, forms: map[string][]form{},
		public: map[string]bool{}, unread: []func() []string{ownWords}, masked: map[string][]string{},
	}
}

// Add learns secret values, and the values inside them.
func Add(values ...string) { process.add(values...) }

// Text hides every secret in a plain text.
func Text(text string) string { return process.text(text) }

func (r *redactor) text(text string) string {
	text = hideQuotations(hideCredentials(text))
	r.mu.Lock()
	spans := r.find(text)
	r.mu.Unlock()
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for i, s := range spans {
		if i == 0 || s.start > done {
			out.WriteString(text[done:s.start])
			out.WriteString(Mask)
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}
