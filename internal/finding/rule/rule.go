// Package rule is the catalogue of the rules that a finding can name. Each rule is defined beside the code that
// finds it. The catalogue feeds the validation of bringup.yaml, its schema, SARIF and the page of rules.
package rule

import (
	"cmp"
	"maps"
	"slices"
)

var docs = map[string]string{}

// Define adds a rule to the catalogue, and returns its id. It is for the declaration of a package's variable.
func Define(id, doc string) string {
	if docs[id] != "" {
		panic("the rule " + id + " is defined twice")
	}
	docs[id] = doc
	return id
}

// IDs lists the rules, sorted.
func IDs() []string { return slices.Sorted(maps.Keys(docs)) }

// Describe returns what a rule finds, or its id if the catalogue lacks it.
func Describe(id string) string { return cmp.Or(docs[id], id) }
