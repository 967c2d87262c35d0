package admission_test

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

func TestTheSealsPolicies(t *testing.T) {
	client := clustertest.Embedded(t)
	pod := func(namespace, name, metadata, spec string) string {
		return `{apiVersion: v1, kind: Pod, metadata: {namespace: ` + namespace + `, name: ` + name + `, ` + metadata + `},
  spec: {containers: [{name: a, image: a}], ` + spec + `}}`
	}
	clustertest.Apply(t, client, pod("default", "early", "", ""))
	installed, err := admission.Install(t.Context(), client, slices.Concat(
		admission.PinnedHosts(map[string][]netip.Addr{"vault.example": {netip.MustParseAddr("192.0.2.7")}}),
		admission.SealedNodes("bringup.dev/sealed", "kube-public")))
	clustertest.Must(t, err)
	clustertest.Must(t, installed.AwaitBuiltIn(t.Context()))

	const alias, selector = `{"hostnames":["vault.example"],"ip":"192.0.2.7"}`, `"bringup.dev/sealed":"true"`
	for _, c := range []struct {
		document string
		has      []string
		lacks    string
	}{
		{pod("default", "plain", "", ""), []string{alias, selector}, "cilium"},
		{pod("default", "own", "", "nodeSelector: {a: b}, hostAliases: [{ip: 192.0.2.9, hostnames: [nas]}]"), []string{"192.0.2.9", alias, `"a":"b"`, selector}, "cilium"},
		{pod("kube-public", "guard", "", ""), []string{alias}, selector},
		{pod("default", "early", "labels: {a: b}", ""), nil, selector},
		{`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: cilium-config}, data: {datapath-mode: netkit}}`,
			[]string{`"datapath-mode":"veth"`, `"enable-host-legacy-routing":"true"`}, "netkit"},
		{`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: other}, data: {a: b}}`, nil, "routing"},
	} {
		text, err := json.Marshal(clustertest.Apply(t, client, c.document).Object)
		clustertest.Must(t, err)
		clustertest.Says(t, string(text), c.has...)
		if strings.Contains(string(text), c.lacks) {
			t.Errorf("%q is in %s", c.lacks, text)
		}
	}
}
