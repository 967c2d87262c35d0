package scenario

import (
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/report"
)

func TestARepositoryWithNoFeatureIsJudgedOnReadinessAndOrder(t *testing.T) {
	suite := mustLoad(t, Options{Dir: t.TempDir()})
	for name, c := range map[string]struct {
		change func(units []report.Unit)
		fault  string
	}{
		"in order":                         {func([]report.Unit) {}, ""},
		"one suspended":                    {func(u []report.Unit) { u[3] = report.Unit{ID: bystander, Suspended: true} }, ""},
		"a dependency for another cluster": {func(u []report.Unit) { u[0] = report.Unit{ID: controllers, Suspended: true} }, ""},
		"an early start":                   {func(u []report.Unit) { u[2].StartedAt = at(8) }, configs + " started 2.0s before " + controllers + " was Ready"},
		"never watched":                    {func(u []report.Unit) { u[3].StartedAt = nil }, bystander + " was not seen to start"},
		"a lost dependency": {
			func(u []report.Unit) { u[2].DependsOn = []string{"Kustomization/a/b"} }, "Kustomization/a/b was never seen Ready",
		},
		"a failure, and not what it blocks": {
			func(u []report.Unit) { u[0].Ready, u[0].BlockedBy, u[1].Ready = false, []string{release}, false }, "not Ready: " + release,
		},
	} {
		t.Run(name, func(t *testing.T) {
			world := settled()
			c.change(world.Units)
			outcomes := suite.Run(t.Context(), world)
			if len(outcomes) != 1 || outcomes[0].Name != BuiltIn {
				t.Fatalf("the outcomes are %+v", outcomes)
			}
			expectFault(t, outcomes[0], c.fault)
		})
	}
	if got := suite.Run(t.Context(), World{})[0]; !got.NoVerdict || got.Status == report.Passed {
		t.Errorf("with no unit, the outcome is %+v", got)
	}
}

func TestUnitSteps(t *testing.T) {
	world := settled()
	world.Units = append(world.Units,
		report.Unit{ID: "HelmRelease/shop/shop", Component: "shop", StartedAt: at(20)},
		report.Unit{ID: "HelmRelease/old/old", Suspended: true})
	for step, fault := range map[string]string{
		certsReady:                              "",
		`the configs of "certs" are Ready`:      "",
		`the unit "` + release + `" is Ready`:   "",
		`the unit "HelmRelease/certs" is Ready`: "",
		`the unit "dns/controllers" is Ready`:   "",
		`the component "shop" is Ready`:         "not Ready: HelmRelease/shop/shop\nin the step at line 3: the component \"shop\" is Ready",
		`the component "cert" is Ready`:         "the choices are certs, dns, shop",
		`the configs of "dns" are Ready`:        "the choices are certs\n",
		`the unit "controllers" is Ready`:       "fits several units: write one of " + controllers + ", " + bystander,
		`the unit "old" is Ready`:               "suspended",
		`the unit "${WHICH}" is Ready`:          "WHICH",
		`the unit "${WHICH:=}" is Ready`:        "nothing here is",
		`the component "${WHICH:=}" is Ready`:   "nothing here is",
		`the component "certs" needed no retry`: "",
		`the component "dns" needed no retry`:   "Ready only at attempt 2: no route",
		`the component "shop" needed no retry`:  "not Ready",

		`the controllers of "certs" were Ready before the configs of "certs" started`: "",
		`the configs of "certs" were Ready before the controllers of "certs" started`: controllers + " started 12s before " + configs + " was Ready",
		`the component "dns" was Ready before the component "certs" started`:          controllers + " started 5.0s before",
		`the component "shop" was Ready before the component "certs" started`:         "was never seen Ready",
		`the component "dns" was Ready before the component "absent" started`:         "nothing here is",
	} {
		t.Run(step, func(t *testing.T) {
			got := try(t, world, step)
			if expectFault(t, got, fault); got.Blocked != strings.Contains(step, `"shop"`) {
				t.Errorf("only the shop is not Ready, and blocked is %t", got.Blocked)
			}
		})
	}
}

func TestAUnitThatWasSeenLateNeitherPassesNorFailsAStepOnOrder(t *testing.T) {
	world := settled()
	world.Units[0].SeenLate, world.Units[0].ReadyAt = true, at(30)
	if got := try(t, world, BuiltIn); got.Status != report.Passed {
		t.Errorf("the declared order gave %+v", got)
	}
	world.Units[3].SeenLate, world.Units[3].StartedAt = true, at(40)
	for _, step := range []string{
		`the controllers of "certs" were Ready before the configs of "certs" started`,
		`the configs of "certs" were Ready before the component "dns" started`,
		`the component "certs" needed no retry`,
	} {
		if got := try(t, world, step); !got.NoVerdict {
			t.Errorf("%s gave %+v", step, got)
		}
	}
}
