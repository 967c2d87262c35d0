package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// UndefinedVariable is a rule.
var UndefinedVariable = define(Rule{
	ID:  "undefined-variable",
	Doc: "A variable has no value.",
	Run: (*checker).undefinedVariables,
})

func (c *checker) undefinedVariables() {
	for use, u := range c.withoutValue {
		// A source that is not known may hold it.
		if !identifier.MatchString(use.Name) || len(lacking(u)) > 0 {
			continue
		}
		fix := "Give it a value under postBuild of " + u.ID.String() + ", or a default: ${" + use.Name + ":=…}."
		if u.File == "" {
			fix = "Give it a value under standIns.variables in " + config.FileName + "."
		}
		fix += spelling.Hint(use.Name, slices.Collect(maps.Keys(u.PostBuild.Defined))) + " " + repo.EscapeFix
		c.failOnVariable(use, "${"+use.Name+"} has no value, and Flux fails on that", fix)
	}
	c.unsubstituted()
}

// unsubstituted finds the repository's variables in the objects of a Kustomization that substitutes nothing.
func (c *checker) unsubstituted() {
	defined := map[string]bool{}
	for _, u := range c.active {
		if u.PostBuild != nil {
			maps.Copy(defined, u.PostBuild.Defined)
		}
	}
	// One slip, such as a parent that does not hand its postBuild down, can reach many objects.
	firstUse, users := map[string]finding.Finding{}, map[string]map[*repo.Object]bool{}
	for o, u := range c.applied {
		// A unit may hand the text on to one that does substitute.
		if u == nil || u.PostBuild != nil || !u.ID.Is(object.Kustomization) || o.ID.Is(object.Kustomization, object.ResourceSet, object.CRD) ||
			flux.Policy(o.Unstructured, "substitute") == "disabled" {
			continue
		}
		meant := object.Map(u.Object.Object, "spec", "postBuild") != nil
		eachText(o.Object, func(text string) {
			for _, match := range plainVariable.FindAllStringSubmatch(text, -1) {
				name := match[1]
				if !meant && !defined[name] {
					continue
				}
				if users[name] == nil {
					firstUse[name] = aboutVariable(o, name, fmt.Sprintf("${%s} stays as it is, because %s has no variables", name, u.ID),
						"Give that Kustomization postBuild.substitute or postBuild.substituteFrom.")
					users[name] = map[*repo.Object]bool{}
				}
				users[name][o] = true
			}
		})
	}
	for name, f := range firstUse {
		if others := len(users[name]) - 1; others > 0 {
			f.Message += fmt.Sprintf("; the same goes for %d more", others)
		}
		c.warn(f)
	}
}
