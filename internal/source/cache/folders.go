package cache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	// marker is in a folder that is whole.
	marker = "complete"
	// A lock lies beside its folder. Whoever fills or removes the folder holds it alone, and its users share it.
	lockSuffix = ".lock"
)

// ErrNoFolder is for what cannot do without a cache.
var ErrNoFolder = errors.New("you have no cache folder: name one in " + DirVariable)

// inUse keeps the shared lock of each folder that this process has been given, until it ends.
var inUse sync.Map

// Folder is an entry of several files.
type Folder struct {
	Path  string
	cache *Cache
}

// Folder returns where the files of a key are, or will be.
func (c *Cache) Folder(part Part, key string) (Folder, error) {
	if c == nil {
		return Folder{}, ErrNoFolder
	}
	sum := sha256.Sum256([]byte(key))
	return Folder{filepath.Join(c.dir, string(part), fmt.Sprintf("%x", sum[:6])), c}, nil
}

// Whole reports whether the folder has been filled.
func (f Folder) Whole() bool {
	_, err := os.Stat(filepath.Join(f.Path, marker))
	return err == nil
}

// Use fills the folder from empty, unless it is whole, and keeps it from eviction while this process runs.
// Processes share the filling: waiting is called if another one is at it.
func (f Folder) Use(ctx context.Context, waiting func(), fill func() error) error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return err
	}
	waiting = sync.OnceFunc(waiting)
	for !f.share() {
		if filled, err := f.fillAlone(fill); err != nil {
			return err
		} else if filled {
			defer f.cache.grown(sizeOf(f.Path))
			continue
		}
		waiting()
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
	touch(f.Path)
	return nil
}

func (f Folder) share() bool {
	lock := flock.New(f.Path + lockSuffix)
	if shared, _ := lock.TryRLock(); !shared || !f.Whole() {
		_ = lock.Close()
		return false
	}
	if _, held := inUse.LoadOrStore(f.Path, lock); held {
		_ = lock.Close()
	}
	return true
}

func (f Folder) fillAlone(fill func() error) (filled bool, err error) {
	// The folder has been deleted by hand, if this process was using it.
	if held, found := inUse.LoadAndDelete(f.Path); found {
		_ = held.(*flock.Flock).Close()
	}
	lock := flock.New(f.Path + lockSuffix)
	defer lock.Close()
	if alone, err := lock.TryLock(); !alone || f.Whole() {
		return alone, err
	}
	if err := errors.Join(os.RemoveAll(f.Path), os.MkdirAll(f.Path, 0o755)); err != nil {
		return false, err
	}
	if err := fill(); err != nil {
		return false, errors.Join(err, os.RemoveAll(f.Path))
	}
	return true, os.WriteFile(filepath.Join(f.Path, marker), nil, 0o644)
}
