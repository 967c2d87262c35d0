package build

import (
	"bytes"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst/parse"

	"github.com/fluxcd/pkg/envsubst"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// Substitution is an object after Flux's variable substitution.
type Substitution struct {
	JSON    []byte
	Changed bool
	// Unparsed is the expression that Flux cannot read, if that is the error.
	Unparsed string
	// Used lists every variable that the object names.
	Used []string
	// Undefined lists those that have neither a value nor a default. They stay in JSON as ${name}.
	Undefined []string
}

// Substitute applies postBuild to one object. With an error, JSON is the object as it was.
// It runs Flux's envsubst on the text that Flux gives it; FuzzSubstitute holds it to SubstituteVariables.
func Substitute(object []byte, variables map[string]string) (Substitution, error) {
	s := Substitution{JSON: object}
	if !bytes.Contains(object, []byte("${")) && !bytes.Contains(object, []byte("$$")) || optsOut(object) {
		return s, nil
	}
	text, err := yaml.JSONToYAML(object)
	if err != nil {
		return s, err
	}
	replaced, err := s.evaluate(string(text), variables)
	if err != nil {
		s.Unparsed = unparsed(string(text))
		return s, err
	}
	substituted, err := yaml.YAMLToJSON([]byte(replaced))
	if err == nil && !bytes.HasPrefix(substituted, []byte("{")) {
		err = errors.New("the result is no object")
	}
	if err == nil {
		s.JSON, s.Changed = substituted, true
	}
	return s, err
}

func optsOut(object []byte) bool {
	const key = "kustomize.toolkit.fluxcd.io/substitute"
	var o struct {
		Metadata struct {
			Labels      map[string]any `json:"labels"`
			Annotations map[string]any `json:"annotations"`
		} `json:"metadata"`
	}
	return bytes.Contains(object, []byte(key)) && utiljson.Unmarshal(object, &o) == nil &&
		(o.Metadata.Labels[key] == fluxkustomize.DisabledValue || o.Metadata.Annotations[key] == fluxkustomize.DisabledValue)
}

// evaluate substitutes a text. Flux stops at the first undefined variable; this goes on to find all.
func (s *Substitution) evaluate(text string, variables map[string]string) (string, error) {
	tree, err := parse.Parse(text)
	if err != nil {
		return "", err
	}
	used, undefined := map[string]bool{}, map[string]bool{}
	eachVariable(tree.Root, func(v *parse.FuncNode) {
		used[v.Param] = true
		if _, defined := variables[v.Param]; !defined && !undefined[v.Param] && !slices.Contains(withDefault, v.Name) {
			undefined[v.Param], s.Undefined = true, append(s.Undefined, v.Param)
		}
	})
	s.Used = slices.Sorted(maps.Keys(used))
	return envsubst.Eval(text, func(name string) (string, bool) {
		if undefined[name] {
			return "${" + name + "}", true
		}
		value, defined := variables[name]
		return strings.ReplaceAll(value, "\n", ""), defined
	})
}

// withDefault lists the operators that take a variable with no value.
var withDefault = []string{"-", "+", "=", "?", ":-", ":+", ":=", ":?"}

func eachVariable(node parse.Node, visit func(*parse.FuncNode)) {
	switch node := node.(type) {
	case *parse.ListNode:
		for _, inner := range node.Nodes {
			eachVariable(inner, visit)
		}
	case *parse.FuncNode:
		for _, inner := range node.Args {
			eachVariable(inner, visit)
		}
		visit(node)
	}
}

var expression = regexp.MustCompile(`\$+\{[^}\n]{0,60}\}?`)

func unparsed(text string) string {
	for _, candidate := range expression.FindAllString(text, -1) {
		if _, err := envsubst.Parse(candidate); err != nil {
			return candidate
		}
	}
	return "${"
}
