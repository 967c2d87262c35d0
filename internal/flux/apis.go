package flux

import (
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
)

// Never is the end of an API that no known release drops.
const Never Release = math.MaxInt

// API is a version of a kind, and the releases that serve it: from Since, and before Until.
type API struct {
	Version      string
	Since, Until Release
}

// apis lists the versions of each kind, the newest first.
var apis = []struct {
	group    string
	kinds    []string
	versions []API
}{
	{object.KustomizeGroup, []string{"Kustomization"}, []API{{"v1", 0, Never}, {"v1beta2", Preview, 8}, {"v1beta1", Preview, 7}}},
	{object.HelmGroup, []string{"HelmRelease"}, []API{{"v2", 3, Never}, {"v2beta2", 2, 8}, {"v2beta1", Preview, 7}}},
	{object.SourceGroup, []string{"GitRepository"}, []API{{"v1", 0, Never}, {"v1beta2", Preview, 8}, {"v1beta1", Preview, 7}}},
	{object.SourceGroup, []string{"HelmRepository", "HelmChart"}, []API{{"v1", 3, Never}, {"v1beta2", Preview, 8}, {"v1beta1", Preview, 7}}},
	{object.SourceGroup, []string{"Bucket"}, []API{{"v1", 4, Never}, {"v1beta2", Preview, 8}, {"v1beta1", Preview, 7}}},
	{object.SourceGroup, []string{"OCIRepository"}, []API{{"v1", 6, Never}, {"v1beta2", Preview, 8}}},
	{object.SourceGroup, []string{"ExternalArtifact"}, []API{{"v1", 7, Never}}},
	{object.ExtensionsGroup, []string{"ArtifactGenerator"}, []API{{"v1beta1", 7, Never}}},
	{object.NotificationGroup, []string{"Alert", "Provider"}, []API{{"v1beta3", 2, Never}, {"v1beta2", Preview, 9}, {"v1beta1", Preview, 7}}},
	{object.NotificationGroup, []string{"Receiver"}, []API{{"v1", 0, Never}, {"v1beta2", Preview, 9}, {"v1beta1", Preview, 7}}},
	{object.ImageGroup, []string{"ImagePolicy", "ImageRepository"}, []API{{"v1", 7, Never}, {"v1beta2", Preview, 9}, {"v1beta1", Preview, 7}}},
	{object.ImageGroup, []string{"ImageUpdateAutomation"}, []API{{"v1", 7, Never}, {"v1beta2", 3, 9}, {"v1beta1", Preview, 7}}},
}

// APIs lists the versions that one of Flux's own kinds has had, the newest first.
func APIs(kind schema.GroupKind) []API {
	for _, row := range apis {
		if row.group == kind.Group && slices.Contains(row.kinds, kind.Kind) {
			return row.versions
		}
	}
	return nil
}

// APIOf returns the releases that serve a version of a kind, if any has.
func APIOf(kind schema.GroupVersionKind) (API, bool) {
	for _, api := range APIs(kind.GroupKind()) {
		if api.Version == kind.Version {
			return api, true
		}
	}
	return API{}, false
}

// Serves reports whether the release has a version of a kind.
func (r Release) Serves(kind schema.GroupVersionKind) bool {
	api, known := APIOf(kind)
	return known && api.Since <= r && r < api.Until
}

// Preferred returns the newest version of a kind that the release serves, or "".
func (r Release) Preferred(kind schema.GroupKind) string {
	for _, api := range APIs(kind) {
		if r.Serves(kind.WithVersion(api.Version)) {
			return api.Version
		}
	}
	return ""
}
