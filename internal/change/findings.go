package change

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// The rules that this file finds.
var (
	ChartNotUpgraded   = rule.Define("chart-not-upgraded", "A chart in the repository is edited and keeps its version, so no running cluster gets the edit.")
	SourceNotRehearsed = rule.Define("source-not-rehearsed", "The URL or ref of a source that the working tree stands for changes.")
	EnvironmentRemoved = rule.Define("environment-removed", "A change deletes an environment, which no test can try.")
)

// Foreseen lists all that the files tell about the upgrade.
func (c *Change) Foreseen() []finding.Finding {
	return finding.Distinct(slices.Concat(c.Certain(), c.immutableFields(), c.crdFindings(), c.missingKinds()))
}

// Certain lists those faults of the upgrade that a cluster would not judge better.
func (c *Change) Certain() []finding.Finding {
	return finding.Distinct(slices.Concat(c.Losses(), c.reinstalls(), c.UnappliedCharts(), c.movedSources()))
}

// about starts a finding about an edit. As in a run, it names the unit.
func (c *Change) about(e edit, rule, message, fix string, field ...string) finding.Finding {
	f := e.now.Finding(rule, message, fix, field...)
	if u := c.unitOf(e); u != nil {
		f.Object, f.Trail = u.ID, []string{u.ID.String(), e.now.ID.String()}
	}
	return f
}

// UnappliedCharts finds the edits to charts that Flux would not notice.
func (c *Change) UnappliedCharts() (findings []finding.Finding) {
	for _, now := range c.After.Units {
		old := c.Before.Unit(now.ID)
		if old == nil || old.Release == nil || now.Release == nil || now.Release.Unversioned == "" || old.Release.Unversioned == "" || c.uninstall(old) != nil {
			continue
		}
		renders := slices.ContainsFunc(c.edits, func(e edit) bool { return e.object().Rendered != nil && e.object().Rendered.Release.ID == now.ID })
		if renders && old.Release.Version == now.Release.Version && old.Release.Unversioned != now.Release.Unversioned {
			f := now.Finding(ChartNotUpgraded, fmt.Sprintf("its chart is edited and keeps the version %s, so Flux goes on using the old one in every running cluster", now.Release.Version),
				"Raise the version in Chart.yaml, or set spec.chart.spec.reconcileStrategy: Revision.")
			f.File, f.Line = placeOfChart(c.After, now)
			findings = append(findings, f)
		}
	}
	return findings
}

func (c *Change) movedSources() (findings []finding.Finding) {
	for _, e := range c.edits {
		if e.old == nil || e.now == nil || e.now.File == "" || !c.After.IsLocal(e.now.ID) {
			continue
		}
		for _, f := range differing(field{from: e.old.Object, to: e.now.Object}) {
			if f.name == "spec.url" || strings.HasPrefix(f.name, "spec.ref") {
				found := e.now.Finding(SourceNotRehearsed, f.name+" changes. bringup serves the working tree in its place, so it cannot tell what a real cluster will find there",
					"Before you merge, make sure that this URL and ref exist, hold these files, and can be read with the cluster's login.", f.path...)
				found.Severity = finding.Warning
				findings = append(findings, found)
				break
			}
		}
	}
	return findings
}

// Deleted makes the finding for an environment that a change deletes.
func Deleted(env string, last *repo.Repository) finding.Finding {
	f := finding.Finding{Rule: EnvironmentRemoved, Severity: finding.Error, Object: object.ID{Kind: "Environment", Name: env}, Line: 1}
	f.Message = "the change deletes it. A cluster that still follows it stops getting updates, or prunes all that it has"
	f.Fix = fmt.Sprintf("If that is meant, approve it in bringup.yaml:\n  waivers:\n    - rule: %s\n      object: %s\n      reason: its cluster is gone", f.Rule, f.Object)
	if last != nil {
		if i := slices.IndexFunc(last.Objects(), func(o *repo.Object) bool { return o.File != "" }); i >= 0 {
			f.File, f.Line = last.Objects()[i].File, last.Objects()[i].Line
		}
	}
	return f
}

// counts matches what a message has of versions and numbers of objects, which change while its fault stays.
var counts = regexp.MustCompile(`v?\d+\.\d+\.\d+\S*|; \d+ (objects|units) .*|\d+ more`)

// Split parts findings into those that a change brings, and those that the old revision has too.
func (c *Change) Split(findings, old []finding.Finding) (brought, inherited []finding.Finding) {
	key := func(f finding.Finding) [4]string {
		return [4]string{f.Rule, string(f.Severity), f.Object.String(), counts.ReplaceAllString(f.Message, "")}
	}
	had := map[[4]string]int{}
	for _, f := range old {
		had[key(f)]++
	}
	for _, f := range findings {
		if had[key(f)]--; had[key(f)] >= 0 {
			inherited = append(inherited, f)
			continue
		}
		if f.Rule == check.UnreadValue && c.wasRead(f) {
			f.Message = strings.Replace(f.Message, "never reads", "no longer reads", 1)
		}
		brought = append(brought, f)
	}
	return brought, inherited
}

// wasRead reports whether the value of a finding was set before the change too.
func (c *Change) wasRead(f finding.Finding) bool {
	old := c.Before.Unit(f.Object)
	name := f.Message[strings.LastIndex(f.Message, " ")+1:]
	return old != nil && old.Release != nil && object.At(old.Release.Values, strings.Split(name, ".")...) != nil
}
