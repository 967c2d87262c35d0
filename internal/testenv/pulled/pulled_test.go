package pulled_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/testenv/pulled"
)

var release = object.New(object.HelmRelease, "flux-system", "app")

func pod(phase corev1.PodPhase, container corev1.Container, secrets ...corev1.LocalObjectReference) *corev1.Pod {
	return &corev1.Pod{
		Spec:   corev1.PodSpec{Containers: []corev1.Container{container}, ImagePullSecrets: secrets},
		Status: corev1.PodStatus{Phase: phase},
	}
}

// remembered returns a repository whose release has run some pods.
func remembered(t *testing.T, pods ...*corev1.Pod) (dir string) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir = repotest.New(t, repotest.File("clusters/test/app.yaml",
		repotest.Object("source.toolkit.fluxcd.io/v1", "OCIRepository", "flux-system/app", "spec: {interval: 1h, url: 'oci://example.com/app', ref: {tag: v1.0.0}}"),
		repotest.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-system/app", "spec: {interval: 1h, chartRef: {kind: OCIRepository, name: app}, values: {size: small}}"),
	))
	images := pulled.Images{}
	for _, pod := range pods {
		images.Add(release, pod)
	}
	r, _ := repotest.Load(t, dir, "test")
	images.Remember(r, func(text string) string { return strings.ReplaceAll(text, "hidden", "***") })
	return dir
}

func recall(t *testing.T, dir string) []string {
	t.Helper()
	r, _ := repotest.Load(t, dir, "test")
	return pulled.Recall(r)
}

func TestOnlyWhatAnyoneCouldPullIsRecalled(t *testing.T) {
	dir := remembered(t,
		pod(corev1.PodRunning, corev1.Container{Image: "app:1"}),
		pod(corev1.PodRunning, corev1.Container{Image: "app:1"}),
		pod(corev1.PodSucceeded, corev1.Container{Image: "hook:1"}),
		pod(corev1.PodPending, corev1.Container{Image: "missing:1"}),
		pod(corev1.PodRunning, corev1.Container{Image: "local:1", ImagePullPolicy: corev1.PullNever}),
		pod(corev1.PodRunning, corev1.Container{Image: "private:1"}, corev1.LocalObjectReference{Name: "login"}),
		pod(corev1.PodRunning, corev1.Container{Image: "hidden.example.com/app:1"}),
	)
	if got := recall(t, dir); !slices.Equal(got, []string{"app:1", "hook:1"}) {
		t.Errorf("got %q", got)
	}
}

func TestOtherValuesOrAnotherChartStartAfresh(t *testing.T) {
	for old, changed := range map[string]string{"small": "large", "v1.0.0": "v1.1.0"} {
		dir := remembered(t, pod(corev1.PodRunning, corev1.Container{Image: "app:1"}))
		before := recall(t, dir)
		repotest.Replace(t, filepath.Join(dir, "clusters/test/app.yaml"), old, changed)
		if after := recall(t, dir); len(before) != 1 || len(after) != 0 {
			t.Errorf("with %s: %q, and with %s: %q", old, before, changed, after)
		}
	}
}
