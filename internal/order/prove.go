package order

import (
	"fmt"
	"slices"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/rule"
)

// Proof is what is left unproved.
type Proof struct {
	Findings []finding.Finding
	// Inferred takes the place of findings between the components of a repository that declares no order.
	Inferred []report.Dependency
}

// gap is a use that nothing orders after its supplier.
type gap struct {
	use
	user, supplier object.ID
	// others counts the further objects of the same two units.
	others int
}

// Prove checks every use. Each pair of user and supplier gives one finding at most.
func Prove(facts *Facts) Proof {
	g := newGraph(facts)
	var proof Proof
	for _, unit := range facts.Units {
		for _, found := range g.gaps(unit) {
			user, supplier := g.Repository.Unit(found.user), g.Repository.Unit(found.supplier)
			if g.Repository.Wrapped && user != nil && supplier != nil && user.Component != supplier.Component {
				proof.Inferred = append(proof.Inferred, report.Dependency{
					Unit: found.user.String(), Needs: found.supplier.String(), Because: found.by.String() + " needs " + found.what,
				})
			} else {
				proof.Findings = append(proof.Findings, g.finding(found))
			}
		}
	}
	proof.Findings = append(proof.Findings, g.sharedCRDs()...)
	return proof
}

func (g *graph) gaps(unit Unit) []gap {
	id := object.Of(unit.Unstructured)
	var gaps []gap
	for _, u := range g.uses(unit) {
		found, open := g.check(id, u)
		if !open {
			continue
		}
		i := slices.IndexFunc(gaps, func(other gap) bool { return other.supplier == found.supplier })
		switch {
		case i < 0:
			gaps = append(gaps, found)
		case gaps[i].doubt != "" && found.doubt == "":
			gaps[i] = found
		case gaps[i].by != found.by && found.by != id:
			gaps[i].others++
		}
	}
	return gaps
}

func (g *graph) check(user object.ID, u use) (found gap, open bool) {
	gate, suppliers := g.gate(user, u.by), g.suppliers(u.supplied)
	_, present := g.Present[u.supplied]
	switch {
	// What never came is a failure, and has its own finding.
	case !present && u.need.kind == created:
	case g.Before[u.supplied] || g.Before[u.by] && u.by != user || g.precedes(u.need, gate):
	case slices.Contains(g.appliers[u.supplied], user) && g.gate(user, u.supplied).step <= gate.step:
	case len(suppliers) == 0:
		return gap{use: u, user: user}, true
	default:
		return gap{use: u, user: user, supplier: suppliers[0]}, true
	}
	return gap{}, false
}

func (g *graph) finding(found gap) finding.Finding {
	subject := "it"
	if found.by != found.user {
		subject = "its " + found.by.String()
	}
	if found.others > 0 {
		subject += ", like others of its objects,"
	}
	if found.supplier.Name == "" {
		f := g.at(found.user, rule.OrderNotProved)
		f.Severity = finding.Warning
		f.Message = fmt.Sprintf("%s needs %s, which no unit applies: a controller or a Job made it, so the order cannot be proved", subject, found.what)
		f.Fix = "Make sure that this unit depends on the one whose controller makes it, or apply it from the repository."
		return f
	}
	f, why := g.remedy(found)
	f.Message = fmt.Sprintf("%s needs %s, which %s supplies, %s", subject, found.what, found.supplier, why)
	if found.doubt != "" {
		f.Severity, f.Message = finding.Warning, f.Message+". "+found.doubt
	}
	f.Object, f.Trail = found.user, nil
	return f
}

// at starts a finding on a unit's manifest, or on the nearest above it that the repository has.
func (g *graph) at(id object.ID, ruleID string, field ...string) finding.Finding {
	f := finding.Finding{Rule: ruleID, Severity: finding.Error, Object: id}
	for _, unit := range g.lineage(id) {
		if manifest := g.Repository.Find(unit); manifest != nil && manifest.File != "" {
			f.File, f.Line = manifest.File, manifest.LineOf(field...)
			break
		}
	}
	return f
}
