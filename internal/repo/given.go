package repo

import (
	"path"
	"regexp"
	"slices"

	"github.com/bringup-dev/bringup/internal/object"
)

// BeforeFlux returns what a cluster has when Flux starts, as far as the files tell.
func (r *Repository) BeforeFlux() map[object.ID]bool {
	b, given := r.Bootstrap, map[object.ID]bool{}
	objects := slices.Concat(b.Before, b.Components, b.Sync, r.Supplied)
	for _, c := range b.Charts {
		if objects = append(objects, c.Objects...); c.HelmRelease != nil && !c.CRDsOnly() {
			given[object.New(object.Namespace, "", c.HelmRelease.Spec().TargetNamespace())] = true
		}
		given[object.New(object.Namespace, "", c.Namespace)] = true
	}
	for _, u := range r.Units {
		if b.Instance != nil && u.Object == b.OperatorRelease {
			objects = append(objects, u.Objects...)
		}
	}
	for _, o := range objects {
		// What is put there first gets its namespace first.
		given[o.ID], given[object.New(object.Namespace, "", o.ID.Namespace)] = true, true
	}
	for kind, crd := range r.definitions {
		// A Flux that installs itself may run the operator as one more application.
		given[crd.ID] = given[crd.ID] || object.IsFlux(kind.Group) && (kind.Group != object.OperatorGroup || b.Instance != nil)
	}
	for _, name := range append([]string{b.Namespace}, systemNamespaces...) {
		given[object.New(object.Namespace, "", name)] = true
	}
	return given
}

// Installs reports whether a release is there before Flux, which then only takes it over.
func (b Bootstrap) Installs(release *Unit) bool {
	return slices.ContainsFunc(b.Charts, func(c *Chart) bool { return c.HelmRelease == release.Object && !c.CRDsOnly() })
}

// IsLocal reports whether a source stands for a folder of the working tree.
func (r *Repository) IsLocal(source object.ID) bool {
	return slices.ContainsFunc(r.Trees, func(tree *Tree) bool { return slices.Contains(tree.Sources, source) })
}

var (
	// HelmfilePath matches the files of a helmfile.
	HelmfilePath = regexp.MustCompile(`(^|/)(helmfile[^/]*|helmfile(\.d)?/[^/]+)\.ya?ml(\.gotmpl)?$`)
	// bootstrapPath matches a path that speaks of setting a cluster up, and installsByHand a command that does.
	bootstrapPath  = regexp.MustCompile(`(?i)bootstrap`)
	installsByHand = regexp.MustCompile(`kubectl\b[^\n]*\b(apply|create)\b|helm\b[^\n]*\b(install|upgrade)\b|helmfile\b[^\n]*\b(apply|sync)\b|resource "helm_release"`)
)

// findBootstrapScript notes a file that installs things ahead of Flux, if the settings say nothing of that.
func (r *reader) findBootstrapScript() {
	if len(r.settings.BeforeFlux) > 0 {
		return
	}
	for _, file := range r.files.Files {
		if _, read := r.inputs[file.Path]; read || !bootstrapPath.MatchString(file.Path) || path.Ext(file.Path) == ".md" {
			continue
		}
		if HelmfilePath.MatchString(file.Path) {
			r.UndeclaredBootstrap = file.Path
			return
		}
		if r.UndeclaredBootstrap == "" && installsByHand.Match(file.Data) {
			r.UndeclaredBootstrap = file.Path
		}
	}
}
