package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/finding"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

func TestASecondCNI(t *testing.T) {
	onKind, own := rt.File("bringup.yaml", "provider: kind\n"), rt.File("bringup.yaml", "provider: kind\ncni: none\n")
	agent := func(name string) string {
		return rt.Object("apps/v1", "DaemonSet", "kube-system/"+name, `spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, `+
			`spec: {containers: [{name: a, image: a}], volumes: [{name: config, hostPath: {path: /etc/cni/net.d/}}]}}}`)
	}
	cilium := func(spec string) string {
		return strings.Replace(release("net", spec), "chart: c,", "chart: cilium,", 1)
	}
	byReference := app("",
		rt.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/net", "spec: {interval: 1m, chartRef: {kind: OCIRepository, name: net}}"),
		rt.Object("source.toolkit.fluxcd.io/v1", "OCIRepository", "flux-system/net", `spec: {interval: 1m, url: "oci://charts.example.com/tetragon"}`))
	for _, tc := range []struct{ name, sound, old, with string }{
		{"a DaemonSet", app("", agent("net")) + own, "cni: none", ""},
		{"a chart", app("", cilium(""), charts) + own, "cni: none", ""},
		{"an OCI chart", byReference + onKind, "tetragon", "cilium"},
		{"an add-on is none", app("", agent("multus")) + onKind, "multus", "flannel"},
		{"nor is a chained one", app("", cilium("values: {cni: {chainingMode: aws-cni}}"), charts) + onKind, "aws-cni", "none"},
		{"embedded runs none", app("", agent("net")) + rt.File("bringup.yaml", "provider: embedded\n"), "embedded", "kind"},
	} {
		if findings, obstacle := forCluster(t, tc.sound); len(findings) > 0 || obstacle != "" {
			t.Errorf("%s: the sound twin gives %q and %s", tc.name, obstacle, describe(findings))
		}
		broken := strings.Replace(tc.sound, tc.old, tc.with, 1)
		if findings, obstacle := forCluster(t, broken); !strings.HasPrefix(describe(findings), "warning second-cni a/a.yaml:2") || !strings.Contains(obstacle, "cni: none") {
			t.Errorf("%s: the broken twin gives %q and %s", tc.name, obstacle, describe(findings))
		}
		if r := checked(t, broken); len(r.Findings) > 0 {
			t.Errorf("%s: check makes no cluster, and says %s", tc.name, describe(r.Findings))
		}
	}
	waived := app("", agent("net")) + rt.File("bringup.yaml", "provider: kind\nwaivers: [{rule: second-cni, reason: chained}]\n")
	if _, obstacle := forCluster(t, waived); obstacle != "" {
		t.Errorf("a waiver leaves the obstacle %q", obstacle)
	}
}

func TestTheVariablesOfAFleetAreNoFault(t *testing.T) {
	apps := rt.File("web/base/kustomization.yaml", "resources: [a.yaml]\n") + rt.File("web/base/a.yaml", charts, rt.ConfigMap("default/a", `k: "x${DOMAIN}"`)) +
		rt.File("web/test/kustomization.yaml", "resources: [../base]\n")
	if r := checked(t, apps); r.Verdict != finding.Pass || !strings.Contains(fmt.Sprint(r.NotChecked), "the variables DOMAIN") {
		t.Errorf("check gives %s, with %v", r.Verdict, r.NotChecked)
	}
	if _, obstacle := forCluster(t, apps); obstacle != "" {
		t.Errorf("with placeholders, the obstacle is %q", obstacle)
	}
	if _, obstacle := forCluster(t, apps+rt.File("bringup.yaml", "standIns: {off: [values]}\n")); !strings.Contains(obstacle, "DOMAIN") {
		t.Errorf("the obstacle is %q", obstacle)
	}
	if _, obstacle := forCluster(t, apps+rt.File("bringup.yaml", "standIns: {variables: {DOMAIN: a}}\n")); obstacle != "" {
		t.Errorf("with a value, the obstacle is %q", obstacle)
	}
}

func forCluster(t *testing.T, archive string) ([]finding.Finding, string) {
	t.Helper()
	return check.ForCluster(rt.Load(t, rt.New(t, archive), "test"))
}
