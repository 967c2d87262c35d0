package embedded_test

import (
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

func TestAReadWaitsForAJobAndRBACStillDecides(t *testing.T) {
	admin := clustertest.Embedded(t)
	read := func(user string) (time.Duration, error) {
		config := rest.CopyConfig(admin.Config)
		config.Impersonate.UserName = user
		client, err := kube.New(config)
		clustertest.Must(t, err)
		began := time.Now()
		_, err = client.BatchV1().Jobs("default").Get(t.Context(), "never", metav1.GetOptions{})
		return time.Since(began), err
	}
	clustertest.Apply(t, admin, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: helm},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: helm}]}`)
	clustertest.Await(t, "the binding", func() bool {
		_, err := read("helm")
		return apierrors.IsNotFound(err)
	})
	clustertest.Apply(t, admin, `{apiVersion: batch/v1, kind: Job, metadata: {name: never, namespace: default},
  spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}`)

	// A slow machine can only make it longer.
	if took, err := read("helm"); err != nil || took < 2500*time.Millisecond {
		t.Errorf("the read took %s: %v", took, err)
	}
	if _, err := read("stranger"); !apierrors.IsForbidden(err) {
		t.Errorf("a stranger's read gives %v", err)
	}
}
