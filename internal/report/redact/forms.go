package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// Hiding a shorter value would garble messages, and protect nothing.
	shortest = 4
	// A form with fewer letters turns up by chance, so it only counts as a whole word with its own punctuation.
	distinctive = 8
	// This many letters from the start give away a form that was cut short: one of a single word, and any other name.
	wordStart, nameStart = 12, 24
)

// form is one way of writing a secret. It is found by its letters and digits alone, in any case,
// so that quoting, wrapping, indenting and turning it into a name do not disguise it.
type form struct {
	// core runs from its first letter to its last; before and after are the signs around that.
	before, core, after string
	letters             string
	// enough is how many of its first letters must be there.
	enough int
}

// span is a part of a text, in bytes.
type span struct{ start, end int }

func (r *redactor) addForms(value string) {
	asJSON, _ := json.Marshal(value) // A string always has a JSON form.
	for _, quoted := range []string{strconv.Quote(value), strconv.QuoteToASCII(value), string(asJSON)} {
		r.addForm(quoted[1 : len(quoted)-1])
	}
	for _, text := range []string{value, url.QueryEscape(value), url.PathEscape(value), html.EscapeString(value), base64.StdEncoding.EncodeToString([]byte(value))} {
		r.addForm(text)
	}
	if len(value) < distinctive {
		return
	}
	r.addForm(hex.EncodeToString([]byte(value)))
	r.addForm(strings.Trim(fmt.Sprintf("%d", []byte(value)), "[]"))
	// Inside a longer text, base64 depends on where in a group of three bytes the value starts.
	for skipped := range 3 {
		rest := value[skipped:]
		r.addForm(base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
	}
}

func (r *redactor) addForm(text string) {
	text = strings.TrimSpace(text)
	if len(text) < shortest || r.seen[text] {
		return
	}
	r.seen[text] = true
	letters, at := lettersOf(text)
	if len(letters) < shortest {
		r.symbols = append(r.symbols, text)
		return
	}
	core := spanOf(text, at)
	f := form{before: text[:core.start], core: text[core.start:core.end], after: text[core.end:], letters: letters, enough: len(letters)}
	switch {
	case len(f.core) == len(letters):
		f.enough = min(f.enough, wordStart)
	case !strings.ContainsAny(f.core, " \n:%\\"):
		f.enough = min(f.enough, nameStart)
	}
	r.forms[letters[:shortest]] = append(r.forms[letters[:shortest]], f)
}

func isLetter(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// lettersOf returns a text's letters and digits in lower case, and for each of their bytes its place in the text.
func lettersOf(text string) (string, []int) {
	letters, at := make([]byte, 0, len(text)), make([]int, 0, len(text))
	for i, c := range text {
		if isLetter(c) {
			letters = utf8.AppendRune(letters, unicode.ToLower(c))
		}
		for len(at) < len(letters) {
			at = append(at, i)
		}
	}
	return string(letters), at
}

func spanOf(text string, at []int) span {
	last := at[len(at)-1]
	_, size := utf8.DecodeRuneInString(text[last:])
	return span{at[0], last + size}
}

// find returns the parts of a text to hide. They may overlap.
func (r *redactor) find(text string) []span {
	if len(r.seen) == 0 {
		return nil
	}
	var found []span
	letters, at := lettersOf(text)
	for i := 0; i+shortest <= len(letters); i++ {
		for _, f := range r.forms[letters[i:i+shortest]] {
			same := shortest
			for same < len(f.letters) && i+same < len(letters) && letters[i+same] == f.letters[same] {
				same++
			}
			if same < f.enough {
				continue
			}
			s := spanOf(text, at[i:i+same])
			if len(f.letters) < distinctive && !f.standsAlone(text, s) {
				continue
			}
			words, signed := wholeWords(text, s), f.withSigns(text, s)
			// With its signs, as in "Secret!", even an ordinary word is the value.
			if signed != s && strings.ContainsAny(f.before+f.after, "!#$%&*+?@^~") || !r.isPublic(text, words) {
				found = append(found, words, signed)
			}
		}
	}
	for _, symbol := range r.symbols {
		for from := 0; strings.Contains(text[from:], symbol); {
			start := from + strings.Index(text[from:], symbol)
			from = start + len(symbol)
			if s := (span{start, from}); isWord(text, s) && !r.isPublic(text, s) {
				found = append(found, s)
			}
		}
	}
	return found
}

var (
	lineBreak = regexp.MustCompile(`\r?\n\s*`)
	escape    = regexp.MustCompile(`(\\[nrt]|%[0-9A-Fa-f]{2})$`)
)

func (f form) standsAlone(text string, s span) bool {
	joined := func(text string) string { return lineBreak.ReplaceAllString(text, "") }
	return isWord(text, s) && strings.EqualFold(joined(text[s.start:s.end]), joined(f.core))
}

// withSigns adds the signs that the form starts and ends with, where the text has them.
func (f form) withSigns(text string, s span) span {
	if strings.HasSuffix(text[:s.start], f.before) {
		s.start -= len(f.before)
	}
	if strings.HasPrefix(text[s.end:], f.after) {
		s.end += len(f.after)
	}
	return s
}

func isWord(text string, s span) bool {
	words := wholeWords(text, s)
	return words.end == s.end && (words.start == s.start || escape.MatchString(text[max(0, s.start-3):s.start]))
}

// wholeWords widens a span to the ends of the words that it cuts.
func wholeWords(text string, s span) span {
	return span{len(strings.TrimRightFunc(text[:s.start], isLetter)), len(text) - len(strings.TrimLeftFunc(text[s.end:], isLetter))}
}
