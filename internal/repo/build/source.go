// Package build runs kustomize on a snapshot, as kustomize-controller does on an artifact. It never uses the network.
package build

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/bringup-dev/bringup/internal/repo/manifest"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// Source is the content of an artifact. It is safe for concurrent use.
type Source struct {
	*snapshot.Snapshot
	indexes, results, includes, references sync.Map
}

// NewSource wraps the files of an artifact.
func NewSource(files *snapshot.Snapshot) *Source { return &Source{Snapshot: files} }

// Index returns the objects of a file, as written.
func (s *Source) Index(name string) *manifest.File {
	if index, ok := s.indexes.Load(name); ok {
		return index.(*manifest.File)
	}
	file, _ := s.Get(name)
	index, _ := s.indexes.LoadOrStore(name, manifest.Index(file.Data))
	return index.(*manifest.File)
}

// KustomizationIn returns the kustomization file of a folder, or "".
func (s *Source) KustomizationIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, ok := s.Get(path.Join(dir, name)); ok {
			return path.Join(dir, name)
		}
	}
	return ""
}

// IsKustomization reports whether a file has one of the names that kustomize looks for.
func IsKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// IsYAML reports whether Flux would pick the file up in a folder with no kustomization.
func IsYAML(name string) bool {
	return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml"
}

// Clean turns a spec.path into a path of a snapshot. Like Flux, it stops ".." at the root.
func Clean(dir string) string {
	return path.Join(".", path.Clean("/"+dir))
}

// mount is where kustomize sees the source. A path that climbs out of it finds nothing.
const mount = "/.bringup-source"

// view shows kustomize a source with some files replaced, and notes what it reads.
type view struct {
	// FileSystem is empty, and answers the calls that a build does not make.
	filesys.FileSystem
	source   *Source
	replaced map[string][]byte
	read     []string
	// origins is set if kustomize is not to tell them.
	origins map[string][]origin
	// batch is set while only a part of the objects is built.
	batch *batch
	// ownSchema is set when a kustomization brings an OpenAPI schema.
	ownSchema bool
}

func inSource(name string) (string, bool) {
	rest, ok := strings.CutPrefix(filepath.Clean(name)+"/", mount+"/")
	return path.Clean(rest), ok
}

func (v *view) file(name string) ([]byte, bool) {
	rel, ok := inSource(name)
	if text, isCut := v.batch.lookup(rel); isCut && ok {
		return text, true
	}
	if data, replaced := v.replaced[rel]; replaced || !ok {
		return data, ok
	}
	file, ok := v.source.Get(rel)
	return file.Data, ok
}

func (v *view) IsDir(name string) bool {
	rel, ok := inSource(name)
	return ok && v.source.IsDir(rel)
}

func (v *view) Exists(name string) bool {
	_, ok := v.file(name)
	return ok || v.IsDir(name)
}

func (v *view) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	name = filepath.Clean(name)
	if v.IsDir(name) {
		return filesys.ConfirmedDir(name), "", nil
	}
	if _, ok := v.file(name); !ok {
		return "", "", &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return filesys.ConfirmedDir(filepath.Dir(name)), filepath.Base(name), nil
}

func (v *view) ReadFile(name string) ([]byte, error) {
	data, ok := v.file(name)
	switch {
	case v.IsDir(name):
		return nil, &fs.PathError{Op: "read", Path: name, Err: errors.New("is a directory")}
	case !ok:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	rel, _ := inSource(name)
	v.read = append(v.read, rel)
	return data, nil
}
