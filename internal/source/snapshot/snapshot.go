// Package snapshot holds the files of a working tree as they would be pushed.
package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// File is a regular file.
type File struct {
	// Path is relative to the tree, with forward slashes.
	Path       string
	Executable bool
	// Data is nil in a list of files if this one is bulk, which is left on disk until Get or Content asks for it.
	Data []byte

	bulk func() []byte
	size int
}

// Content returns the data, of bulk too.
func (f File) Content() []byte {
	if f.Data == nil && f.bulk != nil {
		return f.bulk()
	}
	return f.Data
}

// Size is the length of the content.
func (f File) Size() int {
	if f.Data == nil {
		return f.size
	}
	return len(f.Data)
}

// Snapshot is a set of files, sorted by path. What was checked is what gets served.
type Snapshot struct {
	Files []File
	// Submodules lists the folders whose files come from Git submodules.
	Submodules []string
}

// Of makes a snapshot of files. Of two with the same path, the later one stays.
func Of(files []File) *Snapshot {
	byPath := make(map[string]File, len(files))
	for _, f := range files {
		byPath[f.Path] = f
	}
	return &Snapshot{Files: slices.SortedFunc(maps.Values(byPath), func(a, b File) int { return strings.Compare(a.Path, b.Path) })}
}

// Digest is a SHA-256, in hex, of the paths, modes and contents.
func (s *Snapshot) Digest() string {
	hash := sha256.New()
	for _, f := range s.Files {
		hash.Write(fmt.Appendf(nil, "%q %t %d\n", f.Path, f.Executable, len(f.Content())))
		hash.Write(f.Content())
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Get returns the file at a clean path.
func (s *Snapshot) Get(path string) (File, bool) {
	if i, found := s.search(path); found {
		file := s.Files[i]
		file.Data = file.Content()
		return file, true
	}
	return File{}, false
}

// Under returns the files below a folder; "." is the root.
func (s *Snapshot) Under(dir string) []File {
	if dir == "." {
		return s.Files
	}
	from, _ := s.search(dir + "/")
	to, _ := s.search(dir + "0") // "0" is the character after "/".
	return s.Files[from:to:to]
}

// At returns the file at a path, or the files below it.
func (s *Snapshot) At(path string) []File {
	if f, ok := s.Get(path); ok {
		return []File{f}
	}
	return s.Under(path)
}

// IsDir reports whether path is a folder. As in Git, a folder exists only while it holds a file.
func (s *Snapshot) IsDir(path string) bool {
	return path == "." || len(s.Under(path)) > 0
}

// Entries lists the names of the files and folders directly in a folder, sorted.
func (s *Snapshot) Entries(dir string) []string {
	var names []string
	for _, f := range s.Under(dir) {
		name, _, _ := strings.Cut(strings.TrimPrefix(f.Path, dir+"/"), "/")
		if len(names) == 0 || names[len(names)-1] != name {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Filter returns the files for which keep is true.
func (s *Snapshot) Filter(keep func(path string) bool) *Snapshot {
	return &Snapshot{Files: slices.DeleteFunc(slices.Clone(s.Files), func(f File) bool { return !keep(f.Path) })}
}

func (s *Snapshot) search(path string) (int, bool) {
	return slices.BinarySearchFunc(s.Files, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
}
