package order

import (
	"fmt"
	"slices"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
)

// The rules that this file finds.
var (
	OrderNotDeclared = rule.Define("order-not-declared", "A unit uses what another supplies, and nothing makes it wait.")
	OrderNotAwaited  = rule.Define("order-not-awaited", "A unit depends on one that is Ready before what it supplies is there.")
)

// remedy finds the smallest change that closes a gap, and says why there is one.
func (p *prover) remedy(found gap) (f finding.Finding, why string) {
	gate, supply := p.BeginsWith(found.user, found.by), p.Lineage(found.supplier)
	for i, awaited := range supply {
		if p.Precedes(graph.Healthy(awaited), gate) {
			hasty := p.hasty(supply[:i+1], found.need)
			f = p.at(hasty[0], OrderNotAwaited, "spec", "wait")
			f.Fix = waitLines(hasty)
			if awaited == hasty[0] {
				return f, fmt.Sprintf("and it waits for %s, which is Ready without waiting for what it applies", awaited)
			}
			return f, fmt.Sprintf("and it waits for %s; but %s is Ready without waiting for what it applies", awaited, hasty[0])
		}
	}
	const undeclared = "and nothing makes it wait for that unit"
	demand := p.Lineage(found.user)
	for _, waiter := range demand {
		for i, awaited := range supply {
			related := slices.Contains(supply, waiter) || slices.Contains(demand, awaited)
			if related || waiter.GroupKind() != awaited.GroupKind() && !waiter.Is(object.ResourceSet) {
				continue
			}
			f = p.at(waiter, OrderNotDeclared, "spec", "dependsOn")
			f.Fix = fmt.Sprintf("Add to the spec of %s:\n%s", waiter, dependsOnLines(waiter, awaited))
			if p.Precedes(graph.Begins(waiter), graph.Healthy(awaited)) {
				f.Fix = fmt.Sprintf("Today %s waits for %s: remove that. %s", awaited, waiter, f.Fix)
			}
			if !p.Precedes(found.need, graph.Healthy(awaited)) {
				f.Fix += "\n" + waitLines(p.hasty(supply[:i+1], found.need))
			}
			return f, undeclared
		}
	}
	f = p.at(found.user, OrderNotDeclared, "spec")
	f.Fix = fmt.Sprintf("One of the two applies the other, or they share a parent, so no dependsOn fits between them. Put %s and %s in two "+
		"Kustomizations side by side; give the first wait: true, and the second a dependsOn that names the first.", found.supplier, found.by)
	return f, undeclared
}

// hasty lists the units of a lineage that are Ready before the event below them. It has at least one.
func (p *prover) hasty(lineage []object.ID, need graph.Event) []object.ID {
	var units []object.ID
	for _, id := range lineage {
		if !p.Precedes(need, graph.Healthy(id)) {
			units = append(units, id)
		}
		need = graph.Healthy(id)
	}
	if len(units) == 0 {
		return lineage[:1]
	}
	return units
}

func waitLines(units []object.ID) string {
	var text string
	for _, id := range units {
		if id.Is(object.HelmRelease) {
			text += fmt.Sprintf("\nRemove install.disableWait from the spec of %s.", id)
		} else {
			text += fmt.Sprintf("\nAdd to the spec of %s:\n  wait: true", id)
		}
	}
	return text[1:]
}

func dependsOnLines(waiter, awaited object.ID) string {
	if waiter.Is(object.ResourceSet) {
		version := "v1"
		if awaited.Is(object.HelmRelease) {
			version = "v2"
		}
		return fmt.Sprintf("  dependsOn:\n    - apiVersion: %s/%s\n      kind: %s\n      name: %s\n      namespace: %s\n      ready: true",
			awaited.Group, version, awaited.Kind, awaited.Name, awaited.Namespace)
	}
	lines := "  dependsOn:\n    - name: " + awaited.Name
	if awaited.Namespace != waiter.Namespace {
		lines += "\n      namespace: " + awaited.Namespace
	}
	return lines
}
