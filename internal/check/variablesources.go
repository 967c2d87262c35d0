package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

// MissingVariables is a rule.
var MissingVariables = define(Rule{
	ID:  "missing-variable-source",
	Doc: "substituteFrom names a ConfigMap or Secret that no manifest creates in time.",
	Run: (*checker).variableSources,
})

func (c *checker) variableSources() {
	readers := map[object.ID][]*repo.Unit{}
	for _, u := range c.active {
		for _, from := range lacking(u) {
			// A Secret that is copied into each namespace is one thing to mend.
			id := object.ID{Kind: from.ID.Kind, Name: from.ID.Name}
			if from.Maker != nil {
				c.skip("the variables from "+id.String(), "only a controller knows them")
			} else {
				readers[id] = append(readers[id], u)
			}
		}
	}
	for id, units := range readers {
		c.absent(id, units)
	}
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
	c.warn(about(u.Object, message,
		fmt.Sprintf("If it comes from outside the repository, list it under standIns.%s in %s; bringup init writes the entry.", key, config.FileName),
		from.Field...))
}
