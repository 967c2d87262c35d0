package build

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	kustypes "sigs.k8s.io/kustomize/api/types"

	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

var (
	// nesting matches what kustomize puts before an error for each folder on the way to it.
	nesting      = regexp.MustCompile(`(?s)^.*(?:recursed accumulation of path|couldn't make target for path) '([^']*)': (?:accumulating resources: )?`)
	unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)
)

// explain places an error of kustomize in the innermost kustomization that it names.
func (v *view) explain(dir string, err error) Problem {
	for _, name := range v.read {
		if problem, ok := v.duplicateKey(name); ok && strings.Contains(err.Error(), "already defined") {
			return problem
		}
	}
	message := err.Error()
	if match := nesting.FindStringSubmatch(message); match != nil {
		dir, _ = inSource(match[1])
		message = message[len(match[0]):]
	}
	message = strings.NewReplacer(mount+"/", "", mount, ".").Replace(message)
	problem := Problem{
		File: v.source.KustomizationIn(dir), Line: 1,
		Message: "kustomize: " + strings.TrimSpace(message),
		Fix:     "Correct the kustomization of " + path.Clean(dir) + ", or the patches that Flux adds to it.",
	}
	if match := unknownField.FindStringSubmatch(message); match != nil && problem.File != "" {
		for _, d := range v.source.Index(problem.File).Documents {
			problem.Line = max(1, d.LineWith(match[1]+":"))
		}
	}
	return problem
}

func (s *Source) dropped(dir string, kustomization []byte) *Problem {
	file := s.KustomizationIn(dir)
	if file == "" || s.Index(file).Fault != nil || len(s.Index(file).Documents) == 0 {
		return nil
	}
	match := unknownField.FindStringSubmatch(fmt.Sprint(new(kustypes.Kustomization).Unmarshal(kustomization)))
	if match == nil {
		return nil
	}
	return &Problem{File: file, Line: max(1, s.Index(file).Documents[0].LineWith(match[1]+":")),
		Message: "kustomize has no field " + match[1] + " here, and Flux drops it", Fix: "Correct its name or indentation, or remove it."}
}

func (v *view) duplicateKey(file string) (Problem, bool) {
	content, _ := v.source.Get(file)
	roots, _ := manifest.Parse(content.Data)
	for len(roots) > 0 {
		node := roots[0]
		roots = append(roots[1:], node.Content...)
		seen := map[string]bool{}
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			key := node.Content[i]
			if seen[key.Value] {
				return Problem{File: file, Line: key.Line, Message: "the key " + key.Value + " is set twice", Fix: "Keep one."}, true
			}
			seen[key.Value] = true
		}
	}
	return Problem{}, false
}
