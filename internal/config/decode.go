package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bringup-dev/bringup/internal/config/spelling"
)

// decoder writes YAML over a struct: scalars replace, maps merge and lists append. It collects every fault.
type decoder struct {
	lines  map[string]int
	faults []fault
}

type fault struct {
	line int
	text string
}

type pair struct{ key, value *yaml.Node }

func (d *decoder) fail(n *yaml.Node, path, format string, args ...any) {
	if path != "" {
		path += ": "
	}
	d.faults = append(d.faults, fault{n.Line, path + fmt.Sprintf(format, args...)})
}

func (d *decoder) decode(n *yaml.Node, into reflect.Value, path string, tag reflect.StructTag) {
	if n = resolve(n); n.Tag == "!!null" {
		return
	}
	switch into.Kind() {
	case reflect.Struct:
		if key, has := shortKey(into.Type()); has && n.Kind == yaml.ScalarNode {
			n = &yaml.Node{Kind: yaml.MappingNode, Line: n.Line, Content: []*yaml.Node{{Value: key, Line: n.Line}, n}}
		}
		d.fields(n, d.pairs(n, path), into, path)
	case reflect.Map:
		d.entries(n, into, path, tag)
	case reflect.Slice:
		d.items(n, into, path, tag)
	case reflect.Pointer:
		if into.IsNil() {
			into.Set(reflect.New(into.Type().Elem()))
		}
		d.decode(n, into.Elem(), path, tag)
	default:
		d.scalar(n, into, path, tag)
	}
}

func (d *decoder) fields(n *yaml.Node, pairs []pair, into reflect.Value, path string, otherKeys ...string) {
	known, before := keysOf(into.Type()), len(d.faults)
	for _, p := range pairs {
		field, ok := known[p.key.Value]
		if !ok {
			choices := slices.AppendSeq(slices.Clone(otherKeys), maps.Keys(known))
			d.fail(p.key, path, "unknown key %q; did you mean %q?", p.key.Value, spelling.Nearest(p.key.Value, choices))
			continue
		}
		d.lines[join(path, p.key.Value)] = p.key.Line
		d.decode(p.value, into.FieldByIndex(field.Index), join(path, p.key.Value), field.Tag)
	}
	if line := into.FieldByName("Line"); line.IsValid() {
		line.SetInt(int64(n.Line))
	}
	if len(d.faults) == before && n.Kind == yaml.MappingNode {
		d.validate(n, into, path)
	}
}

func (d *decoder) validate(n *yaml.Node, value reflect.Value, path string) {
	for key, field := range keysOf(value.Type()) {
		if field.Tag.Get("is") == "required" && value.FieldByIndex(field.Index).IsZero() {
			d.fail(n, path, "add the key %q", key)
		}
	}
	if v, ok := value.Interface().(validator); ok && v.fault() != "" {
		d.fail(n, path, "%s", v.fault())
	}
}

func (d *decoder) entries(n *yaml.Node, into reflect.Value, path string, tag reflect.StructTag) {
	if into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for _, p := range d.pairs(n, path) {
		if fault := formats[tag.Get("keys")].fault(p.key.Value); fault != "" {
			d.fail(p.key, path, "%s", fault)
		}
		key, value := reflect.ValueOf(p.key.Value), reflect.New(into.Type().Elem()).Elem()
		if resolve(p.value).Tag == "!!null" {
			d.fail(p.key, join(path, p.key.Value), `has no value; write "" for an empty one`)
		}
		if old := into.MapIndex(key); old.IsValid() {
			value.Set(old)
		}
		d.lines[join(path, p.key.Value)] = p.key.Line
		d.decode(p.value, value, join(path, p.key.Value), tag)
		into.SetMapIndex(key, value)
	}
}

func (d *decoder) items(n *yaml.Node, into reflect.Value, path string, tag reflect.StructTag) {
	if n.Kind != yaml.SequenceNode {
		d.fail(n, path, "must be a list; start each item with a dash")
		return
	}
	if tag.Get("merge") == "replace" {
		into.SetZero()
	}
	for _, item := range n.Content {
		at, value := join(path, strconv.Itoa(into.Len())), reflect.New(into.Type().Elem()).Elem()
		if resolve(item).Tag == "!!null" {
			d.fail(item, at, "is empty; fill it in or remove it")
		}
		d.lines[at] = item.Line
		d.decode(item, value, at, tag)
		into.Set(reflect.Append(into, value))
	}
}

func (d *decoder) scalar(n *yaml.Node, into reflect.Value, path string, tag reflect.StructTag) {
	switch {
	case n.Kind != yaml.ScalarNode:
		d.fail(n, path, "must be a single value; quote it, or start a longer text with |")
	case into.Type() == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(n.Value)
		if err != nil || duration <= 0 {
			d.fail(n, path, "%q is not a duration such as 90s or 10m", n.Value)
		}
		into.SetInt(int64(duration))
	case into.Kind() == reflect.String:
		// The text is taken as written, so that 1.30 does not become 1.3.
		if fault := formats[tag.Get("format")].fault(n.Value); fault != "" {
			d.fail(n, path, "%s", fault)
		}
		into.SetString(n.Value)
	case n.Decode(into.Addr().Interface()) != nil:
		d.fail(n, path, "%q is not of type %s", n.Value, into.Kind())
	}
}

// pairs lists a mapping's entries, followed by those of "<<" that it does not set itself.
func (d *decoder) pairs(n *yaml.Node, path string) []pair {
	if n = resolve(n); n.Kind != yaml.MappingNode {
		if n.Tag != "!!null" {
			d.fail(n, path, "must be a mapping of keys to values")
		}
		return nil
	}
	var own, merged []pair
	seen := map[string]int{}
	for entry := range slices.Chunk(n.Content, 2) {
		key, value := resolve(entry[0]), entry[1]
		switch first, twice := seen[key.Value]; {
		case key.Tag == "!!merge" && resolve(value).Kind == yaml.SequenceNode:
			for _, item := range resolve(value).Content {
				merged = append(merged, d.pairs(item, path)...)
			}
		case key.Tag == "!!merge":
			merged = append(merged, d.pairs(value, path)...)
		case twice:
			d.fail(key, path, "the key %q is already set on line %d; keep one", key.Value, first)
		default:
			seen[key.Value] = key.Line
			own = append(own, pair{key, value})
		}
	}
	for _, p := range merged {
		if _, set := seen[p.key.Value]; !set {
			seen[p.key.Value] = p.key.Line
			own = append(own, p)
		}
	}
	return own
}

func keysOf(t reflect.Type) map[string]reflect.StructField {
	keys := map[string]reflect.StructField{}
	for field := range t.Fields() {
		key := field.Tag.Get("key")
		if key == "" {
			key = strings.ToLower(field.Name[:1]) + field.Name[1:]
		}
		if key != "-" && field.Name != "Line" && field.IsExported() {
			keys[key] = field
		}
	}
	return keys
}

// shortKey returns the key that a single value stands for, if the type has one.
func shortKey(t reflect.Type) (string, bool) {
	for key, field := range keysOf(t) {
		if field.Tag.Get("is") == "short" {
			return key, true
		}
	}
	return "", false
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func join(path, key string) string {
	return strings.TrimPrefix(path+"."+key, ".")
}
