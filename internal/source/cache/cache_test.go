package cache

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"
)

func TestADamagedEntryIsAMiss(t *testing.T) {
	c := New(t.TempDir(), 1000)
	c.Put("key", []byte("content"))
	if got, found := c.Get("key"); !found || string(got) != "content" {
		t.Fatalf("got %q", got)
	}
	for _, size := range []int64{6, 2} {
		if err := os.Truncate(c.path(Content, "key"), size); err != nil {
			t.Fatal(err)
		}
		if got, found := c.Get("key"); found {
			t.Errorf("cut to %d bytes, it gave %q", size, got)
		}
	}
}

func TestWhatWasUsedLongestAgoGoesFirst(t *testing.T) {
	c := New(t.TempDir(), 1000)
	foreign := filepath.Join(c.dir, string(Content), "notes.txt")
	if err := errors.Join(os.Mkdir(filepath.Dir(foreign), 0o700), os.WriteFile(foreign, make([]byte, 2000), 0o600)); err != nil {
		t.Fatal(err)
	}
	for i, key := range []string{"used", "old", "recent"} {
		c.Put(key, make([]byte, 290))
		if err := os.Chtimes(c.path(Content, key), time.Time{}, time.Now().Add(time.Duration(i-9)*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	c.Get("used")
	c.Put("new", make([]byte, 290))
	c.Put("huge", make([]byte, 900))
	for key, want := range map[string]bool{"used": true, "old": false, "recent": true, "new": true, "huge": false} {
		if _, found := c.Get(key); found != want {
			t.Errorf("%s is kept: %v", key, found)
		}
	}
	if _, err := os.Stat(foreign); err != nil {
		t.Errorf("a file that is no entry was deleted: %v", err)
	}
}

func TestWritersAtOnceLeaveWholeEntries(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			c := New(dir, 20_000)
			for i := range 30 {
				key := strconv.Itoa(i % 7)
				c.Put(key, bytes.Repeat([]byte{byte(writer)}, 4000))
				if got, found := c.Get(key); found && bytes.Count(got, got[:1]) != 4000 {
					t.Errorf("%s is mixed or cut", key)
				}
			}
		})
	}
	writers.Wait()
}

func TestTheEnvironmentMovesAndBoundsIt(t *testing.T) {
	t.Setenv(DirVariable, t.TempDir())
	t.Setenv(SizeVariable, "2Ki")
	if c, err := Open(); err != nil || c.dir != os.Getenv(DirVariable) || c.limit != 2048 {
		t.Errorf("got %+v, %v", c, err)
	}
	t.Setenv(SizeVariable, "lots")
	if _, err := Open(); err == nil {
		t.Error("a size that is none was accepted")
	}
}

func TestAFolderIsFilledOnceAndStaysWhileItIsUsed(t *testing.T) {
	c := New(t.TempDir(), 1000)
	folder, _ := c.Folder(Programs, "key")
	if err := folder.Use(t.Context(), func() {}, func() error { return errors.New("cut off") }); err == nil || folder.Whole() {
		t.Fatalf("a failed filling gave %v", err)
	}
	fills := 0
	var users sync.WaitGroup
	for range 4 {
		users.Go(func() {
			err := folder.Use(t.Context(), func() {}, func() error {
				fills++
				return os.WriteFile(filepath.Join(folder.Path, "program"), make([]byte, 2000), 0o600)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	if users.Wait(); fills != 1 || c.Entries()[0].Remove() || !folder.Whole() {
		t.Fatalf("it was filled %d times, and is whole: %v", fills, folder.Whole())
	}
	held, _ := inUse.LoadAndDelete(folder.Path)
	_ = held.(io.Closer).Close()
	if c.trim(); folder.Whole() {
		t.Error("it outlived its use, though it is beyond the limit")
	}
}

func TestWhatWasNotUsedForAMonthGoes(t *testing.T) {
	c := New(t.TempDir(), 1000)
	c.Put("old", nil)
	c.Put("new", nil)
	_ = os.Chtimes(c.path(Content, "old"), time.Time{}, time.Now().Add(-maxIdle-time.Hour))
	if c.trim(); len(c.Entries()) != 1 || c.Entries()[0].path != c.path(Content, "new") {
		t.Errorf("it holds %v", c.Entries())
	}
}
