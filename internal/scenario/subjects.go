package scenario

import (
	"iter"
	"slices"
	"strings"
)

// Subjects yields each written scenario of an environment that speaks of some part of it, with its words. The suite may be nil.
func (s *Suite) Subjects(env string) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		for i := 0; s != nil && i < len(s.plans); i++ {
			p := s.plans[i]
			envs, words := p.tagged(envTag), p.words()
			if !p.builtIn() && (len(envs) == 0 || slices.Contains(envs, env)) && (p.needsCluster() || len(words) > 0) && !yield(p.name, words) {
				return
			}
		}
	}
}

// words lists the components in the tags of a scenario, and the names and namespaces in its steps.
func (p *plan) words() []string {
	words := p.tagged(componentTag)
	for _, s := range p.steps {
		for _, argument := range s.args {
			words = append(words, strings.FieldsFunc(argument, func(r rune) bool { return r == '/' || r == '"' })...)
		}
	}
	return words
}
