package diagnose

import (
	"slices"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// ChartRefusedValues is a rule.
var ChartRefusedValues = define("chart-refused-values", "A chart does not render with the release's values.",
	symptom{message: flux.ValuesRefused, patience: 2 * time.Second, advise: refusal.refusedValues})

func (r refusal) refusedValues() advice {
	if match := flux.ValueOffSchema.Find(r.text); match != nil {
		return r.offSchema(match)
	}
	if name := flux.ValueInTemplate.Part(r.text); name != "" {
		path := strings.Split(name, ".")
		return advice{atValue(path), "Set " + valueName(path) + " to what the chart's template expects; its values.yaml shows the form."}
	}
	words := flux.TemplateSays.Part(r.text)
	if named := r.valuesIn(words); len(named) > 0 {
		var list []string
		for _, path := range named {
			list = append(list, valueName(path))
		}
		return advice{atValue(named[0]), "Change " + strings.Join(list, " or ") + ", as the chart asks."}
	}
	if words != "" {
		return advice{inValues, "Add to spec.values what the chart asks for: " + oneLine(words)}
	}
	return advice{inValues, "Compare spec.values with the chart's values.yaml: one that this template reads has another form there."}
}

func (r refusal) offSchema(match []string) advice {
	path := object.ParsePath(strings.TrimPrefix(match[2], "(root)"), r.values())
	if match[2] == "" {
		path = strings.Split(match[1], "/")[1:]
	}
	key := match[3] + match[4] + match[5]
	if key == "" {
		return advice{atValue(path), "Give " + valueName(path) + " a value that the chart's schema allows."}
	}
	path = append(path, key)
	if object.At(r.values(), path...) == nil && !strings.Contains(strings.ToLower(match[0]), "additional") {
		return advice{atValue(path), "Set " + valueName(path) + "."}
	}
	return advice{atValue(path), "Remove " + valueName(path) + ", or correct its name or indentation: the chart has no such value."}
}

// valuesIn lists the release's values that a text names, in its order.
func (r refusal) valuesIn(text string) [][]string {
	var named [][]string
	for _, word := range strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" \n\t,:;=()'\"`", c) }) {
		path := strings.Split(strings.TrimPrefix(strings.Trim(word, "."), "Values."), ".")
		if object.At(r.values(), path...) != nil && !slices.ContainsFunc(named, func(other []string) bool { return slices.Equal(other, path) }) {
			named = append(named, path)
		}
	}
	return named
}

func (r refusal) values() any { return object.At(r.unit.Object.Object, "spec", "values") }

func atValue(path []string) locator { return field(append([]string{"spec", "values"}, path...)...) }

func valueName(path []string) string {
	return strings.Join(append([]string{"spec", "values"}, path...), ".")
}
