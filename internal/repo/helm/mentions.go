package helm

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/bringup-dev/bringup/internal/object"
)

// chartText is all that may read a value: templates, conditions, and the files and values that hold a template.
type chartText []passage

type passage struct {
	data []byte
	// owner is the chart whose values it calls .Values, or nil if that may be any.
	owner *helmchart.Chart
}

func textOf(chart *helmchart.Chart, values map[string]any) chartText {
	var text chartText
	for _, source := range []map[string]any{values, chart.Values} {
		for _, leaf := range object.Leaves(source) {
			if strings.Contains(leaf, "{{") {
				text = append(text, passage{data: []byte(leaf)})
			}
		}
	}
	owner := chart
	if chart.Metadata.Type == "library" {
		owner = nil
	}
	for _, file := range slices.Concat(chart.Templates, chart.Files) {
		if bytes.Contains(file.Data, []byte("{{")) && !strings.HasSuffix(file.Name, ".md") && !strings.HasSuffix(file.Name, ".gotmpl") {
			text = append(text, passage{file.Data, owner})
		}
	}
	for _, dependency := range chart.Metadata.Dependencies {
		text = append(text, passage{[]byte(" .Values." + strings.ReplaceAll(dependency.Condition, ",", " .Values.")), owner})
	}
	for _, sub := range chart.Dependencies() {
		text = append(text, textOf(sub, nil)...)
	}
	return text
}

// mention is a word of a template, as a field or in quotes.
type mention struct {
	// chain holds the fields before it, as Values and image are before tag in .Values.image.tag.
	chain []string
	// last is set when no field follows.
	last  bool
	owner *helmchart.Chart
}

func (t chartText) mentions(word string) iter.Seq[mention] {
	return func(yield func(mention) bool) {
		for _, p := range t {
			for from := 0; ; {
				i := bytes.Index(p.data[from:], []byte(word))
				if i < 0 {
					break
				}
				at := from + i
				from = at + len(word)
				if at == 0 || !strings.ContainsRune(".\"`", rune(p.data[at-1])) || from < len(p.data) && isWord(p.data[from]) {
					continue
				}
				start := at
				for start > 0 && (isWord(p.data[start-1]) || p.data[start-1] == '.') {
					start--
				}
				chain := strings.FieldsFunc(string(p.data[start:at]), func(c rune) bool { return c == '.' })
				if !yield(mention{chain, from == len(p.data) || p.data[from] != '.', p.owner}) {
					return
				}
			}
		}
	}
}

func isWord(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// fixedRoots are the objects of a template that hold no values.
var fixedRoots = []string{"Release", "Chart", "Capabilities", "Template"}

// names reports whether a template may mean a key. Only a chain that starts at .Values shows that it means another.
func (t chartText) names(path []string, owner *helmchart.Chart, top bool) bool {
	for m := range t.mentions(path[len(path)-1]) {
		root := slices.Index(m.chain, "Values")
		switch {
		case len(m.chain) > 0 && slices.Contains(fixedRoots, m.chain[len(m.chain)-1]):
		case root < 0:
			return true
		case root == len(m.chain)-1:
			if top && (m.owner == nil || m.owner == owner) {
				return true
			}
		case len(path) > 1 && m.chain[len(m.chain)-1] == path[len(path)-2]:
			return true
		}
	}
	return false
}

// takesWhole reports whether a template may take a mapping, or one above it, as a whole.
func (t chartText) takesWhole(path []string) bool {
	return slices.ContainsFunc(path, func(key string) bool {
		for m := range t.mentions(key) {
			if m.last {
				return true
			}
		}
		return false
	})
}
