package snapshot

import (
	"os"
	"strings"
	"testing"
)

func TestTheFileCountIsLimited(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = root.Close() })
	if _, err := measure(root, make([]string, MaxFiles+1)); err == nil || !strings.Contains(err.Error(), "more files than the limit") {
		t.Errorf("got %v", err)
	}
}
