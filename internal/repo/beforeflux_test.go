package repo_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo/repotest"
)

func TestABadEarlyChartIsRefusedWithItsLine(t *testing.T) {
	for entry, want := range map[string]string{
		"{release: flux-system/brokr}":                        `no HelmRelease flux-system/brokr. Did you mean`,
		"{release: broker, values: nowhere.yaml}":             "nowhere.yaml is not there",
		"{release: broker, values: cluster}":                  "cluster is not there",
		"{release: broker, version: 1.0.0}":                   "go with chart",
		"{release: broker, only: CRDs}":                       `did you mean "crds"`,
		"{release: broker, path: setup}":                      "give one of",
		"{path: setup, only: crds}":                           "go with release or chart",
		"{chart: broker}":                                     "beside the URL of its repository",
		"{chart: broker, repository: 'file:///charts'}":       "must start with https://",
		"{chart: 'oci://registry.example.com/flux-operator'}": "which bringup does itself",
		"../setup": "inside the repository",
	} {
		dir := repotest.Copy(t, "../../fixtures/before-flux")
		repotest.Write(t, dir, repotest.File("bringup.yaml", "path: cluster\nbeforeFlux:\n  - "+entry+"\n"))
		_, _, err := repotest.Read(t, dir, "default")
		if !errors.As(err, &config.UsageError{}) || !strings.HasPrefix(err.Error(), "bringup.yaml:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}

func TestAFaultThatHidesAnEarlyReleaseIsToldInItsPlace(t *testing.T) {
	dir := repotest.Copy(t, "../../fixtures/before-flux")
	repotest.Write(t, dir, repotest.File("cluster/kustomization.yaml", "resources: [missing.yaml]\n"))
	r, _ := repotest.Load(t, dir, "production")
	if len(r.Findings) == 0 || !strings.Contains(fmt.Sprint(r.NotChecked), "the entry is left out") {
		t.Errorf("found %v, and did not check %v", r.Findings, r.NotChecked)
	}
}
