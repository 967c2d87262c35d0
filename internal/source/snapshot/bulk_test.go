package snapshot

import (
	"os"
	"path/filepath"
	"testing"
)

func TestBulkIsReadOnlyWhenItIsAskedFor(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.iso", "b.yaml"} {
		if err := os.WriteFile(filepath.Join(dir, name), make([]byte, 1<<20), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s, err := Take(t.Context(), dir)
	if err != nil || s.Files[0].Data != nil || s.Files[0].Size() != 1<<20 || len(s.Files[1].Data) != 1<<20 {
		t.Fatalf("the bulk was read, or the manifest was not: %v", err)
	}
	if file, _ := s.Get("a.iso"); len(file.Data) != 1<<20 {
		t.Errorf("got %d bytes", len(file.Data))
	}
}
