package report

import (
	"strings"
	"testing"
)

func TestDrawings(t *testing.T) {
	g := Graph{Units: []Unit{
		{ID: "root"},
		{ID: "apps", Parent: "root", DependsOn: []string{"infra"}},
		{ID: "infra", Parent: "root"},
		{ID: `a"b`, Parent: "infra", Suspended: true},
	}}
	for format, want := range map[string]string{
		"text":    "root\n├─ infra\n│  └─ a\"b  (suspended)\n└─ apps  ← after infra\n",
		"dot":     `"infra" -> "apps";` + "\n" + `  "root" -> "infra" [style=dotted];` + "\n" + `  "infra" -> "a\"b" [style=dotted];`,
		"json":    `"id": "root",` + "\n" + `      "dependsOn": []` + "\n",
		"mermaid": "-->",
	} {
		var out strings.Builder
		if err := g.Write(&out, format); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%s: %v; want %q in:\n%s", format, err, want, &out)
		}
	}
}
