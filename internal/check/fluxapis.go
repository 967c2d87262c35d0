package check

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/repo"
)

// fluxAPI holds one of Flux's own kinds against the release that the repository pins.
func (c *checker) fluxAPI(o *repo.Object, api flux.API) {
	kind, release := o.GroupVersionKind(), c.Flux.Release
	if release.Serves(kind) {
		return
	}
	runs := "Flux " + release.String()
	if c.Flux.Version != "" {
		runs += ", which the repository pins,"
	}
	fix := fmt.Sprintf("Upgrade Flux to %s or later.", api.Since)
	if preferred := release.Preferred(kind.GroupKind()); preferred != "" {
		fix = "Move to " + kind.Group + "/" + preferred + "."
	}
	c.fail(o, fmt.Sprintf("%s does not serve %s as %s", runs, kind.Kind, kind.GroupVersion()), fix, "apiVersion")
}

// fluxUpgrades warns, once for each, of the APIs that work today and that a later Flux drops.
func (c *checker) fluxUpgrades() {
	users := map[schema.GroupVersionKind][]*repo.Object{}
	for o := range c.applied {
		kind := o.GroupVersionKind()
		if api, _ := flux.APIOf(kind); c.Flux.Release.Serves(kind) && api.Until != flux.Never {
			users[kind] = append(users[kind], o)
		}
	}
	for kind, objects := range users {
		api, _ := flux.APIOf(kind)
		successor := flux.APIs(kind.GroupKind())[0]
		message := fmt.Sprintf("Flux %s serves %s as %s, and %s no longer does", c.Flux.Release, kind.Kind, kind.GroupVersion(), api.Until)
		if len(objects) > 1 {
			message += fmt.Sprintf("; %d objects use it", len(objects))
		}
		fix := fmt.Sprintf("Before you upgrade, move to %s/%s", kind.Group, successor.Version)
		if c.Flux.Release < successor.Since {
			fix += fmt.Sprintf(", which Flux has from %s on", successor.Since)
		}
		c.warn(about(objects[0], message, fix+".", "apiVersion"))
	}
}
