package check

import (
	"github.com/bringup-dev/bringup/internal/object"
)

// MissingDependency is a rule.
var MissingDependency = define(Rule{
	ID:  "missing-dependency",
	Doc: "dependsOn names a unit that nothing creates.",
	Run: (*checker).dependencies,
})

// dependencies finds the entries of dependsOn that will never be met.
func (c *checker) dependencies() {
	for _, u := range c.active {
		for _, dependency := range u.Spec().DependsOn() {
			id := dependency.ID
			// A ResourceSet may wait for any kind, which a chart or a controller may bring.
			if c.Unit(id) == nil && id.IsUnit() && !id.Is(object.FluxInstance) {
				c.missing(u.Object, u, id, "it waits for", dependency.Field)
			}
		}
	}
}
