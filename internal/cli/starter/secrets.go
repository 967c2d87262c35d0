package starter

import (
	"maps"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

// leaveOutSecrets keeps what was substituted from a Secret out of a file that will be committed. A masked name would be no valid one.
func (n needs) leaveOutSecrets() {
	isSecret := func(text string) bool { return redact.Text(text) != text }
	for _, entries := range []map[object.ID]*data{n.data, n.outputs} {
		for id, entry := range entries {
			entry.why = redact.Text(entry.why)
			maps.DeleteFunc(entry.values, func(key, _ string) bool { return isSecret(key) })
			if isSecret(id.String()) {
				n.notes[id.String()+" needs a stand-in, and is left out because its name holds a Secret's value."] = true
				delete(entries, id)
			}
		}
	}
}
