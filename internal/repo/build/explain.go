package build

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kustypes "sigs.k8s.io/kustomize/api/types"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

// fixes has one for each of kustomize's usual errors. The %s is the text that the error names.
var fixes = []struct {
	message *flux.Message
	fix     string
}{
	{flux.UnknownField, "Remove %s, or correct its name or indentation."},
	{flux.PatchWithoutTarget, "Give the patch for %s the kind, metadata.name and namespace of one of the resources, or a target."},
	{flux.PatchMissesPath, "Make the patch's path one that its target has: that lacks %s. To create a field, use op: add on its parent."},
	{flux.IncludedTwice, "%s brings an object twice. Include that once, or make one of the two a patch."},
	{flux.GeneratorBehavior, "Give the generator of %s behavior: merge if a base has that object in the same namespace, and none otherwise."},
	{flux.ReplacementMisses, "Make the replacement name an object and a field that exist: %s does not."},
}

// explain places an error of kustomize in the innermost kustomization that it names.
func (v *view) explain(dir string, err error) Problem {
	for _, name := range v.read {
		if problem, ok := v.duplicateKey(name); ok && flux.KeySetTwice.In(err.Error()) {
			return problem
		}
	}
	message := err.Error()
	if match := flux.KustomizeNesting.Find(message); match != nil {
		dir, _ = inSource(match[1])
		message = message[len(match[0]):]
	}
	message = strings.NewReplacer(mount+"/", "", mount, ".").Replace(message)
	problem := Problem{
		File: v.source.KustomizationIn(dir), Line: 1,
		Message: "kustomize: " + strings.TrimSpace(message),
		Fix:     "Look at the patches, generators and replacements of " + path.Clean(dir) + ", and at spec.patches of the Kustomization.",
	}
	for _, usual := range fixes {
		if named := usual.message.Part(message); named != "" {
			problem.Fix = fmt.Sprintf(usual.fix, named)
			problem.File, problem.Line = v.lineThatNames(problem.File, named, usual.message)
			problem.InPatches = problem.File == "" && usual.message != flux.IncludedTwice
			break
		}
	}
	return problem
}

// lineThatNames looks for a text in a kustomization, and then in the files that the build read, the latest first.
func (v *view) lineThatNames(kustomization, text string, about *flux.Message) (file string, line int) {
	pattern := `(?:^|[^\w-])` + regexp.QuoteMeta(text) + `(?:$|[^\w.-])`
	switch about {
	case flux.UnknownField:
		pattern = `\b` + regexp.QuoteMeta(text) + `"?:`
	case flux.PatchWithoutTarget, flux.GeneratorBehavior:
		pattern = `\bname"?:\s*["']?` + regexp.QuoteMeta(text) + `(?:$|[^\w.-])`
	case flux.PatchMissesPath:
		pattern = `\bpath"?:.*` + regexp.QuoteMeta(text)
	}
	outsideComments := regexp.MustCompile(`(?m)^[^#\n]*` + pattern)
	for _, name := range slices.Backward(append(slices.Clone(v.read), kustomization)) {
		content, _ := v.source.Get(name)
		if found := outsideComments.FindIndex(content.Data); found != nil {
			return name, 1 + bytes.Count(content.Data[:found[0]], []byte("\n"))
		}
	}
	if about == flux.PatchWithoutTarget || about == flux.PatchMissesPath {
		return "", 0
	}
	return kustomization, 1
}

func (s *Source) dropped(dir string, kustomization []byte) *Problem {
	file := s.KustomizationIn(dir)
	if file == "" || s.Index(file).Fault != nil || len(s.Index(file).Documents) == 0 {
		return nil
	}
	key := flux.UnknownField.Part(fmt.Sprint(new(kustypes.Kustomization).Unmarshal(kustomization)))
	if key == "" {
		return nil
	}
	return &Problem{File: file, Line: max(1, s.Index(file).Documents[0].LineWith(key+":")),
		Message: "kustomize has no field " + key + " here, and Flux drops it", Fix: "Correct its name or indentation, or remove it."}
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
