package check

import (
	"fmt"
)

// SuspendedNeed is a rule.
var SuspendedNeed = define(Rule{
	ID:  "suspended-dependency",
	Doc: "A unit depends on one that is suspended, so it never starts on a new cluster.",
	Run: (*checker).suspendedDependencies,
})

func (c *checker) suspendedDependencies() {
	for _, u := range c.active {
		for _, dependency := range u.Spec().DependsOn() {
			id := dependency.ID
			if other := c.Unit(id); other != nil && other.Suspended && dependency.WaitsForReady(other.Unstructured, c.Flux.Behaviour) {
				c.fail(u.Object, fmt.Sprintf("it waits for %s, which is suspended and so never becomes Ready on a new cluster", id),
					"Resume that unit, suspend this one too, or drop the dependency.", dependency.Field...)
			}
		}
	}
}
