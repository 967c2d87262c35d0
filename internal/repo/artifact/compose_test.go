package artifact

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

var sources = map[string]*snapshot.Snapshot{"repo": snapshot.Of([]snapshot.File{
	{Path: "apps/a.yaml", Data: []byte("a: {b: 1, c: 1}")}, {Path: "apps/sub/b.yaml", Data: []byte("a: {c: 2}")}, {Path: "apps/notes.md"},
})}

func compose(operations ...any) (*Artifact, error) {
	return Compose(map[string]any{"copy": operations}, sources)
}

func operation(from, to string) map[string]any { return map[string]any{"from": from, "to": to} }

func TestCompose(t *testing.T) {
	for _, tc := range [][3]string{
		{"@repo/apps/**", "@artifact/", "a.yaml notes.md sub/b.yaml"},
		{"@repo/apps/sub", "@artifact/x/", "x/sub/b.yaml"},
		{"@repo/apps/a.yaml", "@artifact/x/", "x/a.yaml"},
		{"@repo/apps/a.yaml", "@artifact/values.yaml", "values.yaml"},
		{"@repo/absent/**", "@artifact/", "copying @repo/absent/**: no file matches"},
		{"@other/apps/**", "@artifact/", `copying @other/apps/**: no source has the alias "other"`},
		{"@repo/apps/**", "@artifact/../x", "copying @repo/apps/**: the destination must lie under @artifact/"},
	} {
		var got []string
		if a, err := compose(operation(tc[0], tc[1])); err != nil {
			got = append(got, err.Error())
		} else {
			for _, f := range a.Snapshot().Files {
				got = append(got, f.Path)
			}
		}
		if strings.Join(got, " ") != tc[2] {
			t.Errorf("%s to %s gives %q, want %q", tc[0], tc[1], got, tc[2])
		}
	}
}

func TestMerge(t *testing.T) {
	over := operation("@repo/apps/sub/b.yaml", "@artifact/v.yaml")
	over["strategy"] = "Merge"
	a, err := compose(operation("@repo/apps/a.yaml", "@artifact/v.yaml"), over)
	if err != nil || string(a.Files["v.yaml"].Data) != "a:\n  b: 1\n  c: 2\n" {
		t.Errorf("got %v, %v", a, err)
	}
}

func FuzzCompose(f *testing.F) {
	f.Add("@repo/apps/**", "@artifact/x/")
	f.Add("@repo/*/[ab].yaml", "@artifact//x")
	f.Fuzz(func(t *testing.T, from, to string) {
		a, err := compose(operation(from, to))
		if err != nil {
			return
		}
		for name := range a.Files {
			if !filepath.IsLocal(name) {
				t.Fatalf("%q leaves the artifact", name)
			}
		}
	})
}
