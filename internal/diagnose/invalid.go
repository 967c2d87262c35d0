package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// otherError advises on an error that has no rule of its own.
func (r refusal) otherError() advice {
	unknown := flux.UnknownField.Part(r.text)
	mistyped := flux.MistypedField.Find(r.text)
	invalid := flux.InvalidField.Find(r.text)
	hook := flux.FailedHook.Part(r.text)
	switch {
	case flux.PostRenderFailed.In(r.text):
		return advice{field("spec", "postRenderers"), "Make the patches under spec.postRenderers fit what the chart renders; helm template shows that."}
	case unknown != "":
		return r.atField(unknown, "", "Remove %s, or correct its name or indentation: its kind has no such field.")
	case mistyped != nil:
		return r.atField(mistyped[1], "", "Write %s as "+typeNames[mistyped[2]]+".")
	case invalid != nil:
		return r.atField(invalid[1], invalid[3], invalidFixes[invalid[2]])
	case hook != "":
		return advice{inValues, "The chart's " + hook + " hook failed. Give it what it needs under spec.values, or in a unit that this one depends on."}
	case flux.HelmWaited.In(r.text) || r.unit.Failure.TimedOut():
		return advice{field("spec", "timeout"), "If what it waited for is only slow, raise spec.timeout. Otherwise start from the events in the report."}
	}
	return advice{field("spec"), "bringup has no advice for this error. The report has the events and the status of " + r.unit.ID.String() + "."}
}

var typeNames = map[string]string{
	"string": "a string, in quotes", "numeric": "a number, without quotes", "boolean": "true or false", "list": "a list", "map": "a mapping",
}

// invalidFixes has a fix for each kind of fault that the API server finds in a field.
var invalidFixes = map[string]string{
	"Invalid value":     "Give %s a value that meets this condition.",
	"Required value":    "Set %s.",
	"Unsupported value": "Set %s to one of the supported values.",
	"Duplicate value":   "Make %s differ from that of the earlier item, or remove one of the two.",
	"Forbidden":         "Take out of %s what is forbidden there.",
	"Not found":         "Make %s name something that the object defines, or add that.",
	"Too long":          "Shorten %s.",
	"Too many":          "Remove items from %s.",
}

// atField advises on a field that the API server named, with its value if it gave that. The fix has a %s for the field.
func (r refusal) atField(name, value, fix string) advice {
	name = strings.TrimPrefix(name, ".")
	fix = fmt.Sprintf(fix, name+" of "+r.subject())
	if r.unit.ID.Is(object.HelmRelease) {
		return r.throughValues(name, value, fix)
	}
	return advice{func(o *repo.Object) (string, int) {
		path := object.ParsePath(name, o.Object)
		return o.Place(append(path, object.PathTo(object.At(o.Object, path...), value)...)...)
	}, fix}
}

// throughValues traces a field of a chart's object back to the release's values, by its own value and its name.
func (r refusal) throughValues(name, value, fix string) advice {
	last := name[strings.LastIndex(name, ".")+1:]
	var sameValue, sameName, both [][]string
	for path, text := range object.Leaves(r.values()) {
		i := slices.Index(path, last)
		switch {
		case i >= 0 && text == value:
			both = append(both, path)
		case i >= 0:
			sameName = append(sameName, path[:i+1])
		case text == value && value != "":
			sameValue = append(sameValue, path)
		}
	}
	likely := slices.Concat(both, sameValue, sameName)
	if len(likely) == 0 {
		return advice{inValues, fix + " Do that through spec.values, or with a patch under spec.postRenderers."}
	}
	return advice{atValue(likely[0]), fix + " It seems to come from " + flux.ValueName(likely[0]) + "."}
}
