package flux

import (
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/object"
)

// RefusedValue reads a chart's refusal. It returns the value that is meant, or nil, and what to do.
func RefusedValue(text string, values any) (path []string, fix string) {
	if match := ValueOffSchema.Find(text); match != nil {
		return offSchema(match, values)
	}
	if name := ValueInTemplate.Part(text); name != "" {
		path := strings.Split(name, ".")
		return path, "Set " + ValueName(path) + " to what the chart's template expects; its values.yaml shows the form."
	}
	words := TemplateSays.Part(text)
	if named := valuesIn(words, values); len(named) > 0 {
		var list []string
		for _, path := range named {
			list = append(list, ValueName(path))
		}
		return named[0], "Change " + strings.Join(list, " or ") + ", as the chart asks."
	}
	if words != "" {
		return nil, "Add to spec.values what the chart asks for: " + strings.Join(strings.Fields(words), " ")
	}
	return nil, "Compare spec.values with the chart's values.yaml: one that this template reads has another form there."
}

// ValuesOffSchema lists each value that a chart's schema refuses.
func ValuesOffSchema(text string, values any) (paths [][]string) {
	for line := range strings.Lines(text) {
		if match := ValueOffSchema.Find("\n" + strings.TrimLeft(line, " ")); match != nil {
			path, _ := offSchema(match, values)
			paths = append(paths, path)
		}
	}
	return paths
}

func offSchema(match []string, values any) (path []string, fix string) {
	path = object.ParsePath(strings.TrimPrefix(match[2], "(root)"), values)
	if match[2] == "" {
		path = strings.Split(match[1], "/")[1:]
	}
	key := match[3] + match[4] + match[5]
	if key == "" {
		return path, "Give " + ValueName(path) + " a value that the chart's schema allows."
	}
	path = append(path, key)
	if object.At(values, path...) == nil && !strings.Contains(strings.ToLower(match[0]), "additional") {
		return path, "Set " + ValueName(path) + "."
	}
	return path, "Remove " + ValueName(path) + ", or correct its name or indentation: the chart has no such value."
}

// valuesIn lists the values that a text names, in its order.
func valuesIn(text string, values any) [][]string {
	var named [][]string
	for _, word := range strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" \n\t,:;=()'\"`", c) }) {
		path := strings.Split(strings.TrimPrefix(strings.Trim(word, "."), "Values."), ".")
		if object.At(values, path...) != nil && !slices.ContainsFunc(named, func(other []string) bool { return slices.Equal(other, path) }) {
			named = append(named, path)
		}
	}
	return named
}

// ValueName names a value by its place in a HelmRelease.
func ValueName(path []string) string {
	return strings.Join(append([]string{"spec", "values"}, path...), ".")
}
