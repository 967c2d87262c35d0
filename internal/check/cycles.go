package check

import (
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/repo"
)

// DependencyCycle is a rule.
var DependencyCycle = define(Rule{
	ID:  "dependency-cycle",
	Doc: "Units wait for each other, or one waits for itself.",
	Run: (*checker).cycles,
})

var waitWords = map[graph.Reason]string{
	graph.DependsOn:    "depends on",
	graph.NeedsObject:  "needs",
	graph.ReadsSource:  "gets its source",
	graph.ChecksHealth: "checks the health of",
	graph.AwaitsAll:    "has wait: true, and applies",
	graph.AwaitsStep:   "waits, before its next step, for",
	graph.AppliedBy:    "is applied by",
}

// cycles finds the units that can never start: those that dependsOn, health checks and sources tie in a ring.
func (c *checker) cycles() {
	for _, ring := range c.graph.Deadlocks() {
		var steps []string
		for _, wait := range ring {
			steps = append(steps, describeWait(wait))
		}
		message := "these wait for each other, so none becomes Ready:\n" + strings.Join(steps, "\n")
		fix := "Drop one of these waits, or move what both need into a unit of its own."
		if len(steps) == 1 {
			message = "it waits for itself: " + steps[0]
			fix = "Drop that wait, or have an earlier unit apply what it needs."
		}
		likeliest := slices.MinFunc(ring, func(a, b graph.Wait) int { return int(a.Why - b.Why) })
		culprit := c.Unit(likeliest.Unit)
		f := about(culprit.Object, message, fix, likeliest.Field...)
		if f.File == "" {
			f.File = repo.PathOf(culprit)
		}
		c.add(f)
	}
}

func describeWait(w graph.Wait) string {
	text := w.Unit.String() + " " + waitWords[w.Why] + " "
	if w.Why != graph.AppliedBy && (w.For != w.On || w.Why == graph.NeedsObject) {
		text += w.For.String() + " from "
	}
	return text + w.On.String()
}
