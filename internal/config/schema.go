package config

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"
)

// SchemaURL is where docs/bringup.schema.json is published.
const SchemaURL = "https://raw.githubusercontent.com/bringup-dev/bringup/main/docs/bringup.schema.json"

type schemaNode = map[string]any

// Schema returns the JSON Schema of bringup.yaml.
func Schema() ([]byte, error) {
	environment := schemaOf(reflect.TypeFor[Settings](), "")
	settings := environment["properties"].(schemaNode)
	references := schemaNode{}
	for key := range settings {
		references[key] = schemaNode{"$ref": "#/definitions/" + key}
	}
	environment["properties"] = references
	top := maps.Clone(references)
	top["version"] = schemaNode{"enum": []any{1, "1"}, "description": "The version of this format."}
	top["environments"] = schemaNode{
		"type": []string{"object", "null"}, "propertyNames": schemaNode{"pattern": environmentName}, "additionalProperties": environment,
		"description": "Settings for one environment, over those of the top level: values replace, maps merge and lists add.",
	}
	text, err := json.MarshalIndent(schemaNode{
		"$schema": "http://json-schema.org/draft-07/schema#", "$id": SchemaURL, "title": FileName,
		"type": []string{"object", "null"}, "additionalProperties": false, "properties": top, "definitions": settings,
	}, "", "  ")
	return append(text, '\n'), err
}

func schemaOf(t reflect.Type, tag reflect.StructTag) schemaNode {
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return schemaNode{"type": "string", "pattern": `^([0-9.]+(ms|s|m|h))+$`}
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), tag)
	case t.Kind() == reflect.Struct:
		return structSchema(t)
	case t.Kind() == reflect.Slice:
		return schemaNode{"type": []string{"array", "null"}, "items": schemaOf(t.Elem(), tag)}
	case t.Kind() == reflect.Map:
		node := schemaNode{"type": []string{"object", "null"}, "additionalProperties": schemaOf(t.Elem(), tag)}
		if keys := tag.Get("keys"); keys != "" {
			node["propertyNames"] = formats[keys].schema()
		}
		return node
	case t.Kind() == reflect.Bool:
		return schemaNode{"type": "boolean"}
	case t.Kind() == reflect.String:
		return formats[tag.Get("format")].schema()
	}
	return schemaNode{"type": "integer"}
}

func structSchema(t reflect.Type) schemaNode {
	properties := schemaNode{}
	node := schemaNode{"type": []string{"object", "null"}, "additionalProperties": false, "properties": properties}
	var required []string
	for key, field := range keysOf(t) {
		property := schemaOf(field.Type, field.Tag)
		if doc := field.Tag.Get("doc"); doc != "" {
			property["description"] = doc
		}
		if properties[key] = property; field.Tag.Get("is") == "required" {
			required = append(required, key)
		}
	}
	if slices.Sort(required); len(required) > 0 {
		node["type"], node["required"] = "object", required
	}
	if _, has := shortKey(t); has {
		node["type"] = []string{"object", "string"}
	}
	return node
}

func (f format) schema() schemaNode {
	if f.choices != nil {
		return schemaNode{"enum": f.choices()}
	}
	// A number or a boolean is taken as the text that was written.
	node := schemaNode{"type": []string{"string", "number", "boolean"}}
	if f.pattern != "" {
		node["pattern"] = f.pattern
	}
	return node
}
