package standin

import (
	"bytes"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// bootstrap supplies what Flux's units read, and what whoever sets a real cluster up has to put there.
func (p *Plan) bootstrap() {
	r, wanted := p.repository, map[object.ID]bool{}
	for _, u := range r.Units {
		for _, ref := range slices.Concat(u.Spec().Variables(), u.Spec().Values()) {
			wanted[ref.ID] = wanted[ref.ID] || !ref.Optional && !u.Suspended
		}
	}
	for _, o := range p.applied {
		if original, isCopy := o.Spec().CopyOf(); isCopy {
			if wanted[original] = true; o.Object["type"] == string(corev1.SecretTypeDockerConfigJson) {
				p.ask(original, corev1.DockerConfigJsonKey, "")
			}
		}
		for _, ref := range reference.Of(o.Unstructured) {
			isLogin := o.ID.Group == object.SourceGroup && o.ID.Namespace == r.Bootstrap.Namespace && ref.Field[1] == "secretRef" && !r.IsLocal(o.ID)
			if slices.Contains(ref.Field, "imagePullSecrets") || isLogin {
				wanted[ref.To] = true
				p.ask(ref.To, corev1.DockerConfigJsonKey, "")
			}
		}
	}
	var names []string
	for _, id := range slices.SortedFunc(maps.Keys(wanted), object.Compare) {
		if wanted[id] && p.isSupplied(id) {
			p.Objects, names = append(p.Objects, holding(id, p.asked[id])), append(names, id.String())
		}
	}
	if len(names) > 0 {
		p.StandIns = append(p.StandIns, report.StandIn{What: "a real cluster has to be given " + report.Some(names, 3), Caveat: true,
			Why: "nothing in the repository makes " + report.Some(names, 50) + ", so this one got placeholders"})
	}
}

// isSupplied is true of any Secret from outside. A ConfigMap could as well be in Git, so a script or a document has to speak of it.
func (p *Plan) isSupplied(id object.ID) bool {
	mentions := func(f snapshot.File) bool {
		return !slices.Contains([]string{".yaml", ".yml", ".feature"}, path.Ext(f.Path)) && bytes.Contains(f.Data, []byte(id.Name))
	}
	return p.comesFromOutside(id) && (id.Is(object.Secret) || id.Is(object.ConfigMap) && slices.ContainsFunc(p.repository.Files.Files, mentions))
}
