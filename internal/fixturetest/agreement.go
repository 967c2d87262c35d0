package fixturetest

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/check/order"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
)

// Every run that a test starts is compared with check. What differs goes to the file that this variable names, and fails the test.
const disagreementsVariable = "BRINGUP_TEST_DISAGREEMENTS"

func compareWithCheck(in *run.Input, facts *order.Facts, outcome run.Outcome) {
	if lines := Disagreements(in, facts, outcome); len(lines) > 0 {
		_ = os.WriteFile(os.Getenv(disagreementsVariable), []byte(strings.Join(lines, "\n")), 0o600)
	}
}

// Disagreements lists where check and a cluster differ: in what each Ready unit applied, and in the findings of the order proof.
func Disagreements(in *run.Input, facts *order.Facts, outcome run.Outcome) (lines []string) {
	for _, applied := range facts.Units {
		id := object.Of(applied.Unstructured)
		isReady := slices.ContainsFunc(outcome.Units, func(u report.Unit) bool { return u.ID == id.String() && u.Ready })
		if u := in.Repository.Unit(id); isReady && u != nil && u.Known && u.Release != nil && wasInstalled(applied) {
			lines = append(lines, compareRelease(u, applied)...)
		}
	}
	offline, _ := check.Run(in.Repository, in.Settings)
	declared, seen := gaps(offline), gaps(outcome.Findings)
	allRead := !slices.ContainsFunc(in.Repository.Units, func(u *repo.Unit) bool { return !u.Known && !u.Suspended && !u.ID.Is(object.FluxInstance) })
	for _, gap := range seen {
		if allRead && !slices.Contains(declared, gap) {
			lines = append(lines, "only the run finds "+gap)
		}
	}
	for _, gap := range declared {
		// A run proves nothing of the units that a fault kept from starting.
		if outcome.Up && !slices.Contains(seen, gap) {
			lines = append(lines, "only check finds "+gap)
		}
	}
	return lines
}

func gaps(findings []finding.Finding) (list []string) {
	for _, f := range findings {
		if order.Finds(f) && f.Severity == finding.Error {
			list = append(list, f.Rule+" "+f.Object.String())
		}
	}
	return list
}

func compareRelease(u *repo.Unit, applied order.Unit) (lines []string) {
	differs := func(id object.ID, how string) { lines = append(lines, fmt.Sprintf("%s of %s: %s", id, u.ID, how)) }
	stored := map[object.ID]*unstructured.Unstructured{}
	for _, o := range applied.Rendered {
		stored[object.Of(o)] = o
	}
	for _, o := range u.Objects {
		theirs := stored[o.ID]
		delete(stored, o.ID)
		switch {
		case o.Rendered.Lookup || o.Rendered.Upfront:
		case o.IsHook():
			if !slices.Contains(applied.Hooks, o.ID) {
				differs(o.ID, "the hook did not run")
			}
		case theirs == nil && !o.Rendered.IfServed:
			differs(o.ID, "Flux did not apply it")
		case theirs != nil:
			for _, path := range differingFields(o, theirs) {
				differs(o.ID, strings.Join(path, ".")+" differs")
			}
		}
	}
	for id := range stored {
		differs(id, "check did not render it")
	}
	return lines
}

// wasInstalled is false of a release that Flux took over or tried again, which a chart sees as an upgrade.
func wasInstalled(release order.Unit) bool {
	return !slices.ContainsFunc(object.Maps(release.Object, "status", "history"), func(entry map[string]any) bool { return object.Int(entry, "version") > 1 })
}

// helmMarks are added as an object is applied, so Helm's storage may lack them.
var helmMarks = []string{"app.kubernetes.io/managed-by", "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"}

func differingFields(ours *repo.Object, theirs *unstructured.Unstructured) (paths [][]string) {
	for _, fields := range []map[string]any{ours.Object, theirs.Object} {
		for path := range object.Leaves(fields) {
			isPath := func(other []string) bool { return slices.Equal(other, path) }
			if mine := unrevised(ours.Object, path); !repo.Unresolved(mine) && mine != unrevised(theirs.Object, path) &&
				!slices.Contains(helmMarks, path[len(path)-1]) && !slices.ContainsFunc(ours.Rendered.Random, isPath) && !slices.ContainsFunc(paths, isPath) {
				paths = append(paths, slices.Clone(path))
			}
		}
	}
	return paths
}

// revision is what Flux adds to a chart's version, for which check has zeros.
var revision = regexp.MustCompile(`(\.\d+[+_])[0-9a-f]+`)

func unrevised(fields map[string]any, path []string) string {
	return revision.ReplaceAllString(fmt.Sprint(object.At(fields, path...)), "$1")
}
