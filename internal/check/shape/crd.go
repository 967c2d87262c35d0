package shape

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// CRD validates the objects of one version of a CRD, with the API server's own code.
type CRD struct {
	structure *schema.Structural
	openAPI   validation.SchemaValidator
	rules     *cel.Validator
	// redirects is set when a CEL rule reports at another field than the one that it reads.
	redirects bool
}

// compiled holds each CRD by the hash of its schema, since CEL is slow to compile and environments share their CRDs.
var compiled sync.Map

// Compile prepares an openAPIV3Schema. It returns nil for none, and for one that the API server would not take.
func Compile(openAPIV3Schema map[string]any) *CRD {
	text, _ := json.Marshal(openAPIV3Schema) // It was read from JSON.
	once, _ := compiled.LoadOrStore(sha256.Sum256(text), sync.OnceValue(func() *CRD { return compile(text) }))
	return once.(func() *CRD)()
}

func compile(text []byte) *CRD {
	var written apiextensionsv1.JSONSchemaProps
	var props apiextensions.JSONSchemaProps
	if json.Unmarshal(text, &written) != nil ||
		apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&written, &props, nil) != nil {
		return nil
	}
	structure, err := schema.NewStructural(&props)
	if err != nil || len(schema.ValidateStructural(nil, structure)) > 0 {
		return nil
	}
	openAPI, _, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return nil
	}
	return &CRD{structure: structure, openAPI: openAPI, rules: cel.NewValidator(structure, true, celconfig.PerCallLimit),
		redirects: strings.Contains(string(text), `"fieldPath":"`)}
}

// Validate prunes, defaults and validates an object, in the API server's order.
func (c *CRD) Validate(fields map[string]any, unsure Unsure) []Violation {
	w := &walk{unsure: unsure}
	w.within("metadata", func() { w.typed(fields["metadata"], reflect.TypeFor[metav1.ObjectMeta](), "") })

	stored := runtime.DeepCopyJSON(withoutStatus(fields))
	for _, name := range pruning.PruneWithOptions(stored, c.structure, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		w.path = object.ParsePath(name, fields)
		w.unknown(slices.Collect(maps.Keys(c.schemaAt(w.path[:len(w.path)-1]).Properties)))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(stored, c.structure)
	defaulting.Default(stored, c.structure)

	faults := validation.ValidateCustomResource(nil, stored, c.openAPI)
	faults = append(faults, listtype.ValidateListSetsAndMaps(nil, c.structure, stored)...)
	c.schemaFaults(w, faults, stored)
	// A CEL rule takes the rest of the schema for granted.
	if len(w.found) == 0 {
		faults, _ = c.rules.Validate(context.Background(), nil, c.structure, stored, nil, celconfig.RuntimeCELCostBudget)
		c.ruleFaults(w, faults, stored)
	}
	return w.sorted()
}

// schemaFaults words the faults without their values. What fails within a oneOf or anyOf is told as part of that.
func (c *CRD) schemaFaults(w *walk, faults field.ErrorList, stored map[string]any) {
	var forms [][]string
	for _, fault := range faults {
		if match := flux.FitsNoForm.Find(fault.Detail); match != nil {
			forms = append(forms, object.ParsePath(match[1], stored))
		}
	}
	for _, fault := range faults {
		w.path = pathOf(fault, stored)
		value := object.At(stored, w.path...)
		inStatus := len(w.path) > 0 && w.path[0] == "status"
		if !inStatus && !flux.FitsNoForm.In(fault.Detail) && !w.holdsUnsure(scalar(value)) {
			c.schemaFault(w, fault, value)
		}
	}
	slices.SortFunc(forms, slices.Compare)
	for i, form := range forms {
		if !slices.ContainsFunc(forms[:i], func(outer []string) bool { return startsWith(form, outer) }) {
			w.fitsNoForm(form, object.At(stored, form...))
		}
	}
}

func (c *CRD) schemaFault(w *walk, fault *field.Error, value any) {
	here := c.schemaAt(w.path)
	_, problem, _ := strings.Cut(fault.Detail, " in body ")
	switch {
	case fault.Type == field.ErrorTypeRequired:
		w.fail(Missing, "is required", "Add it.")
	case fault.Type == field.ErrorTypeDuplicate:
		w.failUnlessUnsure(value, "repeats an earlier item", "Remove one of the two, or give it another key.")
	case fault.Type == field.ErrorTypeTypeInvalid && typeNames[here.Type] != "" && !w.is(value, here.Type):
	case fault.Type == field.ErrorTypeTypeInvalid:
		want, _, _ := strings.Cut(strings.TrimPrefix(problem, "must be of type "), ":")
		w.fail(Invalid, "must be of type "+want, "Write it as "+strings.ReplaceAll(want, ",", " or ")+".")
	case fault.Type == field.ErrorTypeNotSupported:
		choices := strings.Split(strings.ReplaceAll(strings.TrimPrefix(fault.Detail, "supported values: "), `"`, ""), ", ")
		w.oneOf(fmt.Sprint(value), choices)
	case problem != "":
		w.fail(Invalid, problem, "Give it a value that does.")
	default:
		w.fail(Invalid, fault.Detail, "Keep it within the limit.")
	}
}

// fitsNoForm replaces the violations at and below a path, which are those of the nearest form, with one.
func (w *walk) fitsNoForm(path []string, value any) {
	var nearest []string
	w.found = slices.DeleteFunc(w.found, func(v Violation) bool {
		ofForm := v.Breach != Unknown && startsWith(v.Path, path)
		if ofForm {
			nearest = append(nearest, v.Message)
		}
		return ofForm
	})
	fix := "Set the fields of just one form; see oneOf, anyOf and not in the CRD."
	if len(nearest) > 0 {
		fix = "Write it in one of them. For the nearest, " + strings.Join(nearest, ", and ") + "."
	}
	w.path = path
	w.failUnlessUnsure(value, "does not fit the forms that its CRD allows", fix)
}

func (c *CRD) ruleFaults(w *walk, faults field.ErrorList, stored map[string]any) {
	for _, fault := range faults {
		w.path = pathOf(fault, stored)
		read := object.At(stored, w.path...)
		if c.redirects {
			read = stored
		}
		// A rule that does not compile here may be written for a later Kubernetes.
		if !flux.RuleNotCompiled.In(fault.Detail) {
			w.failUnlessUnsure(read, "breaks a rule of its CRD: "+fault.Detail, "Change "+w.field()+" so that this holds.")
		}
	}
}

// failUnlessUnsure reports a condition on a whole value, which cannot be told while a part of that is not known.
func (w *walk) failUnlessUnsure(value any, problem, fix string) {
	if !w.holdsUnsure(value) {
		w.fail(Inconsistent, problem, fix)
	}
}

func (w *walk) holdsUnsure(value any) bool {
	text, _ := json.Marshal(value)
	return w.unsure(string(text))
}

// schemaAt returns the schema of a field, or an empty one.
func (c *CRD) schemaAt(path []string) *schema.Structural {
	here := c.structure
	for _, step := range path {
		property, named := here.Properties[step]
		switch {
		case named:
			here = &property
		case here.Items != nil:
			here = here.Items
		case here.AdditionalProperties != nil && here.AdditionalProperties.Structural != nil:
			here = here.AdditionalProperties.Structural
		default:
			return &schema.Structural{}
		}
	}
	return here
}

func pathOf(fault *field.Error, fields map[string]any) []string {
	return object.ParsePath(strings.TrimPrefix(fault.Field, "<nil>"), fields)
}

// scalar returns a value unless it is a list or a mapping.
func scalar(value any) any {
	if kind := jsonType(value); kind == "array" || kind == "object" {
		return nil
	}
	return value
}

func startsWith(path, start []string) bool {
	return len(path) >= len(start) && slices.Equal(path[:len(start)], start)
}
