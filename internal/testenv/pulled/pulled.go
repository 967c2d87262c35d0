// Package pulled remembers which images a chart ran, so that the next cluster can pull them while it starts.
// It holds only hints: a file that is lost or cannot be written costs time, and changes no verdict.
package pulled

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// Images holds those of each HelmRelease.
type Images map[object.ID][]string

// Add notes the images that a release's pod has pulled with no credentials.
func (i Images) Add(release object.ID, pod *corev1.Pod) {
	if len(pod.Spec.ImagePullSecrets) > 0 || pod.Status.Phase == corev1.PodPending {
		return
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if container.ImagePullPolicy != corev1.PullNever && !slices.Contains(i[release], container.Image) {
			i[release] = append(i[release], container.Image)
		}
	}
}

// Remember stores the names, except those that redact would change.
func (i Images) Remember(r *repo.Repository, redact func(string) string) {
	for id, images := range i {
		images = slices.DeleteFunc(slices.Clone(images), func(image string) bool { return redact(image) != image })
		if path := file(r, r.Unit(id)); path != "" && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
			_ = os.WriteFile(path, []byte(strings.Join(images, "\n")), 0o600)
		}
	}
}

// Recall lists what the repository's releases ran when they were last as they are now.
func Recall(r *repo.Repository) (images []string) {
	for _, unit := range r.Units {
		if unit.Suspended || r.IsIdle(unit.ID) {
			continue
		}
		text, _ := os.ReadFile(file(r, unit))
		for image := range strings.FieldsSeq(string(text)) {
			if !slices.Contains(images, image) {
				images = append(images, image)
			}
		}
	}
	return images
}

// file is named after a release's settings and chart, so that a change to either starts afresh.
func file(r *repo.Repository, release *repo.Unit) string {
	cache, err := os.UserCacheDir()
	if err != nil || release == nil || !release.ID.Is(object.HelmRelease) {
		return ""
	}
	identity := []any{release.ID, release.Unstructured.Object["spec"]}
	if source := r.Find(release.Source); source != nil {
		identity = append(identity, source.Object["spec"])
	}
	return filepath.Join(cache, "bringup", "images", fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, identity)))[:24])
}
