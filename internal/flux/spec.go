package flux

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
)

// Spec is a typed view of what a unit or a source asks of Flux. It reads a manifest and a cluster's object alike,
// in any API version.
type Spec struct {
	ID       object.ID
	manifest *unstructured.Unstructured
	fields   map[string]any
}

// SpecOf returns the view of an object.
func SpecOf(u *unstructured.Unstructured) Spec {
	return Spec{ID: object.Of(u), manifest: u, fields: object.Map(u.Object, "spec")}
}

// Suspended reports whether Flux leaves the object alone.
func (s Spec) Suspended() bool {
	if s.ID.Group == object.OperatorGroup {
		return s.operatorSetting("reconcile") == "disabled"
	}
	return object.Bool(s.fields, "suspend")
}

func (s Spec) operatorSetting(name string) string {
	return object.String(s.manifest.Object, "metadata", "annotations", object.OperatorGroup+"/"+name)
}

// Remote reports whether the unit applies to another cluster.
func (s Spec) Remote() bool { return object.Map(s.fields, "kubeConfig") != nil }

// Path is the folder that a Kustomization builds, as it is written.
func (s Spec) Path() string { return object.String(s.fields, "path") }

// URL is where a source fetches from.
func (s Spec) URL() string { return object.String(s.fields, "url") }

// Prunes reports whether a Kustomization deletes the objects that leave its build.
func (s Spec) Prunes() bool { return object.Bool(s.fields, "prune") && !s.Suspended() }

// PrunesWhenDeleted reports whether deleting a Kustomization deletes its objects.
func (s Spec) PrunesWhenDeleted() bool {
	if policy := cmp.Or(object.String(s.fields, "deletionPolicy"), "MirrorPrune"); policy != "MirrorPrune" {
		return policy != "Orphan" && !s.Suspended()
	}
	return s.Prunes()
}

// TargetNamespace is where a unit puts its objects. It is empty for a Kustomization that leaves that to each.
func (s Spec) TargetNamespace() string {
	target := object.String(s.fields, "targetNamespace")
	if s.ID.Is(object.HelmRelease) {
		return cmp.Or(target, s.ID.Namespace)
	}
	return target
}

// CreatedNamespace returns the namespace that Helm makes for a release.
func (s Spec) CreatedNamespace() (object.ID, bool) {
	target := object.String(s.fields, "targetNamespace")
	return object.New(object.Namespace, "", target), target != "" && object.Bool(s.fields, "install", "createNamespace")
}

// StorageNamespace is where Helm keeps the record of a release.
func (s Spec) StorageNamespace() string {
	return cmp.Or(object.String(s.fields, "storageNamespace"), s.ID.Namespace)
}

// ReleaseName is the name that Flux gives the Helm release of a HelmRelease.
func (s Spec) ReleaseName() string {
	name := s.ID.Name
	if target := object.String(s.fields, "targetNamespace"); target != "" {
		name = target + "-" + name
	}
	name = cmp.Or(object.String(s.fields, "releaseName"), name)
	// Helm takes 53 characters, so Flux ends a longer name in a part of its hash.
	if len(name) > 53 {
		return fmt.Sprintf("%s-%x", name[:40], sha256.Sum256([]byte(name)))[:53]
	}
	return name
}

// InstallCRDs is what an install does with a chart's crds folder: Skip, Create or CreateReplace.
func (s Spec) InstallCRDs() string {
	if object.Bool(s.fields, "install", "skipCRDs") {
		return "Skip"
	}
	return cmp.Or(object.String(s.fields, "install", "crds"), "Create")
}

// UpgradeCRDs is the same for an upgrade.
func (s Spec) UpgradeCRDs() string { return cmp.Or(object.String(s.fields, "upgrade", "crds"), "Skip") }

// Timeout is how long a unit may wait for what it applied. Action is Helm's: install or upgrade.
func (s Spec) Timeout(action string) time.Duration {
	written := cmp.Or(object.String(s.fields, action, "timeout"), object.String(s.fields, "timeout"), s.operatorSetting("reconcileTimeout"))
	if limit, err := time.ParseDuration(written); err == nil {
		return limit
	}
	if s.ID.Is(object.Kustomization) {
		interval, _ := time.ParseDuration(object.String(s.fields, "interval"))
		return max(interval-30*time.Second, 30*time.Second)
	}
	return 5 * time.Minute
}

// Policy reads, in lower case, one of the labels or annotations by which any object steers Flux, such as "ssa".
func Policy(u *unstructured.Unstructured, name string) string {
	value := ""
	for _, group := range []string{object.KustomizeGroup, object.OperatorGroup} {
		key := group + "/" + name
		value = cmp.Or(value, object.String(u.Object, "metadata", "annotations", key), object.String(u.Object, "metadata", "labels", key))
	}
	return strings.ToLower(value)
}

// Overwrites is false for an object that tells Flux to give way to another writer.
func Overwrites(u *unstructured.Unstructured) bool {
	ssa := Policy(u, "ssa")
	return ssa != "ifnotpresent" && ssa != "ignore" && ssa != "merge" && Policy(u, "reconcile") != "disabled"
}
