package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

var identifier = regexp.MustCompile(`^[_a-zA-Z][_a-zA-Z0-9]*$`)

var plainVariable = regexp.MustCompile(`(?:^|[^$])\$\{([_a-zA-Z][_a-zA-Z0-9]*)[}:]`)

// eachText visits the strings that hold a variable.
func eachText(value any, visit func(string)) {
	switch typed := value.(type) {
	case string:
		if strings.Contains(typed, "${") {
			visit(typed)
		}
	case []any:
		for _, item := range typed {
			eachText(item, visit)
		}
	case map[string]any:
		for _, item := range typed {
			eachText(item, visit)
		}
	}
}

// lacking lists the entries of a unit's substituteFrom that are not there, and that it cannot do without.
func lacking(u *repo.Unit) []repo.VariableSource {
	if u.PostBuild == nil {
		return nil
	}
	// An optional source that nothing makes is simply not there on a new cluster.
	return slices.DeleteFunc(slices.Clone(u.PostBuild.Absent), func(from repo.VariableSource) bool {
		return from.Optional && len(u.PostBuild.Undefined) == 0
	})
}

// withoutValue yields each variable that has no value, with the unit that substitutes it.
func (c *checker) withoutValue(yield func(repo.VariableUse, *repo.Unit) bool) {
	for _, u := range c.active {
		if u.PostBuild == nil || len(u.PostBuild.Undefined) == 0 {
			continue
		}
		// With no value in the settings, nothing says which variables the fleet gives its components.
		if c.LeavesVariablesToFleet(u) {
			c.skip("the variables "+report.Some(fleetVariables(c.Repository), 20), "a fleet repository gives them")
			continue
		}
		for _, use := range u.PostBuild.Undefined {
			if !yield(use, u) {
				return
			}
		}
	}
}

// failOnVariable reports a variable with no value, which a Flux that is not strict only leaves blank.
func (c *checker) failOnVariable(use repo.VariableUse, message, fix string) {
	f := aboutVariable(use.Object, use.Name, message, fix)
	if c.Flux.Lenient {
		f.Severity = finding.Warning
		f.Message = fmt.Sprintf("${%s} has no value, so Flux leaves a blank there; with strict substitution, the default from %s on, it fails", use.Name, flux.StrictSince)
	}
	c.add(f)
}

func aboutVariable(o *repo.Object, name, message, fix string) finding.Finding {
	f := about(o, message, fix)
	f.File, f.Line = o.PlaceOfVariable(name)
	return f
}
