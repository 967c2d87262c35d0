package scenario

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config/spelling"
)

var (
	ownTags  = regexp.MustCompile(`(?m)^\s*(?:@\S+\s+)*(` + Workloads + `\b|` + Dataplane + `\b|` + componentTag + `)`)
	keyword  = regexp.MustCompile(`(?i)^\s*(given|when|then|and|but|\*)\s`)
	ownKinds = regexp.MustCompile(`\b(Kustomization|HelmRelease|ResourceSet|FluxInstance|ConfigMap|StatefulSet|DaemonSet|ClusterIssuer|ExternalSecret|HTTPRoute|GatewayClass)\b`)
	// subject is how many of bringup's steps start, and some of any application's.
	subject = regexp.MustCompile(`\bthe (unit|component|controllers|configs|Deployment|Service|Pod|Job|Namespace|Secret|Gateway|Certificate)\b`)
)

// isForeign reports whether a feature file is an application's own. It is bringup's if one line is nearly a step that only
// bringup has, or half of its steps could be anyone's. It goes by lines, so that a file that cannot be parsed is known too.
func isForeign(text string) bool {
	if ownTags.MatchString(text) {
		return false
	}
	steps, doubtful := 0, 0
	for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' || c == '\r' }) {
		words := strings.Fields(line)
		if len(words) == 0 || strings.ContainsAny(words[0][:1], "#|@") {
			continue
		}
		like := slices.DeleteFunc(definitions(), func(d *definition) bool { return !d.resembles(words) })
		exact := match(strings.Join(words[1:], " "))
		isStep := keyword.MatchString(line)
		if isStep {
			steps++
		}
		switch {
		case isStep && ownKinds.MatchString(line), exact != nil && !strings.HasPrefix(exact.syntax, "the KIND"):
			return false
		case slices.ContainsFunc(like, (*definition).distinctive):
			return false
		case exact != nil || len(like) > 0 || isStep && subject.MatchString(line):
			doubtful++
		}
	}
	return doubtful == 0 || 2*doubtful < steps
}

// distinctive is false for a step with so few words of its own that an application may well have it too.
func (d *definition) distinctive() bool {
	return !strings.HasPrefix(d.syntax, "the KIND") && !strings.HasPrefix(d.syntax, "UNITS")
}

// resembles reports whether a line has the step's own words in their order, each with a slip at most, and little else.
func (d *definition) resembles(words []string) bool {
	// Room for a keyword in any language, and a time to wait.
	const spare = 6
	if len(words) > len(strings.Fields(d.sample()))+spare {
		return false
	}
	syntax := strings.Replace(strings.TrimSuffix(d.syntax, ":"), "UNITS", "the unit/component/controllers/configs", 1)
	for wanted := range strings.FieldsSeq(syntax) {
		if len(wanted) == 1 || wanted == strings.ToUpper(wanted) {
			continue
		}
		at := slices.IndexFunc(words, func(word string) bool {
			return slices.ContainsFunc(strings.Split(wanted, "/"), func(choice string) bool {
				return spelling.Within(1+len(choice)/5, strings.TrimSuffix(word, ":"), choice)
			})
		})
		if at < 0 {
			return false
		}
		words = words[at+1:]
	}
	return true
}
