package repo

import (
	"path"
	"slices"

	"github.com/bringup-dev/bringup/internal/object"
)

// Installs finds the namespace in which a unit installs a chart or a DaemonSet of one of these names.
func (r *Repository) Installs(names ...string) (namespace string, found bool) {
	for _, unit := range r.Units {
		for _, o := range unit.Objects {
			switch {
			case unit.Suspended || o.Spec().Suspended() || slices.Contains(r.Excluded, o.ID):
			case o.ID.Is(object.HelmRelease) && slices.Contains(names, path.Base(r.chartOf(o))):
				return o.Spec().TargetNamespace(), true
			case o.ID.Is(object.DaemonSet) && slices.Contains(names, o.ID.Name):
				return o.ID.Namespace, true
			}
		}
	}
	return "", false
}
