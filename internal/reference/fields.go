package reference

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// visit calls a function for each value that a pattern matches, with its path and the mapping that holds it.
// In a pattern, "*" is any item or key, "*End" is any key that ends so, and "**" is any number of steps.
func visit(fields map[string]any, pattern []string, found func(path []string, value any, holder map[string]any)) {
	var walk func(value any, holder map[string]any, path, rest []string)
	walk = func(value any, holder map[string]any, path, rest []string) {
		if value == nil {
			return
		}
		if len(rest) == 0 {
			found(slices.Clone(path), value, holder)
			return
		}
		mapping, _ := value.(map[string]any)
		ending, wild := strings.CutPrefix(rest[0], "*")
		if !wild {
			walk(mapping[rest[0]], mapping, append(path, rest[0]), rest[1:])
			return
		}
		below := rest[1:]
		if ending == "*" {
			walk(value, holder, path, below)
			ending, below = "", rest
		}
		for _, key := range slices.Sorted(maps.Keys(mapping)) {
			if strings.HasSuffix(key, ending) {
				walk(mapping[key], mapping, append(path, key), below)
			}
		}
		if items, _ := value.([]any); ending == "" {
			for i, item := range items {
				walk(item, nil, append(path, strconv.Itoa(i)), below)
			}
		}
	}
	walk(fields, nil, nil, pattern)
}

// texts lists the strings that a pattern matches. Spaces part its steps.
func texts(fields map[string]any, pattern string) []string {
	var all []string
	visit(fields, strings.Fields(pattern), func(_ []string, value any, _ map[string]any) {
		if text, _ := value.(string); text != "" {
			all = append(all, text)
		}
	})
	return all
}

// scalar gives a string or a whole number as text, and anything else as "".
func scalar(value any) string {
	switch typed := value.(type) {
	case string:
		return typed
	case int64:
		return strconv.FormatInt(typed, 10)
	case float64:
		return strconv.FormatFloat(typed, 'f', -1, 64)
	}
	return ""
}
