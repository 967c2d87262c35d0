package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/report"
)

// repository writes files to a new folder.
func repository(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func withFeature(t *testing.T, text string) Options {
	t.Helper()
	return Options{Dir: repository(t, map[string]string{"features/a.feature": text})}
}

func mustLoad(t *testing.T, options Options) *Suite {
	t.Helper()
	suite, err := Load(options)
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

// oneScenario is a feature whose first step stands on line 3.
func oneScenario(steps ...string) string {
	return "Feature: F\nScenario: S\n* " + strings.Join(steps, "\n* ") + "\n"
}

// under puts a manifest under a step.
func under(step, manifest string) string {
	return step + "\n\"\"\"\n" + manifest + "\n\"\"\""
}

// try runs the steps as one scenario.
func try(t *testing.T, world World, steps ...string) report.Scenario {
	t.Helper()
	return mustLoad(t, withFeature(t, oneScenario(steps...))).Run(t.Context(), world)[1]
}

func expect(t *testing.T, got report.Scenario, status report.Status, reason string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Reason, reason) || status == report.Passed && got.Reason != "" {
		t.Errorf("%q is %s: %s\nwant %s: %s", got.Name, got.Status, got.Reason, status, reason)
	}
}

// expectFault wants a failure that says the reason, or a pass if there is none.
func expectFault(t *testing.T, got report.Scenario, reason string) {
	t.Helper()
	if reason == "" {
		expect(t, got, report.Passed, "")
	} else {
		expect(t, got, report.Failed, reason)
	}
}

func at(second int) *time.Time { return new(time.Date(2026, 3, 1, 12, 0, second, 0, time.UTC)) }

const (
	controllers = "Kustomization/certs/controllers"
	release     = "HelmRelease/certs/certs"
	configs     = "Kustomization/certs/configs"
	bystander   = "Kustomization/dns/controllers"
)

// settled is a cluster that came up in order.
func settled() World {
	return World{Env: "staging", Units: []report.Unit{
		{ID: controllers, Component: "certs", Layer: "controllers", Ready: true, StartedAt: at(0), ReadyAt: at(10)},
		{ID: release, Component: "certs", Layer: "controllers", Ready: true, StartedAt: at(1), ReadyAt: at(9)},
		{ID: configs, Component: "certs", Layer: "configs", Ready: true, StartedAt: at(11), ReadyAt: at(12), DependsOn: []string{controllers}},
		{ID: bystander, Component: "dns", Layer: "controllers", Ready: true, StartedAt: at(0), ReadyAt: at(5), FailedAttempts: 1, Retries: []string{"no route"}},
	}}
}
