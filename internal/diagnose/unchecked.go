package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// A run also shows the faults of check's rules, in what cannot be read offline: charts, and remote sources.
var (
	_ = recognize(check.TwoOwners, symptom{message: flux.OwnedByAnother, advise: refusal.ownedByAnother})
	_ = recognize(check.MissingVariables, symptom{message: flux.MissingVariables, patience: 30 * time.Second, advise: refusal.missingVariables})
	_ = recognize(check.UndefinedVariable, symptom{message: flux.VariableNotSet, patience: 2 * time.Second, advise: refusal.variableNotSet})
	_ = recognize(repo.BuildError, symptom{message: flux.BuildFailed, advise: refusal.buildFailed})
)

func (r refusal) ownedByAnother() advice {
	return advice{inValues, "Let one of the two own " + cmp.Or(r.match[1], "the object") + ": remove it from the other, or switch it off under spec.values."}
}

func (r refusal) missingVariables() advice {
	return advice{mentionBelow(r.match[2], "spec", "postBuild", "substituteFrom"), createFix(r.match[1], r.match[2])}
}

func (r refusal) variableNotSet() advice {
	name := r.match[1]
	at := field("spec", "postBuild")
	if declared := r.Repository.Unit(r.unit.ID); declared != nil {
		if i := slices.IndexFunc(declared.Objects, func(o *repo.Object) bool { return slices.Contains(o.Variables, name) }); i >= 0 {
			at = func(*repo.Object) (string, int) { return declared.Objects[i].PlaceOfVariable(name) }
		}
	}
	return advice{at, "Give ${" + name + "} a value under spec.postBuild or a default, or declare it under standIns.variables in bringup.yaml."}
}

func (r refusal) buildFailed() advice {
	if base := flux.RemoteBase.Part(r.text); base != "" {
		at := func(o *repo.Object) (string, int) { return r.Repository.PlaceOfBase(o, base) }
		return advice{at, "Correct the URL or the ref of the remote base " + base + "."}
	}
	if !r.unit.ID.Is(object.Kustomization) {
		return advice{firstOf("spec.resourcesTemplate", "spec.resources", "spec.kustomize"), "Make the templates and patches of " + r.unit.ID.String() + " build with its inputs."}
	}
	return advice{field("spec", "path"), "Make spec.path name a folder of its source that builds. To have bringup check find the line, " +
		"map that source to a local folder under sources in bringup.yaml."}
}
