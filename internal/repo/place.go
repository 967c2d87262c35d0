package repo

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

// origin is the build that an object came from.
type origin struct {
	unit *Unit
	// read lists the files that went into the build.
	read []string
}

// edit is a document that may have changed an object: a patch, a kustomization, or the spec of the Flux Kustomization.
type edit struct {
	file string
	root *yaml.Node
	// offset is the number of lines before a patch that is written inline.
	offset int
}

// Place returns where a field got its value: in the object's manifest, or in a patch or a kustomization.
// For a field that is not written it returns the nearest one above. A list index is a number.
func (o *Object) Place(path ...string) (file string, line int) {
	if o.Rendered != nil {
		return o.Rendered.place(o, path)
	}
	written := o.Object
	if o.Unsubstituted != nil {
		written = o.Unsubstituted
	}
	if o.origin == nil || len(path) == 0 {
		return o.File, o.LineOf(path...)
	}
	edits := sync.OnceValue(o.edits)
	for ; len(path) > 0; path = path[:len(path)-1] {
		if object.At(written, path...) == nil {
			continue
		}
		if o.document != nil {
			if line := lineThatSets(o.document.Root(), written, path); line > 0 {
				return o.File, line
			}
		}
		for _, e := range edits() {
			if line := e.lineThatSets(o, written, path); line > 0 {
				return e.file, e.offset + line
			}
		}
	}
	return o.File, o.Line
}

// PlaceOfVariable returns the first line that puts a variable into the object.
func (o *Object) PlaceOfVariable(name string) (file string, line int) {
	if o.document != nil && o.document.LineOfVariable(name) > 0 {
		return o.File, o.document.LineOfVariable(name)
	}
	for _, text := range []string{"${" + name + "}", "${" + name} {
		if o.document != nil && o.document.LineWith(text) > 0 {
			return o.File, o.document.LineWith(text)
		}
		path := object.PathTo(o.Unsubstituted, text)
		if path == nil {
			path = object.PathTo(o.Object, text)
		}
		if path == nil {
			continue
		}
		if file, line := o.inGeneratorFile(text); line > 0 {
			return file, line
		}
		return o.Place(path...)
	}
	return o.File, o.Line
}

// inGeneratorFile finds a text in the file from which a generator took it.
func (o *Object) inGeneratorFile(text string) (file string, line int) {
	if o.origin == nil || o.document != nil {
		return "", 0
	}
	for _, name := range o.origin.read {
		content, _ := o.origin.unit.content.Get(name)
		before, _, found := bytes.Cut(content.Data, []byte(text))
		if found && object.PathTo(o.Unsubstituted, string(content.Data)) != nil {
			return o.origin.unit.content.locate(name), 1 + bytes.Count(before, []byte("\n"))
		}
	}
	return "", 0
}

// edits lists what may have changed the object. Patches that name it come first.
func (o *Object) edits() []edit {
	u := o.origin.unit
	var edits []edit
	if u.document != nil {
		edits = withInlinePatches(u.File, manifest.Field(u.document.Root(), append(slices.Clone(u.within), "spec")...), o)
	}
	applied := map[*manifest.Document]bool{}
	for _, other := range u.Objects {
		applied[other.document] = true
	}
	for _, name := range o.origin.read {
		if !build.IsYAML(name) && !build.IsKustomization(name) && !strings.HasSuffix(name, ".json") || u.content.locate(name) == "" {
			continue
		}
		for _, d := range u.content.Index(name).Documents {
			switch {
			case build.IsKustomization(name):
				edits = append(edits, withInlinePatches(u.content.locate(name), d.Root(), o)...)
			case (d.Kind == "" || d.Kind == o.ID.Kind) && !applied[d]:
				edits = append(edits, edit{file: u.content.locate(name), root: d.Root()})
			}
		}
	}
	namesOther := func(e edit) int {
		if strings.Contains(o.ID.Name, manifest.Text(e.root, "metadata", "name")) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return namesOther(a) - namesOther(b) })
	return edits
}

// withInlinePatches returns a kustomization, and those of its patches that may be meant for an object.
func withInlinePatches(file string, root *yaml.Node, o *Object) []edit {
	if root == nil {
		return nil
	}
	edits := []edit{{file: file, root: root}}
	for _, entry := range items(root, "patches") {
		text := manifest.Field(entry, "patch")
		if kind := manifest.Text(entry, "target", "kind"); text == nil || kind != "" && kind != o.ID.Kind {
			continue
		}
		offset := text.Line
		if text.Style&yaml.LiteralStyle == 0 {
			offset--
		}
		patches, _ := manifest.Parse([]byte(text.Value))
		for _, patch := range patches {
			edits = append(edits, edit{file, patch, offset})
		}
	}
	return edits
}

// transformers maps a field to the fields of a kustomization that write it, or a part of it.
var transformers = map[string][]string{
	"image":     {"images.digest", "images.newTag", "images.newName"},
	"name":      {"namePrefix", "nameSuffix"},
	"namespace": {"targetNamespace", "namespace"},
	"replicas":  {"replicas.count"},
}

func (e edit) lineThatSets(o *Object, fields map[string]any, path []string) int {
	if e.root.Kind == yaml.SequenceNode {
		return lineOfOperation(e.root, fields, path)
	}
	if manifest.Text(e.root, "kind") == o.ID.Kind && manifest.Field(e.root, "metadata") != nil {
		return lineThatSets(e.root, fields, path)
	}
	for _, transformer := range transformers[path[len(path)-1]] {
		list, key, inList := strings.Cut(transformer, ".")
		holders := items(e.root, list)
		if !inList {
			holders, key = []*yaml.Node{e.root}, list
		}
		for _, holder := range holders {
			if part := manifest.Field(holder, key); part != nil && strings.Contains(fmt.Sprint(object.At(fields, path...)), part.Value) {
				return part.Line
			}
		}
	}
	return 0
}

// lineOfOperation finds the operation of a JSON patch that sets a field.
func lineOfOperation(patch *yaml.Node, fields map[string]any, path []string) int {
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	for _, operation := range slices.Backward(patch.Content) {
		steps := strings.Split(manifest.Text(operation, "path"), "/")[1:]
		value := manifest.Field(operation, "value")
		if value == nil || len(steps) > len(path) ||
			!slices.EqualFunc(steps, path[:len(steps)], func(step, want string) bool { return step == "-" || unescape.Replace(step) == want }) {
			continue
		}
		if line := lineThatSets(value, object.At(fields, path[:len(steps)]...), path[len(steps):]); line > 0 {
			return line
		}
	}
	return 0
}

// lineThatSets returns the line on which a node gives a field the value that it has, or 0.
func lineThatSets(node *yaml.Node, value any, path []string) int {
	line := node.Line
	for _, step := range path {
		value = object.At(value, step)
		// A patch reorders a list, so an item is known by its name.
		if name, named := object.At(value, "name").(string); named && node.Kind == yaml.SequenceNode {
			step = strconv.Itoa(slices.IndexFunc(node.Content, func(item *yaml.Node) bool { return manifest.Text(item, "name") == name }))
		}
		var key *yaml.Node
		key, node = manifest.Child(node, step)
		if node == nil {
			return 0
		}
		line = key.Line
	}
	var written any
	if node.Kind == yaml.ScalarNode && node.Value != fmt.Sprint(value) && (node.Decode(&written) != nil || fmt.Sprint(written) != fmt.Sprint(value)) {
		return 0
	}
	return line
}

// generatorLine returns the line of the entry of a kustomization that generates an object, or 1.
func generatorLine(kustomization *manifest.File, id object.ID) int {
	generator := map[string]string{object.ConfigMap.Kind: "configMapGenerator", object.Secret.Kind: "secretGenerator"}[id.Kind]
	line, longest := 1, 0
	for _, d := range kustomization.Documents {
		for _, entry := range items(d.Root(), generator) {
			if name := manifest.Text(entry, "name"); len(name) > longest && strings.Contains(id.Name, name) {
				line, longest = entry.Line, len(name)
			}
		}
	}
	return line
}

func items(node *yaml.Node, key string) []*yaml.Node {
	if list := manifest.Field(node, key); list != nil {
		return list.Content
	}
	return nil
}
