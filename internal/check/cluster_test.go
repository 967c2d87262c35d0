package check_test

import (
	"strings"
	"testing"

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
	const want, says = "error second-cni a/a.yaml:2", "cni: none"
	runTwins(t, []twin{
		{"a DaemonSet", app("", agent("net")) + own, "cni: none", "", want, says},
		{"a chart", app("", cilium(""), charts) + own, "cni: none", "", want, says},
		{"an OCI chart", byReference + onKind, "tetragon", "cilium", want, says},
		{"an add-on is none", app("", agent("multus")) + onKind, "multus", "flannel", want, says},
		{"nor is a chained one", app("", cilium("values: {cni: {chainingMode: aws-cni}}"), charts) + onKind, "aws-cni", "none", want, says},
		{"no provider is known", app("", agent("net")) + own, "provider: kind\ncni: none", "", "warning second-cni a/a.yaml:2", says},
	})
}
