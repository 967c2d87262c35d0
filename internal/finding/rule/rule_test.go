package rule_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	_ "github.com/bringup-dev/bringup/internal/cli" // It links every rule.
	"github.com/bringup-dev/bringup/internal/finding/rule"
)

// read joins the project's files that match a pattern, apart from those that only run on kind.
func read(t *testing.T, pattern string) string {
	t.Helper()
	names, err := doublestar.FilepathGlob("../../../" + pattern)
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasPrefix(string(text), "//go:build e2e") {
			all.Write(text)
		}
	}
	return all.String()
}

// A test asks for a finding in one of two ways: as "error ID file:line", or by the rule's variable, as a Culprit does.
func TestEveryRuleIsProducedByATest(t *testing.T) {
	tests := read(t, "{internal,tests}/**/*_test.go")
	definition := regexp.MustCompile(`(?m)^(?:var |\t)(\w+) += (?:rule\.Define\(|define\((?:Rule\{\s+ID: +)?)"([a-z-]+)"`)
	variables := map[string]string{}
	for _, match := range definition.FindAllStringSubmatch(read(t, "internal/**/*.go"), -1) {
		variables[match[2]] = match[1]
	}
	for _, id := range rule.IDs() {
		forms := []string{`"error ` + id + `[ "]`, `"warning ` + id + `[ "]`, `Rule(?::| ==) \w+\.` + variables[id] + `\b`}
		if variables[id] == "" || !slices.ContainsFunc(forms, func(form string) bool { return regexp.MustCompile(form).MatchString(tests) }) {
			t.Errorf("no test produces the rule %s", id)
		}
	}
}

func TestEveryRuleIsOnItsPageWithAnExample(t *testing.T) {
	for _, id := range rule.IDs() {
		if rule.URL(id) == "" {
			t.Errorf("examples.go lacks the rule %s", id)
		}
	}
	if read(t, "docs/rules.md") != rule.Reference() {
		t.Error("docs/rules.md is out of date: replace it with the output of 'bringup rules'")
	}
}
