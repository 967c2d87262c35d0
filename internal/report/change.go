package report

import "strings"

// Change is what lies between two revisions.
type Change struct {
	// From and To name the two revisions.
	From string `json:"from"`
	To   string `json:"to"`
	// Differences is empty when nothing that reaches the environment changed.
	Differences []Difference `json:"differences,omitempty"`
}

// Difference is one thing that a change adds, removes or alters.
type Difference struct {
	// Kind is "chart", "image", "CRD" or "object".
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Action is "added", "removed" or "changed".
	Action string `json:"action"`
	// From and To are versions, where the thing has one.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Summary says which fields a CRD gains and loses.
	Summary string `json:"summary,omitempty"`

	// Unit applies the object, and File and Line locate its source.
	Unit string `json:"unit,omitempty"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Fields holds those of a changed object, but for the Folded ones: version labels, checksums and random values.
	Fields []Field `json:"fields,omitempty"`
	Folded int     `json:"folded,omitempty"`
	// Environments lists those that have it, if not all do that the change reaches.
	Environments []string `json:"environments,omitempty"`
}

// Field is a part of an object that changes. Of a text or list with several lines, From and To hold those that differ.
type Field struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// File and Line locate the edit that causes it.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// ObjectKind is the Kind of a difference that is about one object.
const ObjectKind = "object"

// ActionOf gives the Action of a thing that was there before a change, is there after it, or both.
func ActionOf(was, is bool) string {
	switch {
	case !was:
		return "added"
	case !is:
		return "removed"
	}
	return "changed"
}

func (c *Change) count() string {
	if len(c.Differences) == 0 {
		return "nothing that reaches the environment changed"
	}
	return plural(len(c.Differences), "change")
}

// Describe reads "v1 → v2", "added v2" or "removed".
func (d Difference) Describe() string {
	text := joinSet(" ", d.Action, d.From, d.To)
	if d.From != "" && d.To != "" {
		text = d.From + " → " + d.To
	}
	return joinSet(" ", joinSet("; ", text, d.Summary), d.where())
}

func (d Difference) where() string {
	if len(d.Environments) == 0 {
		return ""
	}
	return "(in " + strings.Join(d.Environments, ", ") + ")"
}

// Versions returns the differences that come first: charts, images and CRDs.
func (c *Change) Versions() []Difference {
	return filter(c.Differences, func(d Difference) bool { return d.Kind != ObjectKind })
}
