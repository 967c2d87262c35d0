package report

import (
	"fmt"
	"slices"
	"strings"
)

// text draws each unit below the one that applies it, and after the siblings that it waits for.
func (g Graph) text() string {
	children := map[string][]Unit{}
	depth := chainLengths(g.Units)
	for _, u := range g.Units {
		children[u.Parent] = append(children[u.Parent], u)
	}
	var out strings.Builder
	var draw func(parent, indent string)
	draw = func(parent, indent string) {
		units := children[parent]
		slices.SortStableFunc(units, func(a, b Unit) int { return depth[a.ID] - depth[b.ID] })
		for i, u := range units {
			branch := "├─ "
			below := "│  "
			switch {
			case parent == "":
				branch = ""
				below = ""
			case i == len(units)-1:
				branch = "└─ "
				below = "   "
			}
			fmt.Fprintln(&out, indent+branch+treeLine(u))
			draw(u.ID, indent+below)
		}
	}
	draw("", "")
	for i, d := range g.InferredOrder {
		if i == 0 {
			out.WriteString("\nInferred order\n")
		}
		fmt.Fprintln(&out, "  •", Line(d.Unit+" after "+d.Needs+": "+d.Because))
	}
	for i, n := range g.NotChecked {
		if i == 0 {
			out.WriteString("\nNot read\n")
		}
		fmt.Fprintln(&out, "  •", Line(n.What+": "+n.Why))
	}
	return out.String()
}

func treeLine(u Unit) string {
	text := Line(u.ID)
	if u.Suspended {
		text += "  (suspended)"
	}
	if len(u.DependsOn) > 0 {
		text += "  ← after " + Line(strings.Join(u.DependsOn, ", "))
	}
	return text
}

// chainLengths gives the length of the longest chain of dependencies behind each unit. A cycle counts once.
func chainLengths(units []Unit) map[string]int {
	dependsOn := map[string][]string{}
	depth := map[string]int{}
	for _, u := range units {
		dependsOn[u.ID] = u.DependsOn
	}
	var measure func(id string) int
	measure = func(id string) int {
		if _, seen := depth[id]; !seen {
			depth[id] = 0
			for _, other := range dependsOn[id] {
				depth[id] = max(measure(other)+1, depth[id])
			}
		}
		return depth[id]
	}
	for _, u := range units {
		measure(u.ID)
	}
	return depth
}
