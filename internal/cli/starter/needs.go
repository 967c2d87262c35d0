// Package starter writes a first bringup.yaml for a repository.
package starter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/testenv/standin"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// needs is what an environment reads and no manifest creates.
type needs struct {
	// data holds the ConfigMaps and Secrets without which a unit cannot start.
	data map[object.ID]*data
	// outputs is keyed by Terraform object.
	outputs map[object.ID]*data
	// notes are for what may be no need at all, and so gets no stand-in.
	notes map[string]bool
}

type data struct {
	why    string
	values map[string]string
}

func entry(in map[object.ID]*data, id object.ID, why string) map[string]string {
	if in[id] == nil {
		in[id] = &data{why, map[string]string{}}
	}
	return in[id].values
}

func needsOf(r *repo.Repository) needs {
	n := needs{map[object.ID]*data{}, map[object.ID]*data{}, map[string]bool{}}
	for _, u := range r.Units {
		if u.Suspended {
			continue
		}
		if u.PostBuild != nil {
			n.addVariables(u, r.LeavesVariablesToFleet(u))
		}
		if u.ID.Is(object.HelmRelease) {
			n.addValues(r, u)
		}
		for _, o := range u.Objects {
			n.noteSecrets(r, o)
		}
	}
	n.leaveToBringup(r)
	return n
}

// leaveToBringup turns what a run supplies by itself into a note, which shows how to give it values.
func (n needs) leaveToBringup(r *repo.Repository) {
	for id := range n.data {
		if r.Maker(id) != nil {
			delete(n.data, id)
		}
	}
	for _, supplied := range standin.NewPlan(r, config.Settings{}, cluster.Capabilities{}, standin.Facts{}).Objects {
		if id := object.Of(supplied); id.Is(object.Secret, object.ConfigMap) {
			delete(n.data, id)
			n.notes[fmt.Sprintf("A run supplies a %s with placeholders. To give it values, list {name: %s, namespace: %s} under standIns.", id.Kind, id.Name, id.Namespace)] = true
		}
	}
}

func (n needs) addVariables(u *repo.Unit, wrapped bool) {
	var values map[string]string
	// Which of several sources gives a variable is not known; the result is the same.
	for _, from := range u.PostBuild.Absent {
		switch {
		case from.Optional && len(u.PostBuild.Undefined) == 0, repo.Unresolved(from.ID.String()):
		case from.Maker != nil && from.Maker.ID.Is(object.Terraform):
			values = entry(n.outputs, from.Maker.ID, "")
		default:
			values = entry(n.data, from.ID, u.ID.String()+" takes variables from it")
		}
	}
	for _, use := range u.PostBuild.Undefined {
		switch {
		case wrapped:
		case values != nil:
			values[use.Name] = repo.Placeholder
		default:
			// A stand-in would hide the fault.
			n.notes["The variable "+use.Name+" has no value in "+u.ID.String()+"; see bringup check."] = true
		}
	}
}

func (n needs) addValues(r *repo.Repository, u *repo.Unit) {
	for _, ref := range u.Spec().Values() {
		id := ref.ID
		if ref.Optional || r.Find(id) != nil || !id.Is(object.Secret, object.ConfigMap) || repo.Unresolved(id.String()) {
			continue
		}
		var values map[string]string
		if maker := r.Maker(id); maker != nil && maker.ID.Is(object.Terraform) {
			values = entry(n.outputs, maker.ID, "")
		} else {
			values = entry(n.data, id, u.ID.String()+" takes values from it")
		}
		key := cmp.Or(object.String(ref.Entry, "valuesKey"), "values.yaml")
		if values[key] = "{}"; object.String(ref.Entry, "targetPath") != "" {
			values[key] = repo.Placeholder
		}
	}
}

func (n needs) noteSecrets(r *repo.Repository, o *repo.Object) {
	if o.ID.Namespace == "" || o.ID.IsUnit() || o.ID.Kind == "Certificate" || object.IsFlux(o.ID.Group) && o.ID.Group != object.SourceGroup {
		return
	}
	for _, name := range secretNames(o.Object["spec"]) {
		if id := object.New(object.Secret, o.ID.Namespace, name); r.Find(id) == nil && r.Maker(id) == nil {
			n.notes[id.String()+" is named by "+o.ID.String()+". List it under secrets, unless a chart or controller makes it."] = true
		}
	}
}

// secretNames finds the usual ways of naming a Secret.
func secretNames(value any) []string {
	var names []string
	switch typed := value.(type) {
	case []any:
		for _, item := range typed {
			names = append(names, secretNames(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			switch {
			case key == "secretName" && !object.Bool(typed, "optional"):
				names = append(names, object.String(typed, key))
			case (key == "secretRef" || key == "secretKeyRef") && object.String(typed, key, "name") != "" && !object.Bool(typed, key, "optional"):
				names = append(names, object.String(typed, key, "name"))
			default:
				names = append(names, secretNames(typed[key])...)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
