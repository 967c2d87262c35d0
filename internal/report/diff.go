package report

import (
	"cmp"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
)

// UnitDiff is the objects of one unit, as the lines of a diff.
type UnitDiff struct {
	Unit  string
	Lines []DiffLine
}

// DiffLine has the Sign "+" or "-" for what comes or goes, "!" for an object that changes, and " " for the name of a field.
type DiffLine struct{ Sign, Text, Place string }

// maxValueLines bounds the lines that are shown of one value. The JSON has all.
const maxValueLines = 20

// Units returns the differences of objects, by unit.
func (c *Change) Units() (units []UnitDiff) {
	objects := filter(c.Differences, func(d Difference) bool { return d.Kind == ObjectKind })
	for len(objects) > 0 {
		unit := UnitDiff{Unit: objects[0].Unit}
		folded, shown := 0, ""
		for ; len(objects) > 0 && objects[0].Unit == unit.Unit; objects = objects[1:] {
			if d := objects[0]; len(d.Fields) == 0 && d.Folded > 0 {
				folded++
			} else {
				unit.Lines = append(unit.Lines, d.lines()...)
			}
		}
		// A place is only told where it changes.
		for i, line := range unit.Lines {
			if line.Place == shown {
				unit.Lines[i].Place = ""
			}
			shown = cmp.Or(line.Place, shown)
		}
		if folded > 0 {
			unit.Lines = append(unit.Lines, DiffLine{Sign: " ", Text: "only version labels or checksums: " + plural(folded, "object")})
		}
		unit.Unit = cmp.Or(unit.Unit, "Before Flux")
		units = append(units, unit)
	}
	return units
}

func (d Difference) lines() []DiffLine {
	head := DiffLine{Sign: "!", Text: joinSet(" ", d.Name, d.where())}
	if len(d.Fields) == 0 {
		head.Sign, head.Place = map[string]string{"added": "+", "removed": "-", "changed": "!"}[d.Action], finding.Finding{File: d.File, Line: d.Line}.Place()
	}
	lines := []DiffLine{head}
	for _, f := range d.Fields {
		lines = append(lines, DiffLine{" ", "  " + f.Path, finding.Finding{File: f.File, Line: f.Line}.Place()})
		for _, side := range [][2]string{{"-", f.From}, {"+", f.To}} {
			all := strings.FieldsFunc(side[1], func(r rune) bool { return r == '\n' })
			for _, line := range all[:min(len(all), maxValueLines)] {
				lines = append(lines, DiffLine{Sign: side[0], Text: "    " + clip(line, 200)})
			}
			if more := len(all) - maxValueLines; more > 0 {
				lines = append(lines, DiffLine{Sign: side[0], Text: "    … and " + plural(more, "more line")})
			}
		}
	}
	return lines
}

// String gives the line as plain text.
func (l DiffLine) String() string {
	return joinSet("  # ", l.Sign+" "+strings.ReplaceAll(visible(l.Text), "\n", " "), Line(l.Place))
}
