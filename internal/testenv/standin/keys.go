package standin

import (
	"cmp"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
)

func (p *Plan) placeholder() string { return cmp.Or(p.repository.RunPlaceholder, repo.Placeholder) }

// valueFor gives a key of a ConfigMap or Secret a value that its readers can parse.
func (p *Plan) valueFor(key string) string {
	switch {
	case key == corev1.DockerConfigJsonKey:
		return `{"auths":{}}`
	case strings.HasSuffix(key, ".json"), strings.HasSuffix(key, ".yaml"), strings.HasSuffix(key, ".yml"):
		return "{}"
	}
	return p.placeholder()
}

func (p *Plan) ask(id object.ID, key, value string) {
	if p.asked[id] == nil {
		p.asked[id] = map[string]string{}
	}
	if key != "" {
		p.asked[id][key] = cmp.Or(value, p.asked[id][key], p.valueFor(key))
	}
}

func (p *Plan) noteAskedKeys() {
	p.asked = map[object.ID]map[string]string{}
	for _, o := range p.applied {
		for _, ref := range reference.Of(o.Unstructured) {
			if ref.To.Is(object.Secret, object.ConfigMap, object.ServiceAccount) {
				p.ask(ref.To, ref.Key, "")
			}
		}
	}
	for _, u := range p.repository.Units {
		for _, ref := range u.Spec().Values() {
			key, value := cmp.Or(object.String(ref.Entry, "valuesKey"), "values.yaml"), "{}"
			if target := object.String(ref.Entry, "targetPath"); target != "" {
				value = cmp.Or(fit(key, place{path: strings.Split(target, "."), whole: true}), p.placeholder())
			}
			p.ask(ref.ID, key, value)
		}
		for i := 0; u.PostBuild != nil && i < len(u.PostBuild.Absent); i++ {
			p.ask(u.PostBuild.Absent[i].ID, "", "")
			for _, use := range u.PostBuild.Undefined {
				p.ask(u.PostBuild.Absent[i].ID, use.Name, "")
			}
		}
	}
	// What is asked of a copy is asked of its original.
	for _, o := range p.applied {
		if original, isCopy := o.Spec().CopyOf(); isCopy {
			p.ask(original, "", "")
			maps.Copy(p.asked[original], p.asked[o.ID])
		}
	}
}

// keysOf returns the data of an object that a controller makes: its own keys, and those that are asked for if it may have more.
func (p *Plan) keysOf(made reference.Made) map[string]string {
	data := map[string]string{}
	for _, key := range made.Keys {
		data[key] = p.valueFor(key)
	}
	for id, asked := range p.asked {
		if id.Kind != made.ID.Kind || id.Name != made.ID.Name || cmp.Or(made.ID.Namespace, id.Namespace) != cmp.Or(id.Namespace, made.ID.Namespace) {
			continue
		}
		for key, value := range asked {
			if _, has := data[key]; has || !made.Exact {
				data[key] = value
			}
		}
	}
	return data
}

// holding makes a ConfigMap, a Secret or an account.
func holding(id object.ID, data map[string]string) *unstructured.Unstructured {
	values := map[string]any{}
	for key, value := range data {
		values[key] = value
	}
	switch {
	case id.Is(object.ConfigMap):
		return manifest(id, map[string]any{"data": values})
	case !id.Is(object.Secret):
		return manifest(id, map[string]any{})
	case data[corev1.DockerConfigJsonKey] != "":
		return manifest(id, map[string]any{"stringData": values, "type": string(corev1.SecretTypeDockerConfigJson)})
	}
	return manifest(id, map[string]any{"stringData": values})
}
