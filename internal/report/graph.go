package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/bringup-dev/bringup/internal/report/redact"
)

// Graph is one environment. Its units are listed parents first.
type Graph struct {
	Env, Revision string
	Units         []Unit
	InferredOrder []Dependency
	NotChecked    []NotChecked
}

// Write draws the graph as text, mermaid, dot or json.
func (g Graph) Write(w io.Writer, format string) error {
	w, g = redact.Document(w, g)
	var drawing string
	switch format {
	case "json":
		return g.writeJSON(w)
	case "mermaid":
		drawing = Mermaid(g.Units)
	case "dot":
		drawing = g.dot()
	default:
		drawing = g.text()
	}
	_, err := io.WriteString(w, drawing)
	return err
}

// graphUnit is a report's unit without the fields of a run.
type graphUnit struct {
	ID        string   `json:"id"`
	DependsOn []string `json:"dependsOn"`
	Parent    string   `json:"parent,omitempty"`
	Component string   `json:"component,omitempty"`
	Layer     string   `json:"phase,omitempty"`
	File      string   `json:"file,omitempty"`
	Line      int      `json:"line,omitempty"`
	Suspended bool     `json:"suspended,omitempty"`
}

func (g Graph) writeJSON(w io.Writer) error {
	units := make([]graphUnit, len(g.Units))
	for i, u := range g.Units {
		units[i] = graphUnit{u.ID, append([]string{}, u.DependsOn...), u.Parent, u.Component, u.Layer, u.File, u.Line, u.Suspended}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		SchemaVersion int          `json:"schemaVersion"`
		Env           string       `json:"env"`
		Revision      string       `json:"revision"`
		Units         []graphUnit  `json:"units"`
		InferredOrder []Dependency `json:"inferredOrder,omitempty"`
		NotChecked    []NotChecked `json:"notChecked,omitempty"`
	}{SchemaVersion, g.Env, g.Revision, units, g.InferredOrder, g.NotChecked})
}

// dot draws a solid arrow from a unit to one that waits for it, and a dotted one to a unit that it applies.
func (g Graph) dot() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	quote := func(id string) string { return `"` + escape.Replace(Line(id)) + `"` }
	var out strings.Builder
	out.WriteString("digraph units {\n  rankdir=LR;\n  node [shape=box];\n")
	for _, u := range g.Units {
		style := ""
		if u.Suspended {
			style = " [style=dashed]"
		}
		fmt.Fprintf(&out, "  %s%s;\n", quote(u.ID), style)
	}
	for _, u := range g.Units {
		if u.Parent != "" {
			fmt.Fprintf(&out, "  %s -> %s [style=dotted];\n", quote(u.Parent), quote(u.ID))
		}
		for _, id := range u.DependsOn {
			fmt.Fprintf(&out, "  %s -> %s;\n", quote(id), quote(u.ID))
		}
	}
	return out.String() + "}\n"
}
