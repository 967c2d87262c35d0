package admission

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bringup-dev/bringup/internal/object"
)

// The helpers below write CEL. Whatever comes from a repository passes through Literal, so it stays data.

const objectKey = `((has(request.namespace) ? request.namespace : "") + "/" + object.metadata.name)`

// Literal writes a value that has a JSON form.
func Literal(value any) string {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		panic(err) // Only strings, and lists and structs of them, are passed.
	}
	return jsonLiteral(value)
}

func jsonLiteral(value any) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return strconv.QuoteToASCII(value)
	case []any:
		for _, item := range value {
			parts = append(parts, "dyn("+jsonLiteral(item)+")")
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, strconv.QuoteToASCII(key)+": dyn("+jsonLiteral(value[key])+")")
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case nil:
		return "[]"
	default:
		return fmt.Sprint(value)
	}
}

// Set is a list of one patch that gives a path the value of an expression.
func Set(path, expression string) string { return "[" + SetPatch(Literal(path), expression) + "]" }

// SetPatch is one patch, whose path is an expression too.
func SetPatch(pathExpression, expression string) string {
	return fmt.Sprintf(`JSONPatch{op: "add", path: %s, value: %s}`, pathExpression, expression)
}

// Drop is a list of patches that remove those of the fields that the mapping at a path has.
func Drop(path string, fields ...string) string {
	return fmt.Sprintf(`%s.filter(f, f in object%s).map(f, JSONPatch{op: "remove", path: %s + string(f)})`,
		Literal(fields), strings.ReplaceAll(path, "/", "."), Literal(path+"/"))
}

// All joins lists of patches.
func All(patches ...string) string { return strings.Join(patches, " + ") }

// When gives the patches only if a condition holds.
func When(condition, patches string) string { return choose(condition, patches, "[]") }

func choose(condition, then, otherwise string) string {
	return fmt.Sprintf("((%s) ? (%s) : (%s))", condition, then, otherwise)
}

// Among is true for the objects with these IDs.
func Among(ids []object.ID) string {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = id.Namespace + "/" + id.Name
	}
	return objectKey + " in " + Literal(keys)
}
