package order

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
)

// OrderNotProved is a rule.
var OrderNotProved = rule.Define("order-not-proved", "A unit uses something whose supplier is not known.")

// Proof is what is left unproved.
type Proof struct {
	Findings []finding.Finding
	// Inferred takes the place of findings between the components of a repository that declares no order.
	Inferred []report.Dependency
}

// Finds reports whether a finding is one of the proof's.
func Finds(f finding.Finding) bool {
	return f.Rule == OrderNotDeclared || f.Rule == OrderNotAwaited || f.Rule == OrderNotProved || f.Rule == TwoOwners && strings.HasPrefix(f.Message, sharedByChart)
}

// prover asks the graph about a cluster's facts.
type prover struct {
	*graph.Graph
	cluster *Facts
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
	p := &prover{facts.graph(), facts}
	var proof Proof
	for _, unit := range facts.Units {
		for _, found := range p.gaps(unit) {
			user, supplier := p.cluster.Repository.Unit(found.user), p.cluster.Repository.Unit(found.supplier)
			if p.cluster.Repository.Wrapped && user != nil && supplier != nil && user.Component != supplier.Component {
				proof.Inferred = append(proof.Inferred, report.Dependency{
					Unit: found.user.String(), Needs: found.supplier.String(), Because: found.by.String() + " needs " + found.what,
				})
			} else {
				proof.Findings = append(proof.Findings, p.finding(found))
			}
		}
	}
	proof.Findings = append(proof.Findings, slices.Concat(p.sharedCRDs(), p.sharedObjects())...)
	return proof
}

func (p *prover) gaps(unit Unit) []gap {
	id := object.Of(unit.Unstructured)
	var gaps []gap
	for _, u := range p.uses(unit) {
		if p.isOrdered(id, u) {
			continue
		}
		found := gap{use: u, user: id}
		if suppliers := p.Suppliers(u.supplied); suppliers != nil {
			found.supplier = suppliers[0]
		}
		i := slices.IndexFunc(gaps, func(other gap) bool { return other.supplier == found.supplier })
		switch {
		case i < 0:
			gaps = append(gaps, found)
		case gaps[i].caveat != "" && found.caveat == "":
			gaps[i] = found
		case gaps[i].by != found.by && found.by != id:
			gaps[i].others++
		}
	}
	return gaps
}

// isOrdered reports whether a unit is sure to find what it uses.
func (p *prover) isOrdered(user object.ID, u use) bool {
	start := p.BeginsWith(user, u.by)
	switch {
	// What never came is a failure, and has its own finding.
	case !p.cluster.has(u.supplied) && u.need == graph.Exists(u.supplied):
		return true
	case p.Given[u.supplied] || p.Given[u.by] && u.by != user:
		return true
	case slices.Contains(p.Appliers(u.supplied), user) && p.Precedes(p.BeginsWith(user, u.supplied), start):
		return true
	}
	return p.Precedes(u.need, start)
}

func (p *prover) finding(found gap) finding.Finding {
	subject := "it"
	if found.by != found.user {
		subject = "its " + found.by.String()
	}
	if found.others > 0 {
		subject += ", like others of its objects,"
	}
	if found.supplier.Name == "" {
		f := p.at(found.user, OrderNotProved, "spec", "dependsOn")
		f.Severity = finding.Warning
		f.Message = fmt.Sprintf("%s needs %s, which no unit applies: a controller or a Job made it, so the order cannot be proved", subject, found.what)
		f.Fix = "Make sure that this unit depends on the one whose controller makes it, or apply it from the repository."
		return f
	}
	f, why := p.remedy(found)
	f.Message = fmt.Sprintf("%s needs %s, which %s supplies, %s", subject, found.what, found.supplier, why)
	if caveat := cmp.Or(found.caveat, p.doubt(found)); caveat != "" {
		f.Severity, f.Message = finding.Warning, f.Message+". "+caveat
	}
	f.Object, f.Trail = found.user, nil
	return f
}

// at starts a finding on a unit's manifest, or on the nearest above it that the repository has.
func (p *prover) at(id object.ID, ruleID string, field ...string) finding.Finding {
	f := finding.Finding{Rule: ruleID, Severity: finding.Error, Object: id}
	for _, unit := range p.Lineage(id) {
		if manifest := p.cluster.Repository.Find(unit); manifest != nil && manifest.File != "" {
			f.File, f.Line = manifest.Place(field...)
			break
		}
	}
	return f
}
