package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// ImmutableField is a rule.
var ImmutableField = define("immutable-field", "A change touches a field that cannot be changed in place.",
	symptom{message: flux.Immutable, advise: refusal.immutable})

func (r refusal) immutable() advice {
	name := cmp.Or(flux.InvalidField.Part(r.text), "spec")
	if name == "spec" && r.object != nil && r.object.ID.Is(object.StatefulSet) {
		name = r.changedInStatefulSet()
	}
	return r.atField(name, "", "Keep %s as it was, or give the object a new name. To replace it in place, with downtime, delete it first or have Flux force it.")
}

// changedInStatefulSet finds the field that the API server leaves unnamed.
func (r refusal) changedInStatefulSet() string {
	live := r.Objects[r.object.ID]
	if live == nil {
		return "spec"
	}
	for _, fixed := range []string{"selector", "serviceName", "podManagementPolicy", "volumeClaimTemplates"} {
		for path, text := range object.Leaves(object.At(r.object.Object, "spec", fixed)) {
			path = append([]string{"spec", fixed}, path...)
			if fmt.Sprint(object.At(live.Object, path...)) != text {
				return strings.Join(path, ".")
			}
		}
	}
	return "spec"
}
