// Package shape compares an object with the schema of its kind: a Go type for the kinds of Kubernetes and Flux,
// and a CRD for any other. Its messages quote no value that could be a secret.
package shape

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config/spelling"
)

// Breach says how a field breaks the schema.
type Breach int

// The breaches.
const (
	Unknown Breach = iota
	Missing
	Mistyped
	Invalid
	// Inconsistent is a condition over several fields: a CEL rule, a oneOf, or a list's unique keys.
	Inconsistent
)

// Violation is one field that breaks the schema.
type Violation struct {
	Breach Breach
	// Path leads to the field. A list index is a number.
	Path         []string
	Message, Fix string
}

// Unsure reports whether a text stands for a value that is not known, and so breaks nothing.
type Unsure func(text string) bool

// walk is the state of one comparison.
type walk struct {
	unsure Unsure
	path   []string
	found  []Violation
}

func (w *walk) within(step string, visit func()) {
	w.path = append(w.path, step)
	visit()
	w.path = w.path[:len(w.path)-1]
}

// skips is true of a null, which counts as an absent field, and of a value that is not known.
func (w *walk) skips(value any) bool {
	text, isText := value.(string)
	return value == nil || isText && w.unsure(text)
}

func (w *walk) fail(breach Breach, problem, fix string) {
	w.found = append(w.found, Violation{breach, slices.Clone(w.path), w.field() + " " + problem, fix})
}

func (w *walk) field() string { return cmp.Or(strings.Join(w.path, "."), "the object") }

func (w *walk) unknown(choices []string) {
	if key := w.path[len(w.path)-1]; !w.unsure(key) {
		w.fail(Unknown, "is not a field of this kind", "Correct its name or indentation, or remove it."+spelling.Hint(key, choices))
	}
}

func (w *walk) require(fields map[string]any, key string) {
	if fields[key] == nil {
		w.within(key, func() { w.fail(Missing, "is required", "Add it.") })
	}
}

// is compares the JSON type of a value with the wanted one.
func (w *walk) is(value any, want string) bool {
	got := jsonType(value)
	if got == want || got == "integer" && want == "number" {
		return true
	}
	fix := "Write it as " + typeNames[want] + "."
	switch {
	case want == "string" && got != "array" && got != "object":
		fix = "Put it in quotes."
	case want == "array":
		fix = "Start each item with a dash."
	}
	w.fail(Mistyped, fmt.Sprintf("must be %s, not %s", typeNames[want], typeNames[got]), fix)
	return false
}

func (w *walk) oneOf(value string, choices []string) {
	if len(choices) > 0 && !slices.Contains(choices, value) {
		w.fail(Invalid, "must be one of: "+strings.Join(choices, ", "), "Choose one of them."+spelling.Hint(value, choices))
	}
}

var typeNames = map[string]string{"string": "a string", "integer": "a whole number", "number": "a number",
	"boolean": "true or false", "array": "a list", "object": "a mapping"}

func jsonType(value any) string {
	switch typed := value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	case float64:
		if typed == float64(int64(typed)) {
			return "integer"
		}
		return "number"
	case []any:
		return "array"
	}
	return "object"
}

func (w *walk) sorted() []Violation {
	slices.SortStableFunc(w.found, func(a, b Violation) int { return slices.Compare(a.Path, b.Path) })
	return w.found
}
