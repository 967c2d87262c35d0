package cache

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
)

// Blob opens the layer or manifest of a digest, or returns nil if the cache has no sound copy of it.
func (c *Cache) Blob(digest string) *os.File {
	if c == nil {
		return nil
	}
	for _, part := range []Part{Images, PrivateImages} {
		file, err := os.Open(c.path(part, digest))
		if err != nil {
			continue
		}
		sum := sha256.New()
		if _, err := io.Copy(sum, io.NewSectionReader(file, 0, c.limit)); err == nil && digestOf(sum) == digest {
			touch(file.Name())
			return file
		}
		_ = file.Close()
	}
	return nil
}

func digestOf(sum hash.Hash) string { return fmt.Sprintf("sha256:%x", sum.Sum(nil)) }

// KeepBlob passes a download through. When that is closed, it is kept if it had the digest, in the part that is then named.
func (c *Cache) KeepBlob(digest string, download io.ReadCloser, part func() Part) io.ReadCloser {
	if c == nil {
		return download
	}
	file, err := draft(c.path(PrivateImages, digest))
	if err != nil {
		return download
	}
	return &keeper{ReadCloser: download, cache: c, digest: digest, part: part, file: file, sum: sha256.New()}
}

type keeper struct {
	io.ReadCloser
	cache  *Cache
	digest string
	part   func() Part
	file   *os.File
	// sum and size are of what has reached the file.
	sum  hash.Hash
	size int64
}

func (k *keeper) Read(data []byte) (int, error) {
	n, err := k.ReadCloser.Read(data)
	if k.size+int64(n) <= k.cache.limit/2 {
		written, _ := k.file.Write(data[:n])
		k.sum.Write(data[:written])
		k.size += int64(written)
	}
	return n, err
}

func (k *keeper) Close() error {
	if k.file.Close() == nil && digestOf(k.sum) == k.digest {
		path := k.cache.path(k.part(), k.digest)
		if os.MkdirAll(filepath.Dir(path), 0o700) == nil && os.Rename(k.file.Name(), path) == nil {
			k.cache.grown(k.size)
		}
	}
	_ = os.Remove(k.file.Name())
	return k.ReadCloser.Close()
}
