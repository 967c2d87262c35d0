package change

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// immutable maps a built-in kind to the fields that the API server lets nobody change.
var immutable = map[string]string{
	"Deployment":            "spec.selector",
	"DaemonSet":             "spec.selector",
	"ReplicaSet":            "spec.selector",
	"StatefulSet":           "spec.selector spec.serviceName spec.podManagementPolicy spec.volumeClaimTemplates",
	"Job":                   "spec.selector spec.template spec.completionMode spec.podFailurePolicy spec.successPolicy spec.backoffLimitPerIndex",
	"Service":               "spec.clusterIP",
	"PersistentVolumeClaim": "spec.storageClassName spec.accessModes spec.volumeMode spec.volumeName spec.selector spec.dataSource spec.dataSourceRef",
	"PersistentVolume":      "spec.nfs spec.csi.driver spec.csi.volumeHandle spec.csi.volumeAttributes spec.hostPath.path spec.local spec.volumeMode",
	"Secret":                "type",
	"RoleBinding":           "roleRef.kind roleRef.name",
	"ClusterRoleBinding":    "roleRef.kind roleRef.name",
	"StorageClass":          "provisioner parameters reclaimPolicy volumeBindingMode",
	"CSIDriver":             "spec.attachRequired spec.volumeLifecycleModes",
	"PriorityClass":         "value preemptionPolicy",
	"IngressClass":          "spec.controller",
	"RuntimeClass":          "handler",

	"CustomResourceDefinition": "spec.scope spec.names.kind",
}

// defaults holds the value of a field that is not written. Where it is "any", the cluster chooses one.
var defaults = map[string]string{
	"podManagementPolicy": "OrderedReady", "volumeMode": "Filesystem", "type": "Opaque", "reclaimPolicy": "Delete", "volumeBindingMode": "Immediate",
	"completionMode": "NonIndexed", "attachRequired": "true", "preemptionPolicy": "PreemptLowerPriority", "apiVersion": "v1", "kind": "PersistentVolumeClaim",
	"phase": "Pending", "clusterIP": "any", "volumeName": "any", "storageClassName": "any", "dataSource": "any", "dataSourceRef": "any",
}

var neverChanges = regexp.MustCompile(`^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$`)

// fixedFields lists the paths of an object that cannot change.
func (c *Change) fixedFields(e edit) (paths [][]string) {
	if object.IsBuiltIn(e.now.ID.Group) {
		for name := range strings.FieldsSeq(immutable[e.now.ID.Kind]) {
			paths = append(paths, strings.Split(name, "."))
		}
	}
	if object.Bool(e.old.Object, "immutable") {
		paths = append(paths, []string{"data"}, []string{"stringData"}, []string{"binaryData"}, []string{"immutable"})
	}
	if crd := c.After.Definition(e.now.ID.GroupKind()); crd != nil {
		for _, version := range object.Maps(crd.Object, "spec", "versions") {
			walkSchema(object.Map(version, "schema", "openAPIV3Schema"), nil, func(path []string, node map[string]any) {
				isFixed := func(rule map[string]any) bool { return neverChanges.MatchString(object.String(rule, "rule")) }
				// Such a rule only applies to a field that is set before and after.
				if version["name"] == e.now.GroupVersionKind().Version && slices.ContainsFunc(object.Maps(node, "x-kubernetes-validations"), isFixed) &&
					object.At(e.old.Object, path...) != nil && object.At(e.now.Object, path...) != nil {
					paths = append(paths, path)
				}
			})
		}
	}
	return paths
}

// refused returns the first field of an edit that the API server would not let change.
func (c *Change) refused(e edit) (field, bool) {
	fixed := c.fixedFields(e)
	for _, f := range differing(field{from: e.old.Object, to: e.now.Object}) {
		isFixed := slices.ContainsFunc(fixed, func(path []string) bool { return len(f.path) >= len(path) && slices.Equal(f.path[:len(path)], path) })
		from, fromErr := resource.ParseQuantity(text(f.from))
		to, toErr := resource.ParseQuantity(text(f.to))
		isSize := fromErr == nil && toErr == nil && slices.Contains(f.path, "resources")
		unwritten := defaults[f.path[len(f.path)-1]]
		inTemplate := slices.Contains(f.path, "volumeClaimTemplates")
		switch {
		case isSize && e.now.ID.Is(object.VolumeClaim) && to.Cmp(from) < 0:
			return f, true
		case !isFixed, isSize && to.Cmp(from) == 0, repo.Unresolved(text(f.from) + text(f.to)):
		case (f.from == nil || f.to == nil) && (unwritten == "any" && !inTemplate || unwritten == text(f.from)+text(f.to)):
		default:
			return f, true
		}
	}
	return field{}, false
}

func (c *Change) immutableFields() (findings []finding.Finding) {
	for _, e := range c.edits {
		if e.old == nil || e.now == nil || e.old.ID != e.now.ID || e.now.IsHook() || object.At(e.old.Object, "spec", "ttlSecondsAfterFinished") != nil {
			continue
		}
		u := c.unitOf(e)
		if u == nil || c.uninstall(owner(c.Before, e.old)) != nil || slices.Contains([]string{"ifnotpresent", "ignore"}, flux.Policy(e.now.Unstructured, "ssa")) {
			continue
		}
		f, isRefused := c.refused(e)
		forced := e.now.Rendered == nil && (object.Bool(u.Object.Object, "spec", "force") || flux.Policy(e.now.Unstructured, "force") == "enabled")
		var found finding.Finding
		switch {
		case !isRefused, forced && !HoldsState(e.now.ID):
			continue
		case forced:
			found = e.now.Finding(StateDestroyed, fmt.Sprintf("%s cannot change in place, so Flux deletes it and makes it again, and whatever it held is lost", f.name), KeepFix)
		default:
			found = c.about(e, diagnose.ImmutableField, fmt.Sprintf("%s of %s changes, and the API server lets nobody change that", f.name, e.now.ID),
				"Keep it as it was, or give the object a new name. To replace it in place, with downtime, delete it first or have Flux force it.")
		}
		found.File, found.Line = c.cause(e, f)
		findings = append(findings, found)
	}
	return findings
}
