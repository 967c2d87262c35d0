package change

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
)

// The rules that this file finds.
var (
	StateDestroyed = rule.Define("state-destroyed", "An upgrade deletes state that the new revision still wants.")
	StateRemoved   = rule.Define("state-removed", "An upgrade deletes or orphans state that the new revision no longer has.")
)

// KeepFix says how to keep Flux from deleting an object.
const KeepFix = "To keep it, first annotate it, in a change of its own, with " + pruneSwitch + ": disabled, or in a chart with helm.sh/resource-policy: keep. " +
	"Keep a release's name, chart and namespaces, and do not force a change to an immutable field."

// HoldsState reports whether deleting an object loses something that Flux cannot make again. Deleting a HelmRelease uninstalls it, so that counts.
func HoldsState(id object.ID) bool {
	return id.Is(object.CRD, object.Namespace, object.VolumeClaim, object.HelmRelease) || !object.IsBuiltIn(id.Group) && !object.IsFlux(id.Group)
}

// dataKinds are those whose controller deletes volumes or buckets with them.
var dataKinds = []string{"PersistentVolumeClaim.", "Cluster.postgresql.cnpg.io", "PostgresCluster.postgres-operator.crunchydata.com", "postgresql.acid.zalan.do",
	"ObjectBucketClaim.objectbucket.io", "CephCluster.ceph.rook.io", "CephBlockPool.ceph.rook.io", "CephFilesystem.ceph.rook.io", "CephObjectStore.ceph.rook.io",
	"Elasticsearch.elasticsearch.k8s.elastic.co", "RabbitmqCluster.rabbitmq.com", "KafkaTopic.kafka.strimzi.io"}

// HoldsData reports whether an object's state is a user's data.
func HoldsData(id object.ID) bool { return slices.Contains(dataKinds, id.Kind+"."+id.Group) }

// Removed completes the finding for an object that goes with a change. It is an error if the object holds data.
func Removed(f finding.Finding, why string) finding.Finding {
	f.Rule, f.Message = StateRemoved, why
	f.Fix = fmt.Sprintf("If that is meant, approve it in bringup.yaml:\n  waivers:\n    - rule: %s\n      object: %s\n      reason: no longer needed", StateRemoved, f.Object)
	if f.Severity = finding.Warning; HoldsData(f.Object) {
		f.Severity, f.Fix = finding.Error, KeepFix+"\n"+f.Fix
	}
	return f
}

// Losses lists the state that the upgrade would delete or orphan.
func (c *Change) Losses() []finding.Finding {
	findings, handedOver := c.handovers()
	gone := map[object.ID]*deletion{}
	for _, o := range c.Before.Objects() {
		if d := c.deletion(o); d != nil && !handedOver[o.ID] {
			gone[o.ID] = d
		}
	}
	for _, o := range c.Before.Objects() {
		// A namespace and a CRD take their objects with them, whatever protects those.
		holder := object.New(object.Namespace, "", o.ID.Namespace)
		if crd := c.Before.Definition(o.ID.GroupKind()); crd != nil && gone[crd.ID] != nil {
			holder = crd.ID
		}
		d := gone[o.ID]
		if d == nil && gone[holder] != nil {
			d = &deletion{gone[holder].file, gone[holder].line, holder.String() + " is deleted"}
		}
		switch {
		case o.ID.Is(object.StatefulSet):
			findings = append(findings, c.lostClaims(o, d, gone[holder] != nil)...)
		case d != nil && (HoldsData(o.ID) || HoldsState(o.ID) && gone[holder] == nil) && !o.IsHook():
			findings = append(findings, c.lost(o.ID, *d, c.keepsItsVolume(o))...)
		}
	}
	return findings
}

func (c *Change) lost(id object.ID, d deletion, harmless bool) []finding.Finding {
	f := finding.Finding{Rule: StateDestroyed, Severity: finding.Error, Object: id, File: d.file, Line: d.line, Fix: KeepFix}
	f.Message = "it is deleted and made again, so whatever it held is lost: " + d.why
	if c.After.Find(id) == nil && c.After.Maker(id) == nil {
		// Most custom resources are only settings, and to remove one is an everyday change.
		if !HoldsData(id) && !id.Is(object.CRD, object.Namespace, object.HelmRelease) {
			return nil
		}
		f = Removed(f, "it is deleted with all that it holds: "+d.why)
	}
	if harmless {
		f.Severity, f.Message = finding.Warning, f.Message+". Its volume is retained"
	}
	return []finding.Finding{f}
}

// keepsItsVolume is true of a claim on a volume that the repository declares, and that outlives it.
func (c *Change) keepsItsVolume(claim *repo.Object) bool {
	volume := c.Before.Find(object.New(reference.Volume, "", object.String(claim.Object, "spec", "volumeName")))
	return volume != nil && object.String(volume.Object, "spec", "persistentVolumeReclaimPolicy") != "Delete"
}

// lostClaims follows the claims that a StatefulSet has made. D is nil if the StatefulSet stays.
func (c *Change) lostClaims(set *repo.Object, d *deletion, withNamespace bool) (findings []finding.Finding) {
	policy := object.Map(set.Object, "spec", "persistentVolumeClaimRetentionPolicy")
	for _, claim := range reference.Makes(set.Unstructured) {
		now := c.After.Find(set.ID)
		switch wanted := c.After.Maker(claim.ID) != nil || c.After.Find(claim.ID) != nil; {
		case d != nil && (withNamespace || policy["whenDeleted"] == "Delete"):
			findings = append(findings, c.lost(claim.ID, *d, false)...)
		case wanted:
		case now != nil && object.String(now.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete":
			file, line := now.Place("spec", "replicas")
			findings = append(findings, c.lost(claim.ID, deletion{file, line, set.ID.String() + " is scaled down, with whenScaled: Delete"}, false)...)
		case now == nil && !c.unread(edit{old: set}) && !c.isNamed(claim.ID):
			if heir := c.heirOf(set); heir != nil {
				f := finding.Finding{Object: claim.ID}
				f.File, f.Line = heir.Place("metadata", "name")
				f = Removed(f, fmt.Sprintf("it is orphaned: %s takes the place of %s, and starts with empty volumes", heir.ID, set.ID))
				f.Fix = "To keep the data, keep the StatefulSet's name, or copy the data to the new claims.\n" + f.Fix[len(KeepFix)+1:]
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// isNamed reports whether a pod of the new revision mounts a claim.
func (c *Change) isNamed(claim object.ID) bool {
	return slices.ContainsFunc(c.edits, func(e edit) bool {
		return e.now != nil && slices.ContainsFunc(reference.Of(e.now.Unstructured), func(ref reference.Reference) bool { return ref.To == claim })
	})
}

// heirOf returns a StatefulSet with claims that the change adds in the place of another: in its namespace or unit, or with its name.
func (c *Change) heirOf(set *repo.Object) *repo.Object {
	for _, e := range c.edits {
		if e.old != nil || !e.now.ID.Is(object.StatefulSet) || len(reference.Makes(e.now.Unstructured)) == 0 {
			continue
		}
		old, now := cmp.Or(owner(c.Before, set), &repo.Unit{Object: set}), cmp.Or(c.unitOf(e), &repo.Unit{Object: e.now})
		if e.now.ID.Namespace == set.ID.Namespace || e.now.ID.Name == set.ID.Name || old.ID == now.ID {
			return e.now
		}
	}
	return nil
}
