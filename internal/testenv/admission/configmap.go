package admission

import "github.com/bringup-dev/bringup/internal/object"

// PinnedData keeps keys of a ConfigMap at these values, whatever the repository declares for its real cluster.
func PinnedData(id object.ID, data map[string]string) Policy {
	return Policy{
		name: "pinned-" + id.Name, resources: resources("", "configmaps"),
		condition: "has(object.metadata.name) && has(object.metadata.namespace) && " + Among([]object.ID{id}),
		mutations: []string{All(
			When("!has(object.data)", Set("/data", "{}")),
			Literal(data)+".transformList(key, value, "+SetPatch(`"/data/" + key`, "value")+")",
		)},
	}
}
