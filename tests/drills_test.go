package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/report"
)

func TestANetworkThatAProviderCannotMakeIsRefused(t *testing.T) {
	dir := fixturetest.Copy(t, "fixtures/own-cni")
	fixturetest.Embedded(t, "test", dir, "--env", "production").WantCode(2).WantOutput("bringup.yaml:3: cni:", "--provider kind")

	fixturetest.Edit(t, dir, "bringup.yaml", "workers: 2", "workers: 200")
	fixturetest.Bringup(t, "test", dir, "--env", "production").WantCode(2).WantOutput("workers: write a number from 0 to 10")
}

func TestARepositoryWithACNIIsToldOfTheSetting(t *testing.T) {
	dir := fixturetest.Copy(t, "fixtures/own-cni")
	fixturetest.Write(t, dir, "bringup.yaml", "")
	fixturetest.Bringup(t, "test", dir, "--env", "production").WantCode(3).WantOutput("second-cni", "cni/daemonset.yaml:1", "cni: none")
}

func TestACommitOfADrillReachesOnlyTheCluster(t *testing.T) {
	const page = "{apiVersion: v1, kind: ConfigMap, metadata: {name: page, namespace: default}, data: {edition: first}}\n"
	dir := t.TempDir()
	fixturetest.Write(t, dir, "clusters/test/page.yaml", page)
	fixturetest.Write(t, dir, "bringup.yaml", "version: 1\n")
	fixturetest.Write(t, dir, "features/drills.feature", `Feature: Drills
Scenario: applied
  When a commit replaces "first" with "second" in "clusters/test/page.yaml"
  Then every unit is Ready again
  And the ConfigMap "default/page" satisfies "data.edition == 'second'" within 1s
Scenario: undone
  Then every unit is Ready again
  And the ConfigMap "default/page" satisfies "data.edition == 'first'" within 1s
Scenario: refused
  When a commit replaces "name: page" with "name: Not_A_Name" in "clusters/test/page.yaml"
  Then every unit is Ready again
Scenario: needs containers
  When the node of the leading "source-controller" is stopped
`)
	run := fixturetest.Embedded(t, "test", dir, "--env", "test").WantCode(1)
	for i, want := range []struct {
		status report.Status
		reason string
	}{{report.Passed, ""}, {report.Passed, ""}, {report.Failed, "Not_A_Name"}, {report.Skipped, "containers do not run"}} {
		if got := run.Report.Scenarios[i+1]; got.Status != want.status || !strings.Contains(got.Reason, want.reason) {
			t.Errorf("%q is %s: %s", got.Name, got.Status, got.Reason)
		}
	}
	if data, err := os.ReadFile(filepath.Join(dir, "clusters/test/page.yaml")); string(data) != page {
		t.Errorf("the repository was changed: %q, %v", data, err)
	}
}
