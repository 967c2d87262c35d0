package build

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

// Kustomize copies a mapping once for each level above it, so the schemas of CRDs cost more than all else in a
// repository. It also looks each key up among all the others, which is slow for data with thousands.
// Unless a patch may reach into them, a token stands in for each of these while kustomize runs.
const (
	schemaKey   = "openAPIV3Schema"
	tokenPrefix = "bringup-aside-"
	// manyKeys is where data is worth setting aside.
	manyKeys = 500
)

// touchesData matches the instructions that may read or change the data of a ConfigMap or Secret.
var touchesData = regexp.MustCompile(`\b(data|stringData|binaryData|behavior|configurations)\b`)

var token = regexp.MustCompile(`"` + tokenPrefix + `[0-9a-f]{64}"`)

// noteInstructions is told each text that can change objects.
func (s *survey) noteInstructions(text []byte) {
	s.instructions = append(s.instructions, text)
	s.patchesSchemas = s.patchesSchemas || bytes.Contains(text, []byte(schemaKey))
}

// setAside returns the JSON of each part that it replaced, by its quoted token.
func (s *survey) setAside() map[string][]byte {
	parts := map[string][]byte{}
	replace := func(name string, find func(root *yaml.Node) []*yaml.Node) {
		file, _ := s.source.Get(name)
		if slim := withTokens(file.Data, find, parts); slim != nil {
			s.replaced[name] = slim
		}
	}
	for _, name := range s.crdFiles {
		if !s.patchesSchemas {
			replace(name, func(root *yaml.Node) []*yaml.Node {
				return nodesAt(root, []string{"spec", "versions", "*", "schema", schemaKey})
			})
		}
	}
	for _, name := range s.manifests {
		if s.source.Index(name).Widest > manyKeys && !slices.ContainsFunc(s.instructions, touchesData.Match) && s.replaced[name] == nil {
			replace(name, longData)
		}
	}
	return parts
}

func longData(root *yaml.Node) (found []*yaml.Node) {
	for _, field := range []string{"data", "stringData", "binaryData"} {
		if data := manifest.Field(root, field); data != nil && data.Kind == yaml.MappingNode && len(data.Content) > 2*manyKeys && manifest.Text(root, "apiVersion") == "v1" {
			found = append(found, data)
		}
	}
	return found
}

// withTokens returns nil for a file that is better left as it is.
func withTokens(data []byte, find func(root *yaml.Node) []*yaml.Node, parts map[string][]byte) []byte {
	roots, fault := manifest.Parse(data)
	if fault != nil || slices.ContainsFunc(roots, hasAnchor) {
		return nil
	}
	var slim bytes.Buffer
	encoder := yaml.NewEncoder(&slim)
	for _, root := range roots {
		for _, part := range find(root) {
			text, err := toJSON(part)
			if err != nil {
				return nil
			}
			*part = yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprintf("%s%x", tokenPrefix, sha256.Sum256(text))}
			parts[`"`+part.Value+`"`] = text
		}
		if encoder.Encode(root) != nil {
			return nil
		}
	}
	if encoder.Close() != nil {
		return nil
	}
	return slim.Bytes()
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}

func restore(objects []Object, parts map[string][]byte) {
	for i := 0; i < len(objects) && len(parts) > 0; i++ {
		objects[i].JSON = token.ReplaceAllFunc(objects[i].JSON, func(match []byte) []byte {
			if part, ok := parts[string(match)]; ok {
				return part
			}
			return match
		})
	}
}
