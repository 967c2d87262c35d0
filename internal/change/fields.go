package change

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/object"
)

// field is a part of an object that differs. From or to is nil where it is absent.
type field struct {
	// path leads to it in the new object, or in the old one if it is gone. Name is the same for a reader.
	path     []string
	name     string
	from, to any
}

var plainKey = regexp.MustCompile(`^[\w-]+$`)

func (f field) below(step, name string, from, to any) field {
	return field{append(slices.Clone(f.path), step), strings.TrimPrefix(f.name+name, "."), from, to}
}

// differing lists the smallest parts in which the two values of a field differ.
func differing(f field) (fields []field) {
	if reflect.DeepEqual(f.from, f.to) || isEmpty(f.from) && isEmpty(f.to) {
		return nil
	}
	oldMap, wasMap := f.from.(map[string]any)
	newMap, isMap := f.to.(map[string]any)
	oldList, wasList := f.from.([]any)
	newList, isList := f.to.([]any)
	switch {
	case (wasMap || f.from == nil) && (isMap || f.to == nil):
		keys := slices.AppendSeq(slices.Collect(maps.Keys(oldMap)), maps.Keys(newMap))
		for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
			name := "." + key
			if !plainKey.MatchString(key) {
				name = "[" + key + "]"
			}
			fields = append(fields, differing(f.below(key, name, oldMap[key], newMap[key]))...)
		}
	case wasList && isList && namesOf(oldList) != nil && namesOf(newList) != nil:
		fields = differingItems(f, oldList, newList)
	case wasList && isList && len(oldList) == len(newList) && object.At(newList, "0") != nil && reflect.TypeOf(newList[0]).Kind() == reflect.Map:
		for i := range newList {
			fields = append(fields, differing(f.below(strconv.Itoa(i), fmt.Sprintf("[%d]", i), oldList[i], newList[i]))...)
		}
	default:
		return []field{f}
	}
	return fields
}

func isEmpty(value any) bool {
	kind := reflect.ValueOf(value).Kind()
	return value == nil || (kind == reflect.Map || kind == reflect.Slice) && reflect.ValueOf(value).Len() == 0
}

// namesOf returns the name of each item, or nil unless all have one of their own.
func namesOf(list []any) (names []string) {
	for _, item := range list {
		name, _ := object.At(item, "name").(string)
		if name == "" || slices.Contains(names, name) {
			return nil
		}
		names = append(names, name)
	}
	return names
}

func differingItems(f field, old, now []any) (fields []field) {
	oldNames, newNames := namesOf(old), namesOf(now)
	for i, name := range newNames {
		item := f.below(strconv.Itoa(i), "["+name+"]", nil, now[i])
		if j := slices.Index(oldNames, name); j >= 0 {
			item.from = old[j]
			fields = append(fields, differing(item)...)
		} else {
			fields = append(fields, item)
		}
	}
	for j, name := range oldNames {
		if !slices.Contains(newNames, name) {
			fields = append(fields, f.below(strconv.Itoa(j), "["+name+"]", old[j], nil))
		}
	}
	// The order of init containers and of variables has a meaning.
	if len(fields) == 0 {
		f.from, f.to = "in the order "+strings.Join(oldNames, ", "), "in the order "+strings.Join(newNames, ", ")
		return []field{f}
	}
	return fields
}

// texts gives the two values for a reader. Of several lines, it keeps those that differ.
func (f field) texts() (from, to string) {
	from, to = text(f.from), text(f.to)
	if from == to {
		return strconv.Quote(from) + " as " + typeName(f.from), strconv.Quote(to) + " as " + typeName(f.to)
	}
	old, now := strings.Split(from, "\n"), strings.Split(to, "\n")
	var removed, added []string
	for _, op := range difflib.NewMatcher(old, now).GetOpCodes() {
		if op.Tag != 'e' {
			removed, added = append(removed, old[op.I1:op.I2]...), append(added, now[op.J1:op.J2]...)
		}
	}
	return strings.Join(removed, "\n"), strings.Join(added, "\n")
}

func text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		if value == "" {
			return `""`
		}
		return value
	case []any:
		lines := make([]string, len(value))
		for i, item := range value {
			if lines[i], _ = item.(string); lines[i] == "" {
				line, _ := json.Marshal(item)
				lines[i] = string(line)
			}
		}
		return strings.Join(lines, "\n")
	}
	written, _ := yaml.Marshal(value)
	return strings.TrimSpace(string(written))
}

func typeName(value any) string {
	switch value.(type) {
	case string:
		return "text"
	case []any:
		return "a list"
	}
	return "a value"
}

var (
	versionLabels = []string{"helm.sh/chart", "chart", "app.kubernetes.io/version", "version"}
	checksum      = regexp.MustCompile(`(?i)checksum|hash$`)
)

// isChurn is true of what every bump changes: a version in a label, and a checksum in an annotation.
func (f field) isChurn() bool {
	if len(f.path) < 3 || f.path[len(f.path)-3] != "metadata" || f.from == nil || f.to == nil {
		return false
	}
	holder, key := f.path[len(f.path)-2], f.path[len(f.path)-1]
	return holder == "labels" && slices.Contains(versionLabels, key) || holder == "annotations" && (checksum.MatchString(key) || slices.Contains(versionLabels, key))
}
