package admission

import (
	"maps"
	"net/netip"
	"slices"
)

// NewPod leaves out the mirrors of static pods. A pod's spec cannot be changed later.
const NewPod = `request.operation == "CREATE" && has(object.spec) && !("kubernetes.io/config.mirror" in object.metadata.?annotations.orValue({}))`

// PinnedHosts puts names into each pod's /etc/hosts. A name whose addresses rotate then leads to those that are open.
// A pod's own entries come first.
func PinnedHosts(hosts map[string][]netip.Addr) []Policy {
	var aliases []any
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		for _, address := range slices.SortedFunc(slices.Values(hosts[name]), netip.Addr.Compare) {
			aliases = append(aliases, map[string]any{"ip": address.String(), "hostnames": []string{name}})
		}
	}
	if len(aliases) == 0 {
		return nil
	}
	return []Policy{{
		name: "allowed-hosts", resources: resources("", "pods"), condition: NewPod,
		mutations: []string{All(
			When("!has(object.spec.hostAliases)", Set("/spec/hostAliases", "[]")),
			Literal(aliases)+".map(alias, "+SetPatch(`"/spec/hostAliases/-"`, "alias")+")",
		)},
	}}
}

// SealedNodes keeps pods off a cloud's node until it has a label, but for those of one namespace.
// It also has Cilium hand packets to the node's IP stack, where the seal is.
func SealedNodes(label, exceptNamespace string) []Policy {
	const field = "/spec/nodeSelector"
	return []Policy{
		{
			name: "sealed-nodes", resources: resources("", "pods"), condition: NewPod + " && request.namespace != " + Literal(exceptNamespace),
			mutations: []string{All(
				When("!has(object.spec.nodeSelector)", Set(field, "{}")),
				"["+SetPatch(Literal(field+"/")+" + jsonpatch.escapeKey("+Literal(label)+")", `"true"`)+"]",
			)},
		},
		{
			name: "cilium-routing", resources: resources("", "configmaps"), condition: `object.metadata.?name.orValue("") == "cilium-config" && has(object.data)`,
			mutations: []string{All(Set("/data/enable-host-legacy-routing", `"true"`), Set("/data/datapath-mode", `"veth"`))},
		},
	}
}
