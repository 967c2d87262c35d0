package manifest

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// File is the index of a YAML file. It keeps the parsed nodes only once a field's line has been asked for.
type File struct {
	Documents []*Document
	Fault     *Fault
	// Values counts its keys and values, and Widest the keys of the longest mapping.
	Values, Widest int
	// named leads from a kind and a name to the documents.
	named map[[2]string][]*Document
	data  []byte
	roots func() []*yaml.Node
	// variables leads from a name to the lines that have it after "${", outside comments.
	variables func() map[string][]int
}

// Document is one object of a file, as written.
type Document struct {
	APIVersion, Kind, Namespace, Name string
	Line                              int
	file                              *File
	index, lastLine                   int
}

// Index reads a file. The items of a List count as documents.
func Index(data []byte) *File {
	f := &File{data: data, named: map[[2]string][]*Document{}}
	f.roots = sync.OnceValue(func() []*yaml.Node {
		roots, _ := Parse(data)
		return objects(roots)
	})
	f.variables = sync.OnceValue(func() map[string][]int { return variableLines(data) })
	roots, fault := Parse(data)
	f.Fault = fault
	for i, root := range objects(roots) {
		if i > 0 {
			f.Documents[i-1].lastLine = root.Line - 1
		}
		f.Documents = append(f.Documents, &Document{
			APIVersion: Text(root, "apiVersion"), Kind: Text(root, "kind"),
			Namespace: Text(root, "metadata", "namespace"), Name: Text(root, "metadata", "name"),
			Line: root.Line, file: f, index: i,
		})
		key := [2]string{f.Documents[i].Kind, f.Documents[i].Name}
		f.named[key] = append(f.named[key], f.Documents[i])
		f.measure(root)
	}
	return f
}

func (f *File) measure(node *yaml.Node) {
	if f.Values++; node.Alias != nil {
		f.measure(node.Alias)
	} else if node.Kind == yaml.MappingNode {
		f.Widest = max(f.Widest, len(node.Content)/2)
	}
	for _, child := range node.Content {
		f.measure(child)
	}
}

func objects(roots []*yaml.Node) []*yaml.Node {
	var all []*yaml.Node
	for _, root := range roots {
		if items := Field(root, "items"); items != nil && strings.HasSuffix(Text(root, "kind"), "List") {
			all = append(all, items.Content...)
		} else {
			all = append(all, root)
		}
	}
	return all
}

// Find returns the document that most likely became the object, which kustomize may have renamed or moved.
func (f *File) Find(kind, namespace, name string) *Document {
	var best *Document
	top, candidates := -1, f.named[[2]string{kind, name}]
	if candidates == nil {
		candidates = f.Documents
	}
	for _, d := range candidates {
		if d.Kind != kind {
			continue
		}
		score := 0
		if strings.Contains(name, d.Name) {
			score = 2 * len(d.Name)
		}
		if d.Namespace == namespace {
			score++
		}
		if score > top {
			best, top = d, score
		}
	}
	return best
}

// Root returns the document's parsed form.
func (d *Document) Root() *yaml.Node { return d.file.roots()[d.index] }

// LineOf returns the line of a field, or of the deepest part of the path that is written. List indexes are numbers.
func (d *Document) LineOf(path ...string) int {
	line, node := d.Line, d.Root()
	for _, step := range path {
		var key *yaml.Node
		if key, node = Child(node, step); node == nil {
			break
		}
		line = key.Line
	}
	return line
}

// LineWith returns the first line of the document, outside comments, that holds text, or else 0.
func (d *Document) LineWith(text string) int {
	number := 0
	for line := range bytes.Lines(d.file.data) {
		number++
		if number >= d.Line && (d.lastLine == 0 || number <= d.lastLine) &&
			bytes.Contains(line, []byte(text)) && !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			return number
		}
	}
	return 0
}

var variable = regexp.MustCompile(`\$\{(\w+)`)

func variableLines(data []byte) map[string][]int {
	lines, number := map[string][]int{}, 0
	for line := range bytes.Lines(data) {
		if number++; !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			for _, match := range variable.FindAllSubmatch(line, -1) {
				lines[string(match[1])] = append(lines[string(match[1])], number)
			}
		}
	}
	return lines
}

// LineOfVariable returns the first line of the document, outside comments, that uses a variable, or else 0.
func (d *Document) LineOfVariable(name string) int {
	lines := d.file.variables()[name]
	if i, _ := slices.BinarySearch(lines, d.Line); i < len(lines) && (d.lastLine == 0 || lines[i] <= d.lastLine) {
		return lines[i]
	}
	return 0
}

// Field returns the node at a path, or nil.
func Field(node *yaml.Node, path ...string) *yaml.Node {
	for _, step := range path {
		if _, node = Child(node, step); node == nil {
			return nil
		}
	}
	return node
}

// Text returns the scalar at a path, or "".
func Text(node *yaml.Node, path ...string) string {
	if field := Field(node, path...); field != nil {
		return field.Value
	}
	return ""
}

// Child returns the key and the value of a field. An item of a list is its own key.
func Child(node *yaml.Node, step string) (key, value *yaml.Node) {
	switch node.Kind {
	case yaml.SequenceNode:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			key, value = node.Content[i], node.Content[i]
		}
	case yaml.MappingNode:
		for i := 0; i+1 < len(node.Content); i += 2 {
			if node.Content[i].Value == step {
				key, value = node.Content[i], node.Content[i+1]
			}
		}
	}
	if value != nil && value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	return key, value
}
