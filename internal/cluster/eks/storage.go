package eks

import (
	"context"
	"fmt"

	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/cluster/eks/leftover"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/config"
)

// defaultClass has a name that no repository uses. A default class of the repository's is newer, and so wins.
const defaultClass = "bringup-gp3"

// volumeParameters have the EBS driver tag a volume in the call that makes it.
func volumeParameters(name string) map[string]string {
	return map[string]string{"tagSpecification_bringup": leftover.VolumeTag + "=" + name}
}

// prepareStorage adds a default StorageClass, and has EKS's own gp2 tag its volumes too.
func prepareStorage(ctx context.Context, client *kube.Client, name string) error {
	classes := []*storagev1.StorageClass{{
		ObjectMeta:  metav1.ObjectMeta{Name: defaultClass, Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: "ebs.csi.aws.com", Parameters: map[string]string{"type": "gp3"}, AllowVolumeExpansion: new(true),
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}}
	api := client.StorageV1().StorageClasses()
	if gp2, err := api.Get(ctx, "gp2", metav1.GetOptions{}); err == nil {
		gp2.ObjectMeta = metav1.ObjectMeta{Name: gp2.Name}
		classes = append(classes, gp2)
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	for _, class := range classes {
		class.Parameters = config.Overlaid(class.Parameters, volumeParameters(name))
		// Parameters cannot be changed.
		err := api.Delete(ctx, class.Name, metav1.DeleteOptions{})
		if err == nil || apierrors.IsNotFound(err) {
			_, err = api.Create(ctx, class, metav1.CreateOptions{})
		}
		if err != nil {
			return fmt.Errorf("making the StorageClass %s: %w", class.Name, err)
		}
	}
	return nil
}
