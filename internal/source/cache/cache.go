// Package cache keeps what was fetched or rendered on disk, up to a size. Several processes may use it at once.
package cache

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// The variables that move the cache, and bound it.
const (
	DirVariable  = "BRINGUP_CACHE_DIR"
	SizeVariable = "BRINGUP_CACHE_SIZE"
)

// Part is a folder of the cache.
type Part string

// The parts.
const (
	Content       Part = "content"
	Images        Part = "images"
	PrivateImages Part = "private-images"
	Programs      Part = "programs"
	Manifests     Part = "manifests"
)

// Parts lists them all.
var Parts = []Part{Content, Images, PrivateImages, Programs, Manifests}

// Cache maps keys to bytes. It only saves time, so a full or read-only disk is no error. A nil Cache keeps nothing.
type Cache struct {
	dir   string
	limit int64

	mu sync.Mutex
	// room is how much may be written before the folder is measured again.
	room int64
}

// New returns the cache in a folder, with a limit in bytes.
func New(dir string, limit int64) *Cache { return &Cache{dir: dir, limit: limit} }

// Open returns the user's cache, or nil if they have no folder for one.
func Open() (*Cache, error) {
	size, err := resource.ParseQuantity(cmp.Or(os.Getenv(SizeVariable), "10Gi"))
	if err != nil || size.Sign() < 0 {
		return nil, fmt.Errorf("%s needs a size such as 500Mi or 2Gi", SizeVariable)
	}
	if dir := os.Getenv(DirVariable); dir != "" {
		dir, err := filepath.Abs(dir)
		return New(dir, size.Value()), err
	}
	if home, err := os.UserCacheDir(); err == nil {
		return New(filepath.Join(home, "bringup"), size.Value()), nil
	}
	return nil, nil
}

// Digest names content as registries do.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// Dir is the cache's folder.
func (c *Cache) Dir() string { return c.dir }

// Limit is its bound, in bytes.
func (c *Cache) Limit() int64 { return c.limit }

// path hashes the key, which may therefore hold anything, a secret too.
func (c *Cache) path(part Part, key string) string {
	return filepath.Join(c.dir, string(part), fmt.Sprintf("%x.entry", sha256.Sum256([]byte(key))))
}

// Get returns what was last put under a key, unless it has been evicted or damaged.
func (c *Cache) Get(key string) ([]byte, bool) {
	if c == nil {
		return nil, false
	}
	path := c.path(Content, key)
	stored, err := os.ReadFile(path)
	end := len(stored) - crc32.Size
	if err != nil || end < 0 || crc32.ChecksumIEEE(stored[:end]) != binary.BigEndian.Uint32(stored[end:]) {
		return nil, false
	}
	touch(path)
	return stored[:end:end], true
}

// Put stores data, which must hold no secret, and evicts what was used longest ago.
func (c *Cache) Put(key string, data []byte) {
	if c == nil || int64(len(data)) > c.limit/2 {
		return
	}
	path := c.path(Content, key)
	file, err := draft(path)
	if err != nil {
		return
	}
	// The checksum takes the place of a sync, which would cost more than most entries save.
	_, dataErr := file.Write(data)
	sumErr := binary.Write(file, binary.BigEndian, crc32.ChecksumIEEE(data))
	if cmp.Or(dataErr, sumErr, file.Close()) != nil || os.Rename(file.Name(), path) != nil {
		_ = os.Remove(file.Name())
		return
	}
	c.grown(int64(len(data) + crc32.Size))
}

// draft makes the file that an entry is written to before it gets its name.
func draft(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(filepath.Dir(path), filepath.Base(path))
}

// touch notes a use.
func touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }
