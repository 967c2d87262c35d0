package standin

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

const (
	ownProvisioner = "bringup.dev/local"
	defaultClass   = "storageclass.kubernetes.io/is-default-class"
	volumeFolder   = "/var/local/bringup/"
	storageWhy     = "a test cluster has no storage but its node's disk"
)

var (
	// localProvisioners need nothing but a node, or have no volumes but those that the repository declares.
	localProvisioners = []string{"rancher.io/local-path", "kubernetes.io/host-path", "openebs.io/local", "kubernetes.io/no-provisioner"}
	volumeSources     = []string{"nfs", "csi", "iscsi", "fc", "local", "hostPath", "cephfs", "rbd", "glusterfs"}
	volumes           = schema.GroupVersionResource{Version: "v1", Resource: "persistentvolumes"}
)

// storage gives each class that is named a local volume, and puts such volumes in the place of those on other machines.
func (p *Plan) storage() {
	if p.capabilities.Billed {
		return // A cloud has real volumes.
	}
	classes := map[string]bool{}
	for _, o := range p.applied {
		if o.ID.Is(object.CRD, reference.Volume) {
			continue
		}
		for path, name := range object.Leaves(object.Map(o.Object, "spec")) {
			if key := path[len(path)-1]; key == "storageClassName" || key == "storageClass" {
				classes[name] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(classes)) {
		// On kind, the class of this name is the cluster's own.
		if id := object.New(reference.StorageClass, "", name); name != "" && name != "-" && p.comesFromOutside(id) && (name != "standard" || !p.capabilities.Workloads) {
			p.Objects = append(p.Objects, manifest(id, map[string]any{"provisioner": ownProvisioner, "allowVolumeExpansion": true}))
			p.note(id.String()+" is supplied", storageWhy)
		}
	}
	p.tasks = append(p.tasks, (*Runner).provision)
	if !p.capabilities.Workloads {
		return
	}
	if len(p.ofKind(reference.Volume)) > 0 {
		local := `{"path": ` + admission.Literal(volumeFolder) + ` + object.metadata.name, "type": "DirectoryOrCreate"}`
		p.Policies = append(p.Policies, admission.New("volumes", "", "persistentvolumes", admission.Among(idsOf(p.ofKind(reference.Volume))),
			admission.All(admission.Drop("/spec", slices.Concat(volumeSources, []string{"nodeAffinity", "mountOptions"})...), admission.Set("/spec/hostPath", local))))
	}
	// The folders of the system are on every node.
	const elsewhere = `has(v.nfs) || has(v.iscsi) || has(v.hostPath) && v.hostPath.?type.orValue("") == "Directory" && ` +
		`!v.hostPath.path.matches("^/($|(proc|sys|dev|run|etc|usr|lib|boot|opt|tmp|var/(lib|log|run))(/|$))")`
	p.Policies = append(p.Policies, admission.New("pod-volumes", "", "pods", admission.NewPod+" && object.spec.?volumes.orValue([]).exists(v, "+elsewhere+")",
		lifted("its volumes on NFS or a host are empty folders"),
		`object.spec.volumes.transformList(i, v, `+elsewhere+`, JSONPatch{op: "replace", path: "/spec/volumes/" + string(i), value: {"name": dyn(v.name), "emptyDir": dyn({})}})`))
}

func idsOf(objects []*repo.Object) (ids []object.ID) {
	for _, o := range objects {
		if ids = append(ids, o.ID); reference.ClusterWide(o.ID.GroupKind()) {
			ids[len(ids)-1].Namespace = ""
		}
	}
	return ids
}

// provision binds a folder of the node to each claim whose class has no provisioner here. A claim with no such class stays Pending.
func (r *Runner) provision(ctx context.Context) {
	classes := r.client.Follow(ctx, kube.Follower{Resource: kube.StorageClasses, Reconcile: func(class *unstructured.Unstructured) {
		if id := object.Of(class); class.GetAnnotations()[defaultClass] == "true" && r.Repository.Find(id) == nil && !object.Bool(class.Object, "allowVolumeExpansion") {
			_ = r.client.Merge(ctx, id, map[string]any{"allowVolumeExpansion": true})
		}
	}})
	if r.MakeFolder == nil {
		return
	}
	made := map[string]bool{}
	r.client.Follow(ctx, kube.Follower{Resource: volumes, Reconcile: func(volume *unstructured.Unstructured) {
		if folder := volumeFolder + volume.GetName(); !made[folder] && r.Repository.Find(object.Of(volume)) != nil {
			made[folder] = r.MakeFolder(ctx, folder) == nil
			r.note(object.Of(volume).String()+" is a folder of the node", storageWhy)
		}
	}})
	r.client.Follow(ctx, kube.Follower{Resource: kube.VolumeClaims, Reconcile: func(u *unstructured.Unstructured) {
		claim, err := object.Typed[corev1.PersistentVolumeClaim](u)
		class := classes.Get("", object.String(u.Object, "spec", "storageClassName"))
		if err != nil || class == nil || claim.Spec.VolumeName != "" {
			return
		}
		shared := slices.ContainsFunc(claim.Spec.AccessModes, func(mode corev1.PersistentVolumeAccessMode) bool {
			return mode == corev1.ReadWriteMany || mode == corev1.ReadOnlyMany
		})
		isLocal := slices.Contains(localProvisioners, object.String(class.Object, "provisioner"))
		name := "bringup-" + string(claim.UID)
		if isLocal && (!shared || r.Repository.Find(object.Of(class)) != nil) && claim.Spec.DataSourceRef == nil || r.MakeFolder(ctx, volumeFolder+name) != nil {
			return
		}
		r.note(object.Of(u).String()+" got a folder of the node", storageWhy)
		_, _ = r.client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: class.GetName(), VolumeMode: claim.Spec.VolumeMode,
			ClaimRef:               &corev1.ObjectReference{Kind: object.VolumeClaim.Kind, APIVersion: "v1", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: volumeFolder + name}},
		}}, metav1.CreateOptions{})
	}})
}
