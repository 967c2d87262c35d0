package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// maxIdle is how long an entry is kept without a use.
const maxIdle = 30 * 24 * time.Hour

// ownName matches an entry, and one that is being written. Nothing else is ever deleted.
var ownName = regexp.MustCompile(`^([0-9a-f]{12}|[0-9a-f]{24}|[0-9a-f]{64}\.(entry\d*|tar\.gz))$`)

// Entry is a file or a folder of the cache.
type Entry struct {
	Part Part
	Size int64
	Used time.Time

	path   string
	folder bool
}

// Entries lists all that the cache holds, from what was used longest ago.
func (c *Cache) Entries() (entries []Entry) {
	for _, part := range Parts {
		dir := filepath.Join(c.dir, string(part))
		names, _ := os.ReadDir(dir)
		for _, name := range names {
			info, err := name.Info()
			if err != nil || !ownName.MatchString(name.Name()) {
				continue
			}
			entry := Entry{Part: part, Size: info.Size(), Used: info.ModTime(), path: filepath.Join(dir, name.Name()), folder: info.IsDir()}
			if entry.folder {
				entry.Size = sizeOf(entry.path)
			}
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return a.Used.Compare(b.Used) })
	return entries
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// Name tells the entry from the others of its part.
func (e Entry) Name() string { return filepath.Base(e.path) }

// Remove deletes the entry, unless a process is using it, and reports whether it is gone.
func (e Entry) Remove() bool {
	if e.folder {
		lock := flock.New(e.path + lockSuffix)
		defer lock.Close()
		if free, _ := lock.TryLock(); !free {
			return false
		}
		_ = os.Remove(filepath.Join(e.path, marker)) // First, so that a half of it is never taken for the whole.
	}
	return os.RemoveAll(e.path) == nil
}

// grown notes that bytes were added, and evicts if it is time to.
func (c *Cache) grown(size int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.room -= size; c.room < 0 {
		// Other processes write too, so look again well before the limit.
		c.room = min(c.limit-c.trim(), c.limit/16)
	}
}

// trim drops what has been idle for long, brings a cache that is over its limit down to nine tenths of it, and returns its size.
func (c *Cache) trim() (size int64) {
	entries := c.Entries()
	for _, entry := range entries {
		size += entry.Size
	}
	aim := c.limit
	if size > c.limit {
		aim -= c.limit / 10
	}
	for _, entry := range entries {
		if (size > aim || time.Since(entry.Used) > maxIdle) && entry.Remove() {
			size -= entry.Size
		}
	}
	return size
}
