package scenario

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/report"
)

func TestOutcomesComeInFileOrderWithTheirPlaces(t *testing.T) {
	suite := mustLoad(t, withFeature(t, `Feature: F
@serial
Scenario: first
* `+certsReady+`
Scenario Outline: a component
* the component "<name>" is Ready
Examples:
| name   |
| dns    |
| absent |
`))
	world, told := settled(), 0
	world.Done = func(report.Scenario) { told++ }
	for range 2 {
		var got []string
		for _, s := range suite.Run(t.Context(), world) {
			got = append(got, string(s.Status)+" "+s.Name+" "+s.Place())
		}
		if want := []string{
			"passed " + BuiltIn + " ", "passed first features/a.feature:3",
			"passed a component (dns) features/a.feature:9", "failed a component (absent) features/a.feature:10",
		}; !slices.Equal(got, want) {
			t.Errorf("got %q\nwant %q", got, want)
		}
	}
	if told != 8 {
		t.Errorf("Done was called %d times in two runs of four scenarios", told)
	}
}

func TestASkipSaysWhy(t *testing.T) {
	const request = `a request for "https://a.test" through the Gateway "a/b" returns 200`
	for reason, c := range map[string]struct {
		feature string
		change  func(*World)
	}{
		"it is only for production": {"@env:production\n" + oneScenario(certsReady), func(*World) {}},
		"only 'bringup gate' makes": {oneScenario("the cluster is upgraded"), func(*World) {}},
		"it names certs":            {oneScenario(certsReady), without("certs")},
		"it names shop":             {"@component:shop\n" + oneScenario(certsReady), without("shop")},
		"@slow: in a hurry":         {"@slow\n" + oneScenario(certsReady), func(w *World) { w.Skip = map[string]string{"slow": "in a hurry"} }},
		"not Ready: " + release:     {oneScenario(request), func(w *World) { w.Units[1].Ready = false }},
		"@workloads: no containers": {
			oneScenario(request), func(w *World) { w.Skip = map[string]string{Dataplane: "no proxy", Workloads: "no containers"} },
		},
	} {
		world := settled()
		c.change(&world)
		expect(t, mustLoad(t, withFeature(t, c.feature)).Run(t.Context(), world)[1], report.Skipped, reason)
	}
	expectFault(t, mustLoad(t, withFeature(t, "@env:production @env:staging\n"+oneScenario(certsReady))).Run(t.Context(), settled())[1], "")
}

func TestAStoppedRunHasNoVerdictAndLeavesNothing(t *testing.T) {
	api, world := newAPI(t)
	ctx, stop := context.WithCancelCause(t.Context())
	api.on("ConfigMap", func(fields) { time.AfterFunc(50*time.Millisecond, func() { stop(errors.New("interrupted")) }) })
	feature := oneScenario(under("I apply this manifest:", configMap), `the Secret "never" exists within 1h`)
	got := mustLoad(t, withFeature(t, feature)).Run(ctx, world)[1]
	expect(t, got, report.Skipped, "the run was stopped: interrupted")
	if left := api.made(); !got.NoVerdict || len(left) > 0 {
		t.Errorf("the outcome is %+v, and %v is left", got, left)
	}
}

func TestALostServerIsNotTheRepositorysFault(t *testing.T) {
	t.Parallel()
	api, world := newAPI(t)
	api.Close()
	for _, step := range []string{`the Secret "a/b" exists`, `the Secret "a/b" does not exist`} {
		if got := try(t, world, step+" within 50ms"); !got.NoVerdict || got.Status != report.Skipped {
			t.Errorf("%s: the outcome is %+v", step, got)
		}
	}
}

func TestScenariosSpanOneUpgrade(t *testing.T) {
	const old, upgraded, fresh = `the ConfigMap "apps/old" exists within 50ms`, "the cluster is upgraded", `the ConfigMap "apps/new" exists within 50ms`
	feature := oneScenario(old, upgraded, fresh) + "Scenario: too early\n* " + fresh + "\n* " + upgraded + "\nScenario: afterwards\n* " + fresh + "\n"
	// More scenarios wait at the upgrade than otherwise run at once.
	for range 2 * parallelism {
		feature += "Scenario: waits\n* " + old + "\n* " + upgraded + "\n"
	}
	suite := mustLoad(t, withFeature(t, feature))
	run := func(units []report.Unit, err error) []report.Scenario {
		api, world := newAPI(t)
		api.put("ConfigMap", "apps/old", fields{})
		calls := 0
		world.Upgrade = func(context.Context) ([]report.Unit, error) {
			calls++
			api.remove("ConfigMap", "apps/old")
			api.put("ConfigMap", "apps/new", fields{})
			return units, err
		}
		outcomes := suite.Run(t.Context(), world)
		if calls != 1 {
			t.Errorf("the cluster was upgraded %d times", calls)
		}
		return outcomes
	}

	for _, got := range run(settled().Units, nil) {
		expectFault(t, got, map[string]string{"too early": "ConfigMap/apps/new does not exist"}[got.Name])
	}
	broken := settled().Units
	broken[1].Ready = false
	outcomes := run(broken, nil)
	expectFault(t, outcomes[0], "not Ready: "+release)
	expect(t, outcomes[1], report.Skipped, "not Ready: "+release)

	for _, got := range run(nil, errors.New("the registry is down")) {
		if got.Name != "too early" && !got.NoVerdict {
			t.Errorf("after an upgrade with no verdict, the outcome is %+v", got)
		}
	}
}

// without leaves a component out of a world.
func without(component string) func(*World) {
	return func(w *World) {
		w.LeftOut = func(words []string) string {
			if slices.Contains(words, component) {
				return "it names " + component
			}
			return ""
		}
	}
}
