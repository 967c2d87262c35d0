package job

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// These are from the source of Dagger v1.0.0-beta.10: the global flags of its command, and what it hides from modules.
var (
	globalFlags = []string{"workdir", "workspace", "env", "verbose", "quiet", "silent", "debug", "progress", "interactive", "web", "cloud", "profile", "output"}
	hidden      = []string{"CurrentWorkspace", "Host", "EngineVolume", "SshfsVolume"}
)

func clashes(t *testing.T, file string) (found []string) {
	t.Helper()
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	ast.Inspect(parsed, func(node ast.Node) bool {
		if call, is := node.(*ast.SelectorExpr); is && slices.Contains(hidden, call.Sel.Name) {
			found = append(found, call.Sel.Name)
		}
		if function, is := node.(*ast.FuncDecl); is && function.Name.IsExported() {
			for _, field := range function.Type.Params.List {
				if slices.Contains(globalFlags, field.Names[0].Name) {
					found = append(found, function.Name.Name+" --"+field.Names[0].Name)
				}
			}
		}
		return true
	})
	return found
}

func TestWhatDaggerOneLoadsUsesNothingThatItRefuses(t *testing.T) {
	var config struct{ Include []string }
	text, _ := os.ReadFile("../dagger.json")
	if err := json.Unmarshal(text, &config); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob("../*.go")
	for _, file := range files {
		leftOut := slices.Contains(config.Include, "!"+filepath.Base(file))
		if found := clashes(t, file); !strings.HasSuffix(file, ".gen.go") && leftOut != (len(found) > 0) {
			t.Errorf("%s: left out is %v, and it has %q", file, leftOut, found)
		}
	}
}

func TestPatternsMatchOnlyTheirFiles(t *testing.T) {
	if got := Patterns("a/b.env\x00!c[1]*\x00"); !slices.Equal(got, []string{"a/b.env", `\!c\[1\]\*`}) {
		t.Errorf("got %q", got)
	}
}
