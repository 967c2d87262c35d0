package teardown

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

var volume = schema.GroupKind{Kind: "PersistentVolume"}

// Volume is storage that a provisioner made for the cluster. Handle is its CSI driver's name for it.
type Volume struct{ Name, Driver, Handle string }

func provisionedVolumes(ctx context.Context, client *kube.Client) ([]Volume, error) {
	items, err := client.List(ctx, volume, "")
	var volumes []Volume
	for _, v := range items {
		if provisionedHere(&v) {
			csi := object.Map(v.Object, "spec", "csi")
			volumes = append(volumes, Volume{v.GetName(), object.String(csi, "driver"), object.String(csi, "volumeHandle")})
		}
	}
	return volumes, err
}

// removeVolumes frees every claim, and waits for the provisioners to delete what they made in this cluster.
func removeVolumes(ctx context.Context, client *kube.Client) ([]string, error) {
	volumes, err := setReclaimPolicies(ctx, client)
	if err != nil {
		return volumes, err
	}
	claims, claimErr := removeAll(ctx, client, object.VolumeClaim, every)
	if len(claims) == 0 {
		return volumes, claimErr
	}
	// A claim stays while a pod uses it. The pod's replacement cannot be scheduled, and so does not count.
	_, podErr := removeAll(ctx, client, object.Pod, holdsClaim)
	return append(volumes, claims...), errors.Join(claimErr, podErr)
}

// setReclaimPolicies dooms the volumes that were provisioned here, even under Retain, and protects all others:
// a volume that the repository declares holds data that is older than the run.
func setReclaimPolicies(ctx context.Context, client *kube.Client) (doomed []string, err error) {
	volumes, err := client.List(ctx, volume, "")
	if err != nil {
		return nil, err
	}
	for _, v := range volumes {
		policy := "Retain"
		if provisionedHere(&v) {
			policy, doomed = "Delete", append(doomed, describe(&v))
		}
		if object.String(v.Object, "spec", "persistentVolumeReclaimPolicy") == policy {
			continue
		}
		err := client.Merge(ctx, object.Of(&v), map[string]any{"spec": map[string]any{"persistentVolumeReclaimPolicy": policy}})
		if err != nil && !apierrors.IsNotFound(err) {
			return doomed, err
		}
	}
	return doomed, nil
}

// A provisioner names a volume after the UID of its claim. So does one that was exported from another
// cluster or restored from a backup, but that one was applied.
func provisionedHere(v *unstructured.Unstructured) bool {
	claim := object.String(v.Object, "spec", "claimRef", "uid")
	for label := range v.GetLabels() {
		if strings.Contains(label, "fluxcd.") || strings.HasPrefix(label, "velero.io/") {
			return false
		}
	}
	return claim != "" && strings.HasSuffix(v.GetName(), claim)
}

func holdsClaim(pod *unstructured.Unstructured) bool {
	return object.String(pod.Object, "spec", "nodeName") != "" &&
		slices.ContainsFunc(object.Maps(pod.Object, "spec", "volumes"), func(v map[string]any) bool {
			return v["persistentVolumeClaim"] != nil || v["ephemeral"] != nil
		})
}
