package redact

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// deepest bounds documents within documents.
const deepest = 3

var (
	variable   = regexp.MustCompile(`\$\{[^{}]*\}`)
	assignment = regexp.MustCompile(`^\s*(?:export )?[\w.-]+\s*(?:=|: )\s*(.+)$`)
)

// AddSecret learns the values of a Secret's manifest, even of one that is not valid.
func AddSecret(manifest map[string]any) {
	Add(leaves(manifest["stringData"])...)
	for _, value := range leaves(manifest["data"]) {
		decoded, err := base64.StdEncoding.DecodeString(value)
		// A value that its author forgot to encode may be base64 by chance.
		if err != nil || !utf8.Valid(decoded) {
			Add(value)
		}
		if err == nil {
			Add(string(decoded))
		}
	}
}

func (r *redactor) add(values ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, value := range values {
		r.learn(value, 0)
	}
}

// learn takes a value, and each part of it that a program may repeat alone.
func (r *redactor) learn(value string, depth int) {
	// A variable's name is no secret, and a finding has to show it.
	literal := strings.TrimSpace(variable.ReplaceAllString(value, " "))
	if len(literal) < shortest || r.learnt[value] {
		return
	}
	r.learnt[value] = true
	r.addForms(value)
	if depth == deepest || !utf8.ValidString(value) {
		return
	}
	for _, part := range parts(value) {
		r.learn(part, depth+1)
	}
	for word := range strings.FieldsFuncSeq(literal, func(c rune) bool { return !isLetter(c) }) {
		if looksRandom(word) {
			r.addForm(word)
		}
	}
}

// parts takes apart a YAML or JSON document, a text of several lines, a URL, and a registry's "user:password" in base64.
func parts(value string) []string {
	var document map[string]any
	if strings.Contains(value, ":") && yaml.Unmarshal([]byte(value), &document) == nil && len(document) > 0 {
		return leaves(document)
	}
	found := Passwords(value)
	if lines := strings.Split(strings.TrimSpace(value), "\n"); len(lines) > 1 {
		found = append(found, lines...)
	} else if match := assignment.FindStringSubmatch(lines[0]); match != nil {
		found = append(found, strings.Trim(match[1], `"'`))
	}
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && utf8.Valid(decoded) {
		if _, password, ok := strings.Cut(string(decoded), ":"); ok {
			found = append(found, password)
		}
	}
	return found
}

func leaves(value any) []string {
	var found []string
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, item := range value {
			// YAML reads {text} as a key with no value.
			if item == nil {
				found = append(found, key)
			}
			found = append(found, leaves(item)...)
		}
	case []any:
		for _, item := range value {
			found = append(found, leaves(item)...)
		}
	case float64:
		found = append(found, strconv.FormatFloat(value, 'f', -1, 64), fmt.Sprint(value))
	default:
		found = append(found, fmt.Sprint(value))
	}
	return found
}

// looksRandom tells a key or a token from a word.
func looksRandom(word string) bool {
	mixed := strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter)
	return len(word) >= 24 || mixed && len(word) >= 12
}
