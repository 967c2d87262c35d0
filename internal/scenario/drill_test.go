package scenario

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// rehearsal notes what a drill asks for.
type rehearsal struct {
	Drill
	readyAt  map[string]time.Time
	recovers bool
	asked    []string
}

func (r *rehearsal) NodesReadyAt() map[string]time.Time { return r.readyAt }

func (r *rehearsal) Repository() *repo.Repository {
	return &repo.Repository{Files: snapshot.Of([]snapshot.File{{Path: "a.yaml", Data: []byte("one")}})}
}

func (r *rehearsal) Commit(_ context.Context, changed ...snapshot.File) error {
	r.asked = append(r.asked, "commit "+string(changed[0].Data))
	return nil
}

func (r *rehearsal) Revert(context.Context) error {
	r.asked = append(r.asked, "revert")
	return nil
}

func (r *rehearsal) Recover(context.Context, time.Duration) (Recovery, error) {
	r.asked = append(r.asked, "recover")
	return Recovery{Up: r.recovers, Causes: []string{"the cause"}}, nil
}

func TestADrillIsUndone(t *testing.T) {
	const commit = "Scenario: S\n" + `* a commit replaces "one" with "two" in "./a.yaml"` + "\n"
	suite := mustLoad(t, withFeature(t, "Feature: F\n"+commit+commit))
	once := []string{"commit two", "revert", "recover"}

	sound := &rehearsal{recovers: true}
	expect(t, suite.Run(t.Context(), World{Drill: sound})[2], report.Passed, "")
	broken := &rehearsal{}
	outcomes := suite.Run(t.Context(), World{Drill: broken})
	expect(t, outcomes[1], report.Failed, "the cluster did not recover: the cause")
	expect(t, outcomes[2], report.Skipped, `did not recover from "S"`)
	if !slices.Equal(sound.asked, slices.Concat(once, once)) || !slices.Equal(broken.asked, once) {
		t.Errorf("asked for %q and %q", sound.asked, broken.asked)
	}
}

func TestTheNodesWereNotReadyUntilAUnitStarted(t *testing.T) {
	started := time.Now()
	units := []report.Unit{{ID: "Kustomization/flux-system/cni", Ready: true, StartedAt: &started}}
	for fault, readyAt := range map[string]map[string]time.Time{
		"":                          {"a": started.Add(time.Second)},
		"node b was Ready":          {"a": started.Add(time.Second), "b": started.Add(-time.Second)},
		"no node ever became Ready": nil,
	} {
		expectFault(t, try(t, World{Units: units, Drill: &rehearsal{readyAt: readyAt}}, `the nodes were NotReady until the unit "cni" started`), fault)
	}
}

func TestOnlyTheCNIsDocumentIsRemoved(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n"} {
		file := strings.ReplaceAll("a: 1\n---\n# The CNI\nb: 2\nc: |\n  ---\n--- # Next\nd: 4", "\n", newline)
		for line, want := range map[int]string{1: "--- # The CNI b: 2 c: | --- --- # Next d: 4", 4: "a: 1 --- --- # Next d: 4", 8: "a: 1 --- # The CNI b: 2 c: | --- --- # Next"} {
			if got := strings.Join(strings.Fields(string(blankDocument([]byte(file), line))), " "); got != want {
				t.Errorf("without line %d: %q, want %q", line, got, want)
			}
		}
	}
}

func TestDrillsThatCannotRunAreRefused(t *testing.T) {
	for want, steps := range map[string][]string{
		"is not one of source-controller": {`the node of the leading "flux" is stopped`},
		"needs an earlier one":            {"the next commit restores the repository"},
		"cannot span the upgrade":         {"the cluster is upgraded", "a commit removes the CNI"},
	} {
		if _, err := Load(withFeature(t, oneScenario(steps...))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", steps, err, want)
		}
	}
}
