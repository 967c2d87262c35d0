package embedded

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

func begin(t *testing.T) (ledger.Ledger, *ledger.Entry) {
	t.Helper()
	book := ledger.Ledger{Dir: t.TempDir()}
	entry, err := book.Begin("embedded", "test", time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	return book, entry
}

func TestTheBuildFolderIsPrivateAndFoundAgainAfterAKill(t *testing.T) {
	book, entry := begin(t)
	memory := t.TempDir()
	if freeBytes(memory) < 3*unforeseenRoom {
		t.Skip("the temporary folder has less than 3 GiB free")
	}
	dir, err := makeBuildFolder(entry, memory, 1)
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || info.Mode().Perm() != 0o700 {
		t.Fatalf("%q: %v, %v, %v", dir, info, err, statErr)
	}
	if err := entry.Release(); err != nil {
		t.Fatal(err)
	}
	lost, err := book.Take(entry.Name)
	if err == nil {
		err = new(Provider).Delete(t.Context(), lost)
	}
	if left, _ := os.ReadDir(memory); err != nil || len(left) > 0 {
		t.Errorf("left %v: %v", left, err)
	}
}

func TestBuildsStayOnDiskUnlessMemoryIsSurelyEnough(t *testing.T) {
	_, entry := begin(t)
	memory := t.TempDir()
	for name, tc := range map[string]struct {
		memory string
		room   uint64
	}{
		"the need is not known":     {memory, 0},
		"it would take over a half": {memory, freeBytes(memory) / 2},
		"there is no shared memory": {filepath.Join(memory, "absent"), 1},
	} {
		if dir, err := makeBuildFolder(entry, tc.memory, tc.room); dir != "" || err != nil || len(entry.Facts) > 0 {
			t.Errorf("%s: got %q, %v, %v", name, dir, entry.Facts, err)
		}
	}
}

func TestARecordThatNamesAnotherFolderDoesNotGetItRemoved(t *testing.T) {
	_, entry := begin(t)
	other := t.TempDir()
	entry.Facts = map[string]string{buildsFact: other}
	err := new(Provider).Delete(t.Context(), entry)
	if _, statErr := os.Stat(other); err != nil || statErr != nil {
		t.Error(err, statErr)
	}
}
