package repo

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

// ClusterVars is the ConfigMap, in the namespace of Flux, that receives Options.Variables.
const ClusterVars = "cluster-vars"

var variableName = regexp.MustCompile(`^[_a-zA-Z][_a-zA-Z0-9]*$`)

func (r *reader) variablesReadiness(u *Unit) readiness {
	worst := complete
	for _, from := range u.Spec().Variables() {
		switch _, found := r.data(from.ID, nil); {
		case found && r.owners[r.original(from.ID)] != nil:
		case found:
			worst = max(worst, onStandIns)
		case from.Optional:
			worst = max(worst, lacksOptional)
		default:
			worst = lacksValues
		}
	}
	return worst
}

// original follows the annotation by which a ResourceSet copies a ConfigMap or Secret.
func (r *reader) original(id object.ID) object.ID {
	for hops := 0; r.objects[id] != nil && hops < MaxUnitDepth; hops++ {
		original, copied := r.objects[id].Spec().CopyOf()
		if !copied {
			break
		}
		id = original
	}
	return id
}

// data returns what a ConfigMap or Secret will hold. Own is the version that the asking unit applies itself, if any.
func (r *reader) data(id object.ID, own *Object) (map[string]string, bool) {
	id = r.original(id)
	values, found := map[string]string{}, false
	if id == object.New(object.ConfigMap, r.Bootstrap.Namespace, ClusterVars) && len(r.opts.Variables) > 0 {
		values, found = maps.Clone(r.opts.Variables), true
	}
	if maker := r.makers[id]; maker != nil && maker.ID.Is(object.Terraform) {
		for _, t := range r.settings.StandIns.Terraform {
			if t.Name == maker.ID.Name && cmp.Or(t.Namespace, id.Namespace) == id.Namespace {
				maps.Copy(values, writtenOutputs(maker, t.Outputs, r.placeholder()))
				found = true
			}
		}
	}
	for _, o := range []*Object{r.standInData[id], r.objects[id], own} {
		if o != nil {
			maps.Copy(values, plainData(o))
			found = true
		}
	}
	return values, found
}

// writtenOutputs applies writeOutputsToSecret.outputs, whose entries are "name" or "name:key".
func writtenOutputs(terraform *Object, outputs map[string]string, placeholder string) map[string]string {
	listed := object.Strings(terraform.Object, "spec", "writeOutputsToSecret", "outputs")
	if len(listed) == 0 {
		return outputs
	}
	written := map[string]string{}
	for _, entry := range listed {
		name, key, _ := strings.Cut(entry, ":")
		written[cmp.Or(key, name)] = cmp.Or(outputs[name], placeholder)
	}
	return written
}

func plainData(o *Object) map[string]string {
	values := map[string]string{}
	for key, value := range object.Map(o.Object, "data") {
		values[key], _ = value.(string)
		if o.ID.Is(object.Secret) {
			decoded, _ := base64.StdEncoding.DecodeString(values[key])
			values[key] = string(decoded)
		}
	}
	for key, value := range object.Map(o.Object, "stringData") {
		values[key], _ = value.(string)
	}
	return values
}

// variables gathers a unit's values in Flux's order, with the stand-ins last. Secret tells those that a Secret gives.
func (r *reader) variables(u *Unit, own []*Object) (values map[string]string, secret map[string]bool, absent []VariableSource) {
	values, secret = map[string]string{}, map[string]bool{}
	for _, from := range u.Spec().Variables() {
		var self *Object
		if i := slices.IndexFunc(own, func(o *Object) bool { return o.ID == from.ID }); i >= 0 {
			self = own[i]
		}
		if _, found := r.data(from.ID, nil); !found && (self == nil || !from.Optional) {
			from.ID = r.original(from.ID)
			absent = append(absent, VariableSource{from, r.Maker(from.ID)})
		}
		data, _ := r.data(from.ID, self)
		maps.Copy(values, data)
		for name, value := range data {
			if secret[name] = from.ID.Is(object.Secret); secret[name] {
				redact.Add(value)
			}
		}
	}
	for name, value := range object.Map(u.Object.Object, "spec", "postBuild", "substitute") {
		values[name], _ = value.(string)
		delete(secret, name)
	}
	maps.Copy(values, r.settings.StandIns.Variables)
	return values, secret, absent
}

// substitute returns the objects of a build as postBuild leaves them.
func (r *reader) substitute(u *Unit, result *build.Result, objects []*Object, out *outcome) []*Object {
	postBuild := object.Map(u.Object.Object, "spec", "postBuild")
	if postBuild == nil {
		return objects
	}
	values, secret, absent := r.variables(u, objects)
	if len(values) == 0 && len(absent) == 0 && postBuild["substituteStrategy"] != "Always" {
		return objects
	}
	if u.File == "" && r.Wrapped {
		absent = nil // The wrapper's variables come from the settings alone.
	}
	u.PostBuild = &PostBuild{Defined: map[string]bool{}, Absent: absent}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] == r.placeholder() {
			u.PostBuild.Unknown = append(u.PostBuild.Unknown, name)
		}
		if u.PostBuild.Defined[name] = true; !variableName.MatchString(name) && len(objects) > 0 {
			out.findings = append(out.findings, u.Finding(mangledRule, "Flux refuses the variable name "+name,
				"Rename the key to letters, digits and underscores, or move it out of what postBuild reads.", "spec", "postBuild"))
		}
	}
	for i, built := range result.Objects {
		s, err := build.Substitute(built.JSON, values)
		if slices.ContainsFunc(s.Used, func(name string) bool { return secret[name] }) {
			learnSubstituted(built.JSON, values, secret)
		}
		if err != nil {
			out.findings = append(out.findings, substitutionFinding(objects[i], s, err))
		} else if built.JSON = s.JSON; s.Changed {
			before := objects[i].Object
			if objects[i] = u.content.object(built); len(s.Used) > 0 {
				objects[i].Unsubstituted = before
			}
		}
		objects[i].Variables = s.Used
		for _, name := range s.Undefined {
			u.PostBuild.Undefined = append(u.PostBuild.Undefined, VariableUse{name, objects[i]})
		}
	}
	return objects
}

// EscapeFix is the fix for a text that Flux should not substitute.
const EscapeFix = "If it is not meant for Flux, write $${…}, or annotate the object with kustomize.toolkit.fluxcd.io/substitute: disabled."

func substitutionFinding(o *Object, s build.Substitution, err error) finding.Finding {
	if s.Unparsed != "" {
		f := o.Finding(mangledRule, "Flux cannot read "+s.Unparsed+" as a variable: "+err.Error(), "Correct the expression. "+EscapeFix)
		if f.Line = o.LineWith(s.Unparsed); o.ID.Is(object.Secret) {
			f.Message = "Flux cannot read the text after a ${ as a variable"
		}
		return f
	}
	// The parser's own words may quote the object, which may be a Secret.
	f := o.Finding(mangledRule, "it is no longer a valid object once these variables are put in: "+strings.Join(s.Used, ", "),
		"Flux pastes values into YAML with the quotes removed. Put quotes inside the value, or use a block scalar (|).")
	f.Line = o.LineWith("${")
	return f
}

// LeavesVariablesToFleet is true of a component's Kustomization, if the settings do not say which variables its fleet gives.
func (r *Repository) LeavesVariablesToFleet(u *Unit) bool {
	return r.Wrapped && u.File == "" && len(r.settings.StandIns.Variables) == 0
}
