package build

import (
	"path"

	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

// Includes returns the manifests and kustomizations that a build of a folder takes in, without building it.
func (s *Source) Includes(dir string) map[string]bool {
	if files, ok := s.includes.Load(dir); ok {
		return files.(map[string]bool)
	}
	files := map[string]bool{}
	if s.KustomizationIn(dir) != "" {
		s.include(dir, files)
	} else {
		for _, name := range s.scan(dir) {
			s.include(name, files)
		}
	}
	s.includes.Store(dir, files)
	return files
}

func (s *Source) include(name string, files map[string]bool) {
	if _, isFile := s.Get(name); isFile {
		files[name] = true
		return
	}
	file := s.KustomizationIn(name)
	if file == "" || files[file] {
		return
	}
	files[file] = true
	for _, ref := range s.referencesOf(file) {
		if ref.role == resources {
			s.include(path.Join(name, ref.path), files)
		}
	}
}

// Listed returns every path that a kustomization file of the source names, whether or not anything builds it.
func (s *Source) Listed() map[string]bool {
	listed := map[string]bool{}
	for _, f := range s.Files {
		dir := path.Dir(f.Path)
		if s.KustomizationIn(dir) != f.Path {
			continue
		}
		for _, ref := range s.referencesOf(f.Path) {
			if !ref.inline() {
				listed[path.Join(dir, ref.path)] = true
			}
		}
	}
	return listed
}

func (s *Source) referencesOf(kustomization string) []reference {
	if refs, ok := s.references.Load(kustomization); ok {
		return refs.([]reference)
	}
	file, _ := s.Get(kustomization)
	roots, _ := manifest.Parse(file.Data)
	var refs []reference
	for _, root := range roots {
		refs = append(refs, references(root)...)
	}
	s.references.Store(kustomization, refs)
	return refs
}
