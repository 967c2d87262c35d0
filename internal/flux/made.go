package flux

import (
	"strings"

	"github.com/bringup-dev/bringup/internal/object"
)

// secretMakers maps each kind whose controller makes a Secret to the fields that can name it; the first that is set counts.
var secretMakers = map[string][]string{
	"Certificate":           {"spec.secretName"},
	"ClusterExternalSecret": {"spec.externalSecretSpec.target.name", "spec.externalSecretName", "metadata.name"},
	"ExternalSecret":        {"spec.target.name", "metadata.name"},
	"OnePasswordItem":       {"metadata.name"},
	"SealedSecret":          {"metadata.name"},
	"Terraform":             {"spec.writeOutputsToSecret.name"},
}

// Makes lists what an object has its controller create. A Secret with no namespace may appear in any.
func (s Spec) Makes() []object.ID {
	var ids []object.ID
	if s.ID.Is(object.ArtifactGenerator) {
		for _, artifact := range object.Maps(s.fields, "artifacts") {
			ids = append(ids, object.New(object.ExternalArtifact, s.ID.Namespace, object.String(artifact, "name")))
		}
	}
	namespace := s.ID.Namespace
	if strings.HasPrefix(s.ID.Kind, "Cluster") {
		namespace = ""
	}
	for _, field := range secretMakers[s.ID.Kind] {
		if name := object.String(s.manifest.Object, strings.Split(field, ".")...); name != "" {
			return []object.ID{object.New(object.Secret, namespace, name)}
		}
	}
	return ids
}
