package scenario

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// definition is a step that features may use.
type definition struct {
	// syntax is the step as the reference shows it. A word in capitals is an argument, "is/are" is a choice,
	// and a final colon asks for a manifest.
	syntax string
	doc    string
	// example is a whole step of this kind; a test loads each one.
	example string
	// tags are given to every scenario that has the step.
	tags []string
	// offline steps read only the record of the run. All others take "within DURATION".
	offline bool
	// untimed steps use the cluster, but not under a time limit of their own.
	untimed bool
	gives   fact
	uses    []fact
	// check finds bad arguments before there is a cluster. It may be nil.
	check func(arguments) error
	run   func(t *trial, ctx context.Context, args arguments) error

	pattern *regexp.Regexp
}

// fact is something that one step leaves for later ones.
type fact string

// topic is a section of the reference.
type topic struct {
	title, intro string
	steps        []*definition
}

// topics lists every step. To add steps, write a file like steps_units.go and name its topic here.
var topics = sync.OnceValue(func() []topic {
	all := []topic{unitSteps(), objectSteps(), applicationSteps(), certificateSteps(), secretSteps(), gatewaySteps(), upgradeSteps(), commitSteps(), nodeSteps()}
	for _, t := range all {
		for _, d := range t.steps {
			d.pattern = d.compile()
		}
	}
	return all
})

func definitions() []*definition {
	var all []*definition
	for _, t := range topics() {
		all = append(all, t.steps...)
	}
	return all
}

func (d *definition) takesManifest() bool { return strings.HasSuffix(d.syntax, ":") }

func (d *definition) timed() bool { return !d.offline && !d.untimed }

func (d *definition) compile() *regexp.Regexp {
	var words []string
	for word := range strings.FieldsSeq(strings.TrimSuffix(d.syntax, ":")) {
		words = append(words, wordPattern(word))
	}
	pattern := "^" + strings.Join(words, " +")
	if d.timed() {
		pattern += `(?: +within +(?P<DURATION>[^"]+?))?`
	}
	if d.takesManifest() {
		pattern += ":?"
	}
	return regexp.MustCompile(pattern + "$")
}

func wordPattern(word string) string {
	name := strings.Trim(word, `"`)
	switch {
	case word == "UNITS" || word == "OTHERS":
		return `(?P<` + name + `>the (?:unit|component|controllers of|configs of) "[^"]+")`
	case word == `"EXPRESSION"` || word == `"TEXT"`:
		return `"(?P<` + name + `>.+)"`
	case word != name:
		return `"(?P<` + name + `>[^"]+)"`
	case word == "KIND":
		return `(?P<KIND>[A-Z][\w.-]*)`
	case word == "STATUS":
		return `(?P<STATUS>[1-5]\d\d)`
	}
	return "(?:" + strings.ReplaceAll(regexp.QuoteMeta(word), "/", "|") + ")"
}

func match(text string) *definition {
	for _, d := range definitions() {
		if d.pattern.MatchString(text) {
			return d
		}
	}
	return nil
}

func giver(f fact) *definition {
	all := definitions()
	return all[slices.IndexFunc(all, func(d *definition) bool { return d.gives == f })]
}

// nearest finds the step whose example shares most of its wording with the text, arguments apart.
func nearest(text string) *definition {
	typed := trigrams(text)
	likeness := func(d *definition) int {
		known, shared := trigrams(d.sample()), 0
		for trigram := range known {
			if typed[trigram] {
				shared++
			}
		}
		return 1000 * shared / (len(known) + len(typed))
	}
	return slices.MaxFunc(definitions(), func(a, b *definition) int { return likeness(a) - likeness(b) })
}

// sample is the example's first line without its keyword.
func (d *definition) sample() string {
	line, _, _ := strings.Cut(d.example, "\n")
	_, text, _ := strings.Cut(line, " ")
	return text
}

func trigrams(text string) map[string]bool {
	text = regexp.MustCompile(`"[^"]*"| within .*`).ReplaceAllString(strings.ToLower(text), "")
	set := map[string]bool{}
	for i := range max(len(text)-2, 0) {
		set[text[i:i+3]] = true
	}
	return set
}
