package helm

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

// Helm's own validation compiles a schema anew each time, and reads whatever file or URL it refers to.

const schemaURL = "file:///values.schema.json"

// compiled is a chart's schema. Outside is a URL that it refers to, and that is taken to allow anything.
type compiled struct {
	*jsonschema.Schema
	chart   *helmchart.Chart
	outside string
	err     error
}

// schemas holds those of a worker's open charts, by the address of their text.
var schemas = map[*byte]*compiled{}

// Load answers a reference to another document. A chart often has the files that it refers to by their published URL.
func (c *compiled) Load(url string) (any, error) {
	if text := published(c.chart, url); text != nil {
		return jsonschema.UnmarshalJSON(bytes.NewReader(text))
	}
	if !strings.HasPrefix(url, "urn:") {
		c.outside = url
	}
	return true, nil
}

// published returns the file of a chart or subchart whose path, with the chart's name, ends a URL.
func published(chart *helmchart.Chart, url string) []byte {
	for _, file := range chart.Raw {
		if strings.HasPrefix(url, "http") && strings.HasSuffix(url, "/"+chart.Name()+"/"+file.Name) {
			return file.Data
		}
	}
	for _, sub := range chart.Dependencies() {
		if text := published(sub, url); text != nil {
			return text
		}
	}
	return nil
}

func schemaOf(chart *helmchart.Chart) *compiled {
	if len(chart.Schema) == 0 {
		return &compiled{}
	}
	key := &chart.Schema[0]
	if schemas[key] == nil {
		c, compiler := &compiled{chart: chart}, jsonschema.NewCompiler()
		compiler.UseLoader(c)
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(chart.Schema))
		if c.err = errors.Join(err, compiler.AddResource(schemaURL, document)); c.err == nil {
			c.Schema, c.err = compiler.Compile(schemaURL)
		}
		schemas[key] = c
	}
	return schemas[key]
}

// breaches compares values with the schemas of a chart and its subcharts, and reports in Helm's words.
func (p *pass) breaches(chart *helmchart.Chart, values map[string]any) string {
	var text string
	schema := schemaOf(chart)
	err := schema.err
	if schema.outside != "" {
		p.schemaGap, err = "it refers to "+schema.outside, nil
	}
	if schema.Schema != nil && schema.outside == "" {
		err = schema.Validate(values)
	}
	if err != nil {
		text = fmt.Sprintf("%s:\n%s\n", chart.Name(), strings.TrimPrefix(err.Error(), "jsonschema validation failed with '"+schemaURL+"#'\n"))
	}
	for _, sub := range chart.Dependencies() {
		if own, isMap := values[sub.Name()].(map[string]any); isMap {
			text += p.breaches(sub, own)
		}
	}
	return text
}

// shapes is the set of schemas that apply to one value.
type shapes []*jsonschema.Schema

// with adds a schema, and those that it is made of.
func (s shapes) with(schema *jsonschema.Schema) shapes {
	for _, known := range s {
		if known == schema {
			return s
		}
	}
	if schema == nil {
		return s
	}
	s = append(s, schema)
	for _, parts := range [][]*jsonschema.Schema{{schema.Ref, schema.If, schema.Then, schema.Else}, schema.AllOf, schema.AnyOf, schema.OneOf} {
		for _, part := range parts {
			s = s.with(part)
		}
	}
	return s
}

// property returns the schemas of a key, if any names it.
func (s shapes) property(key string) shapes {
	var found shapes
	for _, schema := range s {
		found = found.with(schema.Properties[key])
	}
	return found
}

// freeForm reports whether the schema describes keys that the user chooses.
func (s shapes) freeForm() bool {
	for _, schema := range s {
		if _, described := schema.AdditionalProperties.(*jsonschema.Schema); described || len(schema.PatternProperties) > 0 {
			return true
		}
	}
	return false
}
