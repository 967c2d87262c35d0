package object

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// At returns the value at a path, or nil. A list index is a number.
func At(value any, path ...string) any {
	for _, step := range path {
		list, isList := value.([]any)
		if i, err := strconv.Atoi(step); isList && err == nil && i >= 0 && i < len(list) {
			value = list[i]
		} else {
			fields, _ := value.(map[string]any)
			value = fields[step]
		}
	}
	return value
}

// ParsePath splits a field's name as Kubernetes writes it: spec.ports[0].name, data[a.b] or .spec.containers[name="web"].
// A key may hold dots and an item may be named by its fields, so it needs the object that the name is about.
func ParsePath(name string, value any) []string {
	var path []string
	for name = strings.TrimPrefix(name, "."); name != ""; name = strings.TrimPrefix(name, ".") {
		var step string
		if inside, bracketed := strings.CutPrefix(name, "["); bracketed {
			step, name, _ = strings.Cut(inside, "]")
			step = itemIndex(step, value)
		} else {
			step = leadingKey(name, value)
			name = name[len(step):]
		}
		path = append(path, step)
		value = At(value, step)
	}
	return path
}

// leadingKey returns the longest key of a mapping that a name starts with, or else the name's first word.
func leadingKey(name string, value any) string {
	longest := name[:strings.IndexAny(name+".", ".[")]
	fields, _ := value.(map[string]any)
	for key := range fields {
		if len(key) > len(longest) && (strings.HasPrefix(name+".", key+".") || strings.HasPrefix(name, key+"[")) {
			longest = key
		}
	}
	return longest
}

// itemIndex turns a selector such as name="web" into the index of that item. Any other text stays.
func itemIndex(selector string, value any) string {
	first, _, _ := strings.Cut(selector, ",")
	key, want, _ := strings.Cut(first, "=")
	list, _ := value.([]any)
	i := slices.IndexFunc(list, func(item any) bool { return fmt.Sprint(At(item, key)) == strings.Trim(want, `"`) })
	if i < 0 {
		return selector
	}
	return strconv.Itoa(i)
}

// PathTo returns the path of a value that is a text, or else of one that holds it, or nil.
func PathTo(value any, text string) []string {
	var holder []string
	for path, leaf := range Leaves(value) {
		switch {
		case text == "":
			return nil
		case leaf == text:
			return path
		case holder == nil && strings.Contains(leaf, text):
			holder = path
		}
	}
	return holder
}

// Leaves yields the path and the text of each value that is no list or mapping, by the order of the keys.
func Leaves(value any) iter.Seq2[[]string, string] {
	return func(yield func([]string, string) bool) { leaves(value, nil, yield) }
}

func leaves(value any, path []string, yield func([]string, string) bool) bool {
	var steps []string
	switch typed := value.(type) {
	case nil:
	case map[string]any:
		steps = slices.Sorted(maps.Keys(typed))
	case []any:
		for i := range typed {
			steps = append(steps, strconv.Itoa(i))
		}
	default:
		return yield(slices.Clone(path), fmt.Sprint(value))
	}
	for _, step := range steps {
		if !leaves(At(value, step), append(path, step), yield) {
			return false
		}
	}
	return true
}
