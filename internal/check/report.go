package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

// Report checks one environment, and gives the verdict.
func Report(r *repo.Repository, settings config.Settings) *report.Report {
	findings, notChecked := Run(r, settings)
	return Conclude(r, settings, findings, notChecked)
}

// Conclude gives the verdict on an environment with these findings.
func Conclude(r *repo.Repository, settings config.Settings, findings []finding.Finding, notChecked []report.NotChecked) *report.Report {
	result := &report.Report{SchemaVersion: report.SchemaVersion, Command: "check", Env: r.Env, Revision: r.Revision,
		Units: r.Report(), StandIns: r.StandIns, InferredOrder: r.InferredOrder, Findings: findings, NotChecked: notChecked}
	if !settings.Policy().Rejects(result.Findings) {
		result.Error = cmp.Or(Vacuous(r), Unreachable(r), unreadOffline(r))
	}
	result.Conclude(settings.Policy())
	return result
}

// Unreachable says which servers did not answer, or returns "".
func Unreachable(r *repo.Repository) string {
	var reasons []string
	for _, u := range r.Units {
		if u.Unreachable != "" && !slices.Contains(reasons, u.Unreachable) {
			reasons = append(reasons, u.Unreachable)
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	return strings.Join(reasons, "\n") + "\nTo check the rest without these, pass --offline."
}

// unreadOffline says which of the repository's own files only a cluster would read, or returns "".
func unreadOffline(r *repo.Repository) string {
	var reasons []string
	for _, u := range r.Units {
		if u.Unread != "" {
			reasons = append(reasons, u.ID.String()+": "+u.Unread)
		}
	}
	return notRead(reasons)
}

func notRead(reasons []string) string {
	if len(reasons) == 0 {
		return ""
	}
	return "some of the repository's own files were not read:\n" + strings.Join(reasons, "\n")
}

// Vacuous says why an environment can have no verdict, or returns "".
func Vacuous(r *repo.Repository) string {
	if r.Empty() {
		return "nothing was checked: the environment " + r.Env + " holds no object"
	}
	return notRead(r.Unread)
}

// Merge joins the reports of several environments. A finding that only some of them have says which.
func Merge(reports []*report.Report) *report.Report {
	if len(reports) == 1 {
		return reports[0]
	}
	merged := &report.Report{SchemaVersion: report.SchemaVersion, Command: "check", Revision: reports[0].Revision}
	var names []string
	for _, r := range reports {
		names = append(names, r.Env)
		merged.Error = cmp.Or(merged.Error, r.Error)
		merged.Units = append(merged.Units, r.Units...)
		merged.StandIns = append(merged.StandIns, r.StandIns...)
		merged.NotChecked = append(merged.NotChecked, r.NotChecked...)
		merged.InferredOrder = append(merged.InferredOrder, r.InferredOrder...)
	}
	merged.Env = strings.Join(names, ",")
	merged.Units = firstOfEach(merged.Units, func(u report.Unit) string { return u.ID })
	merged.StandIns = firstOfEach(merged.StandIns, itself)
	merged.NotChecked = firstOfEach(merged.NotChecked, itself)
	merged.InferredOrder = firstOfEach(merged.InferredOrder, itself)
	merged.Findings = mergeFindings(reports, func(r *report.Report) []finding.Finding { return r.Findings })
	merged.Waived = mergeFindings(reports, func(r *report.Report) []finding.Finding { return r.Waived })
	merged.Conclude(finding.Policy{})
	return merged
}

func mergeFindings(reports []*report.Report, of func(*report.Report) []finding.Finding) []finding.Finding {
	key := func(f finding.Finding) [5]string {
		return [5]string{f.Place(), f.Rule, f.Object.String(), f.Message, string(f.Severity)}
	}
	var all []finding.Finding
	environments := map[[5]string][]string{}
	for _, r := range reports {
		for _, f := range of(r) {
			all = append(all, f)
			environments[key(f)] = append(environments[key(f)], r.Env)
		}
	}
	all = finding.Distinct(all)
	for i, f := range all {
		if names := environments[key(f)]; len(names) < len(reports) {
			all[i].Message += " (in " + strings.Join(names, ", ") + ")"
		}
	}
	return all
}

func itself[T any](item T) T { return item }

func firstOfEach[T any, K comparable](items []T, key func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[key(item)]
		seen[key(item)] = true
		return repeated
	})
}
