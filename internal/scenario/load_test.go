package scenario

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/bringup-dev/bringup/internal/config"
)

const certsReady = `the component "certs" is Ready`

func names(s *Suite) []string {
	var all []string
	for _, p := range s.plans[1:] {
		all = append(all, p.name)
	}
	return all
}

func expectRefusal(t *testing.T, options Options, parts ...string) {
	t.Helper()
	_, err := Load(options)
	if !errors.As(err, new(config.UsageError)) {
		t.Fatalf("got %v, want a usage error", err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q is missing from:\n%v", part, err)
		}
	}
}

func TestFaultsNameTheLineAndTheFix(t *testing.T) {
	const apply, upgraded = "I apply this manifest:", "the cluster is upgraded"
	for name, c := range map[string]struct {
		text string
		line int
		fix  string
	}{
		"an undefined step":       {oneScenario(`the component "certs" is healthy`), 3, `the nearest is: the component "cert-manager" is Ready`},
		"typographic quotes":      {oneScenario(`the component “certs” is Ready`), 3, `\u201ccerts\u201d`},
		"a wait on the record":    {oneScenario(certsReady + " within 5m"), 3, "there is no step"},
		"a time without a unit":   {oneScenario(`the Pod "a/b" exists within 30`), 3, "like 30s"},
		"no time to wait":         {oneScenario(`the Pod "a/b" exists within 0s`), 3, "like 30s"},
		"a name of three parts":   {oneScenario(`the Pod "a/b/c" exists`), 3, `write "namespace/name"`},
		"a wrong condition":       {oneScenario(`the Pod "a/b" has the condition "Ready=Yes"`), 3, `like "Ready"`},
		"CEL that is cut short":   {oneScenario(`the Pod "a/b" satisfies "spec.x >"`), 3, "the CEL expression is wrong"},
		"CEL that is no test":     {oneScenario(`the Pod "a/b" satisfies "1 + 1"`), 3, "true or false"},
		"an unclosed variable":    {oneScenario(`the Pod "a/${NAME" exists`), 3, "write ${NAME}"},
		"a URL without a scheme":  {oneScenario(`a request for "shop.test" through the Gateway "a/b" returns 200`), 3, "not a URL"},
		"no manifest":             {oneScenario(apply), 3, "needs a manifest"},
		"an empty manifest":       {oneScenario(under(apply, "# later")), 3, "is empty"},
		"a nameless object":       {oneScenario(under(apply, "apiVersion: v1\nkind: Pod")), 3, "metadata.name"},
		"a key given twice":       {oneScenario(under(apply, "kind: Pod\nkind: Job")), 3, `"kind" already set`},
		"text that no step reads": {oneScenario(under(certsReady, "text")), 3, "takes no text"},
		"a step too early":        {oneScenario("the certificate verifies against its CA"), 3, "needs an earlier one such as: the ClusterIssuer"},
		"two upgrades":            {oneScenario(upgraded, upgraded), 4, "only once"},
		"a serial upgrade":        {"@serial\n" + oneScenario(upgraded), 4, "remove the tag @serial"},
		"no heading":              {"Given " + certsReady, 1, `a file has "Feature:"`},
		"no scenario":             {"Feature: F\n", 1, "has no scenario"},
		"no step":                 {"Feature: F\nScenario: S\n", 2, "has no step"},
		"no example":              {oneScenario(certsReady) + "Examples:\n| a |\n", 4, "have no row"},
		"a misspelt keyword":      {"Feature: F\nScenario: S\ngiven " + certsReady + "\nThen " + certsReady, 2, "would not run"},
		"a misspelt heading":      {"Feature: F\nScenaro: lost\nThen " + certsReady + "\nScenario: S\nThen " + certsReady, 1, "would not run"},
		"a step with no keyword":  {"Feature: F\nScenario: S\n" + certsReady + "\nThen " + certsReady, 2, "would not run"},
		"a fault in a background": {"Feature: F\nBackground:\nGiven nonsense\nScenario: S\nThen " + certsReady, 3, "there is no step"},
	} {
		t.Run(name, func(t *testing.T) {
			options := withFeature(t, c.text)
			if !strings.Contains(c.text, "the ") && !strings.Contains(c.text, apply) {
				options.Features = "features" // Nothing else says that it is meant for bringup.
			}
			expectRefusal(t, options, fmt.Sprintf("features/a.feature:%d: ", c.line), c.fix)
		})
	}
}

func TestEveryFaultIsReportedAtOnceWhateverTheTagsSelect(t *testing.T) {
	dir := repository(t, map[string]string{
		"features/a.feature": oneScenario("one", "two"), "features/more/b.feature": oneScenario("three"),
		"features/c.feature": "@smoke\n" + oneScenario(certsReady),
	})
	expectRefusal(t, Options{Dir: dir, Features: "features", Tags: "@smoke"}, "features/a.feature:3", "features/a.feature:4", "features/more/b.feature:3")
}

func TestTags(t *testing.T) {
	options := withFeature(t, `@all
Feature: F
@smoke
Scenario: quick
* `+certsReady+`
Scenario: traffic
* a request for "https://a.test" through the Gateway "a/b" returns 200
`)
	for tags, want := range map[string][]string{
		"": {"quick", "traffic"}, "@all": {"quick", "traffic"}, "not @smoke": {"traffic"},
		"@dataplane": {"traffic"}, "@all and not (@workloads)": {"quick"},
	} {
		options.Tags = tags
		if got := names(mustLoad(t, options)); !slices.Equal(got, want) {
			t.Errorf("%q selects %v, want %v", tags, got, want)
		}
	}
	for tags, want := range map[string]string{
		"@smok": "select no scenario; the tags in use are: @all @dataplane @smoke @workloads", "not @all": "select no scenario",
		"not smoke": `a stray "smoke"`, "@all,@smoke": "a stray", "@all and": `a stray "and"`, "(@all": "write tags like", "@all @smoke": "write tags like",
	} {
		options.Tags = tags
		expectRefusal(t, options, want)
	}
	expectRefusal(t, Options{Dir: t.TempDir(), Tags: "@smoke"}, "the tags in use are: none")
}

func TestWhereFeaturesAreFound(t *testing.T) {
	named := func(name string) string { return "Feature: F\nScenario: " + name + "\n* " + certsReady }
	dir := repository(t, map[string]string{
		"features/b.feature": named("b"), "features/a/deep.FEATURE": named("a"), "features/._b.feature": "\x00\x05",
		"features/README.md": "text", "features/later.feature": "# to come\n", "other/c.feature": named("c"), "docs/a.md": "",
	})
	for features, want := range map[string][]string{
		"": {"a", "b"}, "other": {"c"}, "features/b.feature": {"b"}, filepath.Join(dir, "other"): {"c"},
	} {
		if got := names(mustLoad(t, Options{Dir: dir, Features: features})); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", features, got, want)
		}
	}
	expectRefusal(t, Options{Dir: dir, Features: "missing"}, "there are no features at")
	expectRefusal(t, Options{Dir: dir, Features: "docs"}, "holds no .feature file")
	expectRefusal(t, Options{Dir: dir, Features: "features/later.feature"}, "no scenario")
}

func TestAFileAsUsersSaveItReadsTheSame(t *testing.T) {
	clean := "@café\n" + oneScenario(`the component "café" is Ready`, under("I apply this manifest:", configMap), `the Pod "a/b" exists within 90 seconds`)
	read := func(text string) string {
		p := mustLoad(t, withFeature(t, text)).plans[1]
		out := fmt.Sprint(p.name, p.tags)
		for _, s := range p.steps {
			out += fmt.Sprint(s.syntax, s.line, s.args, s.limit)
		}
		return out
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "a BOM": "\ufeff" + clean, "UTF-16": utf16,
		"no last newline": strings.TrimSpace(clean), "tabs": strings.ReplaceAll(clean, "\n", "\n\t"),
		"trailing spaces": strings.ReplaceAll(clean, "Ready\n", "Ready  \n"), "wide gaps": strings.ReplaceAll(clean, " is ", "   is "),
		"backticks": strings.ReplaceAll(clean, `"""`, "```"), "comments": clean + "# the end\n\n",
	} {
		if got, want := read(text), read(clean); got != want {
			t.Errorf("with %s it reads\n%s\nwant\n%s", name, got, want)
		}
	}
	expectRefusal(t, withFeature(t, strings.ReplaceAll(clean, "é", "\xe9")), "features/a.feature", "save it as UTF-8")
	expectRefusal(t, withFeature(t, strings.ReplaceAll(clean, "\n", "\r")), "features/a.feature:1", "CR alone")
}
