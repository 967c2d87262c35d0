package redact

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding/rule"
)

// words holds the vocabulary of bringup's messages, and names that every cluster has.
//
//go:embed words.txt
var words string

func ownWords() []string { return append(strings.Fields(words), rule.IDs()...) }

// Public learns names that are written in the open. A Secret often holds one, as a user's or a database's name:
// hiding it would garble the output, and so give the value away. The list is only made once it is needed.
func Public(names func() []string) { process.addPublic(names) }

// mostUnread bounds what a long-lived process keeps alive for lists that it has not needed.
const mostUnread = 8

func (r *redactor) addPublic(names func() []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unread = append(r.unread, names)
	if len(r.unread) > mostUnread {
		r.readPublic()
	}
}

func (r *redactor) readPublic() {
	for _, names := range r.unread {
		for _, name := range names() {
			for part := range strings.SplitSeq(strings.ToLower(name), "/") {
				r.public[part] = true
			}
		}
	}
	r.unread = nil
}

// isPublic reports whether a span is a public name or a path of them, or lies within one.
func (r *redactor) isPublic(text string, s span) bool {
	const mostWords = 8
	r.readPublic()
	starts, ends := []int{s.start}, []int{s.end}
	for range mostWords {
		if before := starts[len(starts)-1] - 1; before >= 0 && joinsWords(text[before]) {
			starts = append(starts, wholeWords(text, span{before, before}).start)
		}
		if after := ends[len(ends)-1] + 1; after <= len(text) && joinsWords(text[after-1]) {
			ends = append(ends, wholeWords(text, span{after, after}).end)
		}
	}
	for _, start := range starts {
		for _, end := range ends {
			path := strings.Split(strings.ToLower(text[start:end]), "/")
			if !slices.ContainsFunc(path, func(name string) bool { return !r.public[name] }) {
				return true
			}
		}
	}
	return false
}

func joinsWords(sign byte) bool { return sign == '.' || sign == '-' || sign == '_' }
