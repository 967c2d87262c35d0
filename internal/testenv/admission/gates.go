package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Gates gives each of Flux's controllers a feature gate, as NAME=VALUE, unless it has a value for that gate.
func Gates(gates map[string]string) []Policy {
	if len(gates) == 0 {
		return nil
	}
	policy := Policy{name: "flux-gates", resources: resources("apps", "deployments"), labels: map[string]any{"app.kubernetes.io/part-of": "flux"}}
	for _, controller := range slices.Sorted(maps.Keys(gates)) {
		name, _, _ := strings.Cut(gates[controller], "=")
		own := container + ".?args.orValue([])"
		unset := fmt.Sprintf("!%s.exists(a, a.contains(%s))", own, Literal(name+"="))
		// It goes first, since tuning keeps its own flags last.
		withGate := Literal([]string{"--feature-gates=" + gates[controller]}) + " + " + own
		policy.mutations = append(policy.mutations, When(runs(controller)+" && "+unset, Set(containerPath+"/args", withGate)))
	}
	return []Policy{policy}
}
