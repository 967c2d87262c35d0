package flux

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
)

// Reference is a field that names another object.
type Reference struct {
	ID object.ID
	// Field is its path. A list index is a number.
	Field    []string
	Optional bool
	// Entry is the field's whole value.
	Entry map[string]any
}

// Source is the sourceRef or chartRef of a Kustomization, HelmRelease, HelmChart or Terraform. Without one, its ID is empty.
func (s Spec) Source() Reference {
	ref := Reference{Field: []string{"spec", "sourceRef"}}
	switch {
	case object.Map(s.fields, "chartRef") != nil:
		ref.Field = []string{"spec", "chartRef"}
	case s.ID.Is(object.HelmRelease):
		ref.Field = []string{"spec", "chart", "spec", "sourceRef"}
	}
	if ref.Entry = object.Map(s.manifest.Object, ref.Field...); ref.Entry != nil {
		ref.ID = s.inNamespace(ref.Entry)
		ref.ID.Group = object.SourceGroup
	}
	return ref
}

// Artifact returns the object whose artifact is read: the source, or the HelmChart that Flux makes from a chart template.
func (s Spec) Artifact() (object.ID, bool) {
	source := s.Source()
	if source.Field[1] == "chart" && source.ID.Name != "" {
		return object.New(object.HelmChart, source.ID.Namespace, s.ID.Namespace+"-"+s.ID.Name), true
	}
	return source.ID, source.ID.Name != ""
}

// Sources lists every source that an object reads from.
func (s Spec) Sources() []Reference {
	switch {
	case s.ID.Is(object.Kustomization, object.HelmRelease, object.HelmChart, object.Terraform):
		return []Reference{s.Source()}
	case s.ID.Is(object.ArtifactGenerator):
		return s.references(func(entry map[string]any) object.ID {
			id := s.inNamespace(entry)
			id.Group = object.SourceGroup
			return id
		}, "sources")
	case s.ID.Is(object.GitRepository):
		return s.references(func(entry map[string]any) object.ID {
			return object.New(object.GitRepository, s.ID.Namespace, object.String(entry, "repository", "name"))
		}, "include")
	}
	return nil
}

// Variables lists the ConfigMaps and Secrets of postBuild.substituteFrom.
func (s Spec) Variables() []Reference {
	return s.references(s.inNamespace, "postBuild", "substituteFrom")
}

// Values lists those of valuesFrom.
func (s Spec) Values() []Reference { return s.references(s.inNamespace, "valuesFrom") }

// Inputs lists the providers of inputsFrom. One that is selected by its labels has no name.
func (s Spec) Inputs() []Reference {
	return s.references(func(entry map[string]any) object.ID {
		return object.New(object.InputProvider, s.ID.Namespace, object.String(entry, "name"))
	}, "inputsFrom")
}

// ServiceAccount returns the account that Flux impersonates.
func (s Spec) ServiceAccount() (object.ID, bool) {
	name := object.String(s.fields, "serviceAccountName")
	return object.New(object.ServiceAccount, s.ID.Namespace, name), name != ""
}

// Needs lists every object without which Flux cannot reconcile this one.
func (s Spec) Needs() []object.ID {
	account, _ := s.ServiceAccount()
	ids := []object.ID{s.Source().ID, account}
	for _, ref := range slices.Concat(s.Values(), s.Variables(), s.Inputs()) {
		ids = append(ids, ref.ID)
	}
	if target, created := s.CreatedNamespace(); s.ID.Is(object.HelmRelease) && !created {
		ids = append(ids, target)
	}
	ids = append(ids, object.New(object.Namespace, "", object.String(s.fields, "storageNamespace")))
	for _, dependency := range s.DependsOn() {
		ids = append(ids, dependency.ID)
	}
	return slices.DeleteFunc(ids, func(id object.ID) bool { return id.Name == "" })
}

func (s Spec) inNamespace(entry map[string]any) object.ID {
	return object.Referenced(entry, s.ID.Namespace)
}

func (s Spec) references(read func(entry map[string]any) object.ID, path ...string) []Reference {
	var list []Reference
	for i, entry := range object.Maps(s.fields, path...) {
		field := slices.Concat([]string{"spec"}, path, []string{strconv.Itoa(i)})
		list = append(list, Reference{ID: read(entry), Field: field, Optional: object.Bool(entry, "optional"), Entry: entry})
	}
	return list
}

// CopyOf returns the ConfigMap or Secret from which a ResourceSet fills this one.
func (s Spec) CopyOf() (object.ID, bool) {
	namespace, name, copied := strings.Cut(s.operatorSetting("copyFrom"), "/")
	return object.New(schema.GroupKind{Kind: s.ID.Kind}, namespace, name), copied
}
