package snapshot_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/config"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func take(t *testing.T, dir string, exclude ...string) *snapshot.Snapshot {
	t.Helper()
	s, err := snapshot.Take(t.Context(), dir, exclude...)
	must(t, err)
	return s
}

func wantFiles(t *testing.T, s *snapshot.Snapshot, want string) {
	t.Helper()
	var got []string
	for _, f := range s.Files {
		got = append(got, f.Path)
	}
	if strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func wantRefusal(t *testing.T, dir, want string) {
	t.Helper()
	if _, err := snapshot.Take(t.Context(), dir); !errors.As(err, &config.UsageError{}) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestTakeSeesWhatWouldBePushed(t *testing.T) {
	for _, inGit := range []bool{true, false} {
		dir := rt.New(t, "-- .gitignore --\n*.key\n-- a/kept --\n-- gone --\n")
		if inGit {
			rt.Commit(t, dir)
		}
		rt.Write(t, dir, "-- a/new file --\n-- a/private.key --\n-- out/report --\n")
		must(t, errors.Join(os.Remove(filepath.Join(dir, "gone")), os.Symlink("a/kept", filepath.Join(dir, "link"))))
		wantFiles(t, take(t, dir, filepath.Join(dir, "out")), ".gitignore a/kept a/new file")
	}
}

func TestASymlinkThatLeavesIsNeverFollowed(t *testing.T) {
	outside := rt.New(t, "-- file --\n")
	for _, target := range []string{outside, filepath.Join(outside, "file"), "../absent"} {
		dir := rt.New(t, "-- a --\n")
		must(t, os.Symlink(target, filepath.Join(dir, "link")))
		wantFiles(t, take(t, dir), "a")
	}
}

func TestSizesAreRefusedBeforeReading(t *testing.T) {
	sparse := func(count int, size int64) string {
		dir := t.TempDir()
		for i := range count {
			name := filepath.Join(dir, fmt.Sprint("file", i))
			must(t, errors.Join(os.WriteFile(name, nil, 0o600), os.Truncate(name, size)))
		}
		return dir
	}
	wantRefusal(t, sparse(1, snapshot.MaxFileBytes+1), "file0 is larger than the limit of 100 MiB")
	wantRefusal(t, sparse(6, snapshot.MaxFileBytes), "larger than the limit of 512 MiB")
}

func TestArchivedFollowsFlux(t *testing.T) {
	const files = "-- .github/ci.yaml --\n-- a/a.yaml --\n-- a/logo.png --\n-- b.yaml --\n"
	wantFiles(t, take(t, rt.New(t, files)).Archived(""), "a/a.yaml b.yaml")
	wantFiles(t, take(t, rt.New(t, files)).Archived("/*\n!/a"), "a/a.yaml a/logo.png")
	wantFiles(t, take(t, rt.New(t, files+"-- a/.sourceignore --\n*.yaml\r\n")).Archived(""), ".github/ci.yaml a/.sourceignore a/logo.png b.yaml")
}

func TestAtRef(t *testing.T) {
	dir, old := rt.New(t, "-- fleet/a --\nold\n-- other --\n"), t.TempDir()
	rt.Commit(t, dir)
	rt.Write(t, dir, "-- fleet/a --\nnew\n-- fleet/b --\n")
	files, err := snapshot.AtRef(t.Context(), filepath.Join(dir, "fleet"), "main")
	must(t, err)
	must(t, files.Export(old))
	wantFiles(t, take(t, old), "a")
	if f, _ := take(t, old).Get("a"); string(f.Data) != "old\n" {
		t.Errorf("got %q", f.Data)
	}
	for _, ref := range []string{"mian", "--help"} {
		if _, err := snapshot.AtRef(t.Context(), dir, ref); !errors.As(err, &config.UsageError{}) || !strings.Contains(err.Error(), "one of: main") {
			t.Errorf("%s gives %v", ref, err)
		}
	}
}
