// Package check finds the faults of a repository that show without a cluster.
package check

import (
	"fmt"
	"slices"
	"sync"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/graph"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

// checker collects what the rules find.
type checker struct {
	*repo.Repository
	settings config.Settings
	// running is the id of the rule whose turn it is.
	running    string
	findings   []finding.Finding
	notChecked []report.NotChecked

	// active lists the units that are not suspended.
	active []*repo.Unit
	graph  *graph.Graph
	// copies holds each object as each of its owners applies it.
	copies map[object.ID][]owned
	// fluxObjects lists what a reference to a unit or a source could mean.
	fluxObjects []object.ID
	// violations lists the fields that break a schema, once they have been asked for.
	violations func() []violation
}

// Rule is a kind of fault, and the code that finds it.
type Rule struct {
	ID  string
	Doc string
	// Run reports through the checker, which gives each finding the rule's id.
	Run func(*checker)
}

var rules []Rule

// define makes a rule part of every check, and returns its id.
func define(r Rule) string {
	rules = append(rules, r)
	return rule.Define(r.ID, r.Doc)
}

func newChecker(r *repo.Repository, settings config.Settings) *checker {
	c := &checker{Repository: r, settings: settings, findings: slices.Clone(r.Findings), notChecked: slices.Clone(r.NotChecked),
		copies: map[object.ID][]owned{}, graph: graph.New(r.Facts())}
	c.violations = sync.OnceValue(c.validate)
	for _, u := range r.Units {
		if !u.Suspended {
			c.active = append(c.active, u)
		}
		for _, o := range u.Objects {
			if c.copies[o.ID] == nil && object.IsFlux(o.ID.Group) {
				c.fluxObjects = append(c.fluxObjects, o.ID)
			}
			// The order proof compares what a chart shares with others.
			if o.Rendered == nil && !slices.ContainsFunc(c.copies[o.ID], func(other owned) bool { return other.unit == u }) {
				c.copies[o.ID] = append(c.copies[o.ID], owned{o, u})
			}
		}
	}
	return c
}

// applied yields each object that a file holds, with the unit that applies it, or nil if the settings name it.
func (c *checker) applied(yield func(*repo.Object, *repo.Unit) bool) {
	for _, o := range slices.Concat(c.Bootstrap.Before, c.Supplied) {
		if !yield(o, nil) {
			return
		}
	}
	for _, u := range c.active {
		for _, o := range u.Objects {
			if o.File != "" && !u.ID.Is(object.FluxInstance) && !yield(o, u) {
				return
			}
		}
	}
}

// Run applies every rule. The result includes what was found while reading the repository, and is sorted by place.
func Run(r *repo.Repository, settings config.Settings) ([]finding.Finding, []report.NotChecked) {
	c := newChecker(r, settings)
	for _, each := range rules {
		c.running = each.ID
		each.Run(c)
	}
	c.kubeVersions()
	c.proveOrder()
	return finding.Distinct(c.findings), c.notChecked
}

// about makes an error at a field of an object.
func about(o *repo.Object, message, fix string, field ...string) finding.Finding {
	return o.Finding("", message, fix, field...)
}

func (c *checker) add(f finding.Finding) {
	f.Rule = c.running
	if o := c.Find(f.Object); o != nil && o.Rendered != nil {
		release := o.Rendered.Release
		if f.Message += fmt.Sprintf("\n%s renders it from %s", release.ID, o.Rendered.Template); release.Release.Partial() {
			f.Severity, f.Message = finding.Warning, f.Message+", though "+release.Release.Lacking
		}
	}
	c.findings = append(c.findings, f)
}

func (c *checker) fail(o *repo.Object, message, fix string, field ...string) {
	c.add(about(o, message, fix, field...))
}

func (c *checker) warn(f finding.Finding) {
	f.Severity = finding.Warning
	c.add(f)
}

func (c *checker) skip(what, why string) {
	if skipped := (report.NotChecked{What: what, Why: why}); !slices.Contains(c.notChecked, skipped) {
		c.notChecked = append(c.notChecked, skipped)
	}
}
