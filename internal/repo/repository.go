// Package repo reads a Flux repository, as Flux would, into a graph of units and their objects.
package repo

import (
	"github.com/fluxcd/pkg/apis/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/manifest"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// Repository is one environment of a Flux repository.
type Repository struct {
	Dir, Env string
	// Revision is the commit, marked when the working tree differs from it.
	Revision string
	// Files is the working tree that was read.
	Files *snapshot.Snapshot
	// RunPlaceholder is Options.Placeholder.
	RunPlaceholder string
	// Units lists parents before their children.
	Units     []*Unit
	Trees     []*Tree
	Bootstrap Bootstrap
	Flux      Pin
	// Patches are the stand-in patches of the settings, for every Kustomization.
	Patches []kustomize.Patch
	// Supplied holds the stand-in ConfigMaps, Secrets and manifests of the settings.
	Supplied []*Object
	// Wrapped is set when bringup supplies the Kustomizations of a repository that has only components.
	Wrapped       bool
	InferredOrder []report.Dependency
	// Excluded lists the units that Options.Only removed from Units.
	Excluded []object.ID
	// LeftOut holds those units themselves.
	LeftOut []*Unit
	// UndeclaredBootstrap is a script or helmfile that installs things ahead of Flux, if beforeFlux is not set.
	UndeclaredBootstrap string
	// Unused lists the manifests and kustomizations that lie below a kustomization in use, and that nothing includes.
	Unused []string
	// Unread says, for files of the repository that Flux would apply, why they were not read. With any, nothing passes.
	Unread []string

	// Findings are the faults met while reading, such as a build error.
	Findings   []finding.Finding
	NotChecked []report.NotChecked
	StandIns   []report.StandIn

	// remote lists the units that have spec.kubeConfig.
	remote  []object.ID
	units   map[object.ID]*Unit
	objects map[object.ID]*Object
	// owners maps an object to the first unit that applies it.
	owners map[object.ID]*Unit
	// definitions maps a custom kind to its CRD.
	definitions map[schema.GroupKind]*Object
	// makers maps a Secret or an ExternalArtifact to the object that has a controller create it.
	makers map[object.ID]*Object
	// files is the whole working tree.
	files *snapshot.Snapshot
	// inputs maps each file that the environment reads to its content.
	inputs   map[string]snapshot.File
	settings config.Settings
}

// Bootstrap is what a cluster gets before Flux takes over.
type Bootstrap struct {
	// Before holds the objects of the beforeFlux setting.
	Before []*Object
	// Charts holds its charts.
	Charts []*Chart
	// Instance is the FluxInstance, the repository's own or a supplied one. It is nil for a classic bootstrap.
	Instance *Object
	// InstanceRelease is the HelmRelease whose chart makes Instance, and OperatorRelease that of the operator. Either may be nil.
	InstanceRelease, OperatorRelease *Object
	// Components holds the repository's own copy of Flux (gotk-components), built with its patches.
	Components []*Object
	// Namespace is where Flux runs.
	Namespace string
	// Sync starts the reconciliation once Flux is there: the root source and Kustomization, or the wrapper
	// of a Wrapped repository. It is empty when Instance has spec.sync.
	Sync []*Object
}

// Object is a manifest as Flux would apply it: built, patched and substituted.
type Object struct {
	*unstructured.Unstructured
	ID object.ID
	// File and Line locate its source. File is relative to Repository.Dir, and empty if bringup made the object.
	File string
	Line int
	// Variables lists the names that substitution looked up in it.
	Variables []string
	// Unsubstituted is the object before substitution, if it names a variable.
	Unsubstituted map[string]any
	// Encrypted is set when placeholders or a stand-in replace its SOPS values.
	Encrypted bool
	// Ciphertext then identifies those values.
	Ciphertext string
	// Rendered is set for an object that a chart made.
	Rendered *Rendered

	document *manifest.Document
	// fetched is set for an object from a source or a base that was downloaded. Its place is that of its unit.
	fetched bool
	// origin is set for an object that a Kustomization built.
	origin *origin
	// within is the path of its template in document, for an object of a ResourceSet.
	within []string
}

// Unit is a Kustomization, HelmRelease, ResourceSet or FluxInstance.
type Unit struct {
	*Object
	Parent *Unit
	// DependsOn holds units; for a ResourceSet it may also hold objects of any other kind.
	DependsOn []object.ID
	// Component and Layer are set when the unit applies, or comes from, <component>/{controllers,configs}.
	Component, Layer string
	// Suspended is set by spec.suspend.
	Suspended bool
	// Objects is what the unit applies; Known is false when that cannot be told offline.
	Objects []*Object
	Known   bool
	// Unread says why files of the repository that it builds could not be read without a cluster.
	Unread string
	// Unreachable says why the server of its chart, source or base did not answer.
	Unreachable string
	// Patches are stand-in patches for this Kustomization alone, such as those that replace SOPS values.
	Patches []kustomize.Patch
	// Source is what a Kustomization or HelmRelease reads from.
	Source object.ID
	// PostBuild is set when Flux substitutes variables in the unit's objects.
	PostBuild *PostBuild
	// Release is set for a HelmRelease whose chart was rendered.
	Release *Release

	// content is the source of a Kustomization, if that is known.
	content   *source
	rendering *rendering
}

// PostBuild is what substitution had to work with, and what it lacked.
type PostBuild struct {
	// Defined holds the names that have a value.
	Defined map[string]bool
	// Absent lists the entries of substituteFrom whose data no manifest or stand-in gives in time.
	Absent    []VariableSource
	Undefined []VariableUse
	// Unknown lists the variables whose value is a placeholder.
	Unknown []string
}

// VariableSource is an entry of substituteFrom.
type VariableSource struct {
	flux.Reference
	// Maker is the object that has a controller create it, if there is one.
	Maker *Object
}

// VariableUse is a variable in an object.
type VariableUse struct {
	Name   string
	Object *Object
}

// Tree is local content that replaces a source in the test cluster.
type Tree struct {
	// Name is unique in the repository, the same for each revision, and safe in a URL path and an OCI name.
	Name string
	// Kind is GitRepository, OCIRepository or ExternalArtifact.
	Kind     schema.GroupKind
	Snapshot *snapshot.Snapshot
	// Sources are the objects that it replaces.
	Sources []object.ID
	// URLs also select sources that only appear in the cluster, as from a chart; each has the form host/path.
	URLs []string
	// Except lists sources that have one of the URLs but mean other content, such as another branch.
	Except []object.ID
}
