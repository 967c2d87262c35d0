package check

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/rule"
	"github.com/bringup-dev/bringup/internal/spelling"
)

// variables finds the variables that have no value, and the sources of values that no manifest creates.
func (c *checker) variables() {
	absent := map[object.ID][]*repo.Unit{}
	for _, u := range c.active {
		if u.PostBuild == nil {
			continue
		}
		unknown := false
		for _, from := range u.PostBuild.Absent {
			// An optional source that nothing makes is simply not there on a new cluster.
			if !from.Optional || len(u.PostBuild.Undefined) > 0 {
				// A Secret that is copied into each namespace is one thing to mend.
				id := object.ID{Kind: from.ID.Kind, Name: from.ID.Name}
				if unknown = true; from.Maker != nil {
					c.skip("the variables from "+id.String(), "only a controller knows them; bringup init writes a stand-in for a test")
				} else {
					absent[id] = append(absent[id], u)
				}
			}
		}
		// With no value in the settings, nothing says which variables the fleet gives its components.
		if fromFleet := c.Wrapped && u.File == "" && len(c.settings.StandIns.Variables) == 0; fromFleet && len(u.PostBuild.Undefined) > 0 {
			c.skip("the variables "+report.Some(fleetVariables(c.Repository), 20), "a fleet repository gives them; bringup init lists them for a test")
			continue
		}
		for _, use := range u.PostBuild.Undefined {
			if !unknown || !identifier.MatchString(use.Name) {
				c.undefined(u, use)
			}
		}
	}
	for id, units := range absent {
		c.absent(id, units)
	}
}

var identifier = regexp.MustCompile(`^[_a-zA-Z][_a-zA-Z0-9]*$`)

func (c *checker) undefined(u *repo.Unit, use repo.VariableUse) {
	fix := "Give it a value under postBuild of " + u.ID.String() + ", or a default: ${" + use.Name + ":=…}."
	if u.File == "" {
		fix = "Give it a value under standIns.variables in " + config.FileName + "."
	}
	fix += spelling.Hint(use.Name, slices.Collect(maps.Keys(u.PostBuild.Defined))) + " " + repo.EscapeFix
	f := use.Object.Finding(rule.UndefinedVariable, "${"+use.Name+"} has no value, and Flux fails on that", fix)
	if !identifier.MatchString(use.Name) {
		f.Rule, f.Message, f.Fix = rule.MangledVariable, "Flux takes ${"+use.Name+"} for a variable, which can never have a value", repo.EscapeFix
	}
	if c.Flux.Lenient {
		f.Severity = finding.Warning
		f.Message = fmt.Sprintf("${%s} has no value, so Flux leaves a blank there; with strict substitution, the default from %s on, it fails", use.Name, flux.StrictSince)
	}
	f.Line = use.Object.LineOfVariable(use.Name)
	c.add(f)
}

// absent reports a source of values once, for all the units that read it.
func (c *checker) absent(name object.ID, units []*repo.Unit) {
	u := units[0]
	from := u.PostBuild.Absent[slices.IndexFunc(u.PostBuild.Absent, func(from repo.VariableSource) bool {
		return from.ID.Kind == name.Kind && from.ID.Name == name.Name
	})]
	id := from.ID
	names, namespaces := map[string]bool{}, map[string]bool{}
	for _, reader := range units {
		namespaces[reader.ID.Namespace] = true
		for _, use := range reader.PostBuild.Undefined {
			names[use.Name] = true
		}
	}
	message, key := fmt.Sprintf("it takes variables from %s, which no manifest creates", id), "configMaps"
	if id.Is(object.Secret) {
		key = "secrets"
	}
	if owner := c.Owner(id); owner != nil {
		message = fmt.Sprintf("it takes variables from %s, which %s applies too late for a new cluster", id, owner.ID)
	}
	if len(units) > 1 {
		message += fmt.Sprintf("; %d units read it", len(units))
	}
	if len(namespaces) > 1 {
		message += fmt.Sprintf(", in %d namespaces", len(namespaces))
	}
	if len(names) > 0 {
		message += ". These have no value without it: " + report.Some(slices.Sorted(maps.Keys(names)), 20)
	}
	c.warn(u.Finding(rule.MissingVariables, message,
		fmt.Sprintf("If it comes from outside the repository, list it under standIns.%s in %s; bringup init writes the entry.", key, config.FileName),
		from.Field...))
}

var plainVariable = regexp.MustCompile(`(?:^|[^$])\$\{([_a-zA-Z][_a-zA-Z0-9]*)[}:]`)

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
					f := o.Finding(rule.UndefinedVariable, fmt.Sprintf("${%s} stays as it is, because %s has no variables", name, u.ID),
						"Give that Kustomization postBuild.substitute or postBuild.substituteFrom.")
					f.Line = o.LineOfVariable(name)
					firstUse[name], users[name] = f, map[*repo.Object]bool{}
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
					f := o.Finding(rule.MangledVariable, "Flux replaces ${"+name+"…} in this script before the shell sees it", repo.EscapeFix)
					f.Line = o.LineOfVariable(name)
					c.warn(f)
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
