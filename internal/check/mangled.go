package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/check/shape"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// MangledVariable is a rule.
var MangledVariable = define(Rule{
	ID:  "mangled-variable",
	Doc: "Substitution fails on a text, or changes one that was not meant for it.",
	Run: (*checker).mangledVariables,
})

func (c *checker) mangledVariables() {
	for use := range c.withoutValue {
		if !identifier.MatchString(use.Name) {
			c.failOnVariable(use, "Flux takes ${"+use.Name+"} for a variable, which can never have a value", repo.EscapeFix)
		}
	}
	for _, v := range c.violations() {
		if v.retyped() {
			c.fail(v.object, "after substitution, "+v.Message,
				`Flux drops the quotes around a variable. Put them inside its value, as in '"8080"', or use a block scalar (|-).`, v.Path...)
		}
	}
	c.scripts()
}

// retyped is true of a value that substitution has given another type.
func (v violation) retyped() bool {
	written, _ := object.At(v.object.Unsubstituted, v.Path...).(string)
	return v.Breach == shape.Mistyped && strings.Contains(written, "${")
}

// scripts finds the shell variables that Flux replaces without complaint, since they have a default or a value.
func (c *checker) scripts() {
	for o, u := range c.applied {
		if u == nil || u.PostBuild == nil {
			continue
		}
		eachText(o.Unsubstituted, func(text string) {
			for _, match := range plainVariable.FindAllStringSubmatch(text, -1) {
				name := match[1]
				if isShellVariable(text, name, u.PostBuild.Defined[name]) && !slices.Contains(u.PostBuild.Undefined, repo.VariableUse{Name: name, Object: o}) {
					c.warn(aboutVariable(o, name, "Flux replaces ${"+name+"…} in this script before the shell sees it", repo.EscapeFix))
				}
			}
		})
	}
}

// isShellVariable is true when a text sets the variable itself, or is a script to which Flux has no value to give.
func isShellVariable(text, name string, defined bool) bool {
	if !defined && strings.HasPrefix(text, "#!") {
		return true
	}
	sets := regexp.MustCompile(`(?m)(?:^|;)\s*(?:(?:export |local )?` + name + `=(.*)|for ` + name + ` in )`).FindStringSubmatch(text)
	// NAME=${NAME} is the usual way to bring Flux's value in.
	return sets != nil && !strings.Contains(sets[1], "${"+name)
}
