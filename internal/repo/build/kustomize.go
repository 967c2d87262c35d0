package build

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	kustypes "sigs.k8s.io/kustomize/api/types"

	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

func (v *view) kustomize(dir string, k *kustypes.Kustomization) ([]Object, error) {
	keepOrigin := slices.Contains(k.BuildMetadata, kustypes.OriginAnnotations)
	if !keepOrigin && v.origins == nil {
		k.BuildMetadata = append(k.BuildMetadata, kustypes.OriginAnnotations)
	}
	// Kustomize would print a warning about each deprecated field.
	k.FixKustomization()
	top, err := json.Marshal(k)
	if err != nil {
		return nil, err
	}
	v.replaced[cmp.Or(v.source.KustomizationIn(dir), path.Join(dir, "kustomization.yaml"))] = top

	loadSchema()
	if len(k.OpenAPI) > 0 || v.ownSchema {
		schemaLock.Lock()
		defer schemaLock.Unlock()
		defer resetSchema()
	} else {
		schemaLock.RLock()
		defer schemaLock.RUnlock()
	}
	built, err := v.run(dir)
	if err != nil {
		return nil, err
	}
	objects := make([]Object, built.Size())
	for i, res := range built.Resources() {
		if objects[i], err = v.object(dir, res, keepOrigin); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func (v *view) run(dir string) (built resmap.ResMap, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize panicked: %v", cause)
		}
	}()
	options := &krusty.Options{LoadRestrictions: kustypes.LoadRestrictionsNone, PluginConfig: kustypes.DisabledPluginConfig()}
	return krusty.MakeKustomizer(options).Run(v, path.Join(mount, dir))
}

func (v *view) object(dir string, res *resource.Resource, keepOrigin bool) (Object, error) {
	id := res.CurId()
	o := Object{id: strings.Join([]string{id.Gvk.String(), id.EffectiveNamespace(), id.Name}, " ")}
	if origin, err := res.GetOrigin(); err == nil && origin != nil {
		o.File = path.Join(dir, cmp.Or(origin.Path, origin.ConfiguredIn))
		o.Document = v.source.Index(o.File).Find(res.GetKind(), res.GetNamespace(), res.GetName())
	} else if found := likeliest(v.origins[res.GetKind()], res.GetNamespace(), res.GetName()); found.document != nil {
		o.File, o.Document = found.file, found.document
	}
	if res.GetApiVersion() == "" {
		return o, fmt.Errorf("%s %s in %s has no apiVersion", res.GetKind(), res.GetName(), o.File)
	}
	if !keepOrigin {
		if err := res.SetOrigin(nil); err != nil {
			return o, err
		}
	}
	var err error
	if o.JSON, err = toJSON(res.YNode()); err != nil {
		return o, fmt.Errorf("%s: %w", o.File, err)
	}
	return o, nil
}

// toJSON gives what kustomize's MarshalJSON does, without printing the YAML and parsing it again.
func toJSON(node *yaml.Node) ([]byte, error) {
	tagQuoted(node)
	if err := cutLongMappings(node); err != nil {
		return nil, err
	}
	var fields map[string]any
	if err := node.Decode(&fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// cutLongMappings writes each as a merge of short ones, since the decoder compares each key with every other.
func cutLongMappings(node *yaml.Node) error {
	const short = 128
	for _, child := range node.Content {
		if err := cutLongMappings(child); err != nil {
			return err
		}
	}
	if node.Kind != yaml.MappingNode || len(node.Content) <= short {
		return nil
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if line, found := lines[key.Value]; found {
			return fmt.Errorf("line %d: mapping key %q already defined at line %d", key.Line, key.Value, line)
		} else if key.ShortTag() != "!!str" {
			return nil
		}
		lines[key.Value] = key.Line
	}
	parts := &yaml.Node{Kind: yaml.SequenceNode}
	for part := range slices.Chunk(node.Content, short) {
		parts.Content = append(parts.Content, &yaml.Node{Kind: yaml.MappingNode, Content: part})
	}
	node.Content = []*yaml.Node{{Kind: yaml.ScalarNode, Tag: "!!merge", Value: "<<"}, parts}
	return nil
}

// tagQuoted makes strings of quoted values: a patch that puts a number in a quoted field leaves the quotes.
func tagQuoted(node *yaml.Node) {
	const quoted = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle | yaml.LiteralStyle | yaml.FoldedStyle
	if node.Kind == yaml.ScalarNode && node.Style&quoted != 0 && node.Style&yaml.TaggedStyle == 0 {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		tagQuoted(child)
	}
}

// generated makes a source of objects that no file holds.
func generated(objects []map[string]any) *snapshot.Snapshot {
	var documents []string
	for _, o := range objects {
		text, _ := json.Marshal(o)
		documents = append(documents, string(text))
	}
	return snapshot.Of([]snapshot.File{{Path: "objects.yaml", Data: []byte(strings.Join(documents, "\n---\n"))}})
}
