package repo

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/repo/manifest"
	"github.com/bringup-dev/bringup/internal/snapshot"
)

// findUnused lists the manifests and kustomizations that look forgotten: the nearest kustomization above them is in use,
// and neither a kustomization nor a Flux Kustomization, of whichever environment, names them.
func (r *reader) findUnused() {
	seen := map[*source]bool{}
	for _, u := range r.Units {
		s := u.content
		if s == nil || seen[s] {
			continue
		}
		seen[s] = true
		named := sync.OnceValue(func() map[string]bool { return r.namedPaths(s) })
		for _, f := range s.Files {
			if _, read := r.inputs[s.locate(f.Path)]; !read && build.IsYAML(f.Path) && r.forgotten(s, f.Path, named) {
				r.Unused = append(r.Unused, s.locate(f.Path))
			}
		}
	}
	slices.Sort(r.Unused)
	r.Unused = slices.Compact(r.Unused)
}

func (r *reader) forgotten(s *source, file string, named func() map[string]bool) bool {
	entries := []string{file}
	if build.IsKustomization(file) {
		entries = []string{path.Dir(file)}
	}
	dir := path.Dir(entries[0])
	for ; s.KustomizationIn(dir) == "" && dir != "."; dir = path.Dir(dir) {
		entries = append(entries, dir)
	}
	kustomization := s.KustomizationIn(dir)
	_, inUse := r.inputs[s.locate(kustomization)]
	switch {
	case kustomization == "" || !inUse || path.Base(file) == config.FileName:
		return false
	case dir == "." && path.Dir(file) != ".":
		return false // The root's folders hold all sorts of things.
	case slices.ContainsFunc(entries, func(entry string) bool { return named()[entry] || named()[path.Dir(entry)+"/*"] }):
		return false
	case build.IsKustomization(file):
		// Flux Kustomizations name components by relative paths, which are not traced here.
		return !slices.ContainsFunc(s.Index(file).Documents, func(d *manifest.Document) bool { return d.Kind == "Component" })
	}
	return holdsObjects(s.Index(file))
}

var (
	pathKeys = []string{"path", "value", "chart"}
	// pathField finds spec.path in Kustomizations and in their templates and patches, which may not be valid YAML.
	pathField = regexp.MustCompile(`(?m)^[^#\n]*\b(?:` + strings.Join(pathKeys, "|") + `)"?: *["']?([^\s"',}]+)`)
	// templated matches a path from the part on that a variable or an input decides.
	templated = regexp.MustCompile(`[^/]*(\$\{|<<).*`)
)

// namedPaths returns the files and folders that anything names. "folder/*" stands for all that a folder holds.
func (r *reader) namedPaths(s *source) map[string]bool {
	named := s.Listed()
	for _, files := range [][]snapshot.File{s.Files, r.files.Files} {
		for _, f := range files {
			if !build.IsYAML(f.Path) || !bytes.Contains(f.Data, []byte("fluxcd.")) && !build.IsKustomization(f.Path) && f.Path != config.FileName {
				continue
			}
			for line := range bytes.Lines(f.Data) {
				if !bytes.Contains(line, []byte("/")) || !slices.ContainsFunc(pathKeys, func(key string) bool { return bytes.Contains(line, []byte(key)) }) {
					continue
				}
				if match := pathField.FindSubmatch(line); match != nil {
					named[build.Clean(templated.ReplaceAllString(string(match[1]), "*"))] = true
				}
			}
		}
	}
	for _, u := range r.Units {
		if u.ID.Is(object.Kustomization) && !strings.Contains(PathOf(u), "${") {
			named[PathOf(u)] = true
		}
	}
	return named
}

func holdsObjects(f *manifest.File) bool {
	return slices.ContainsFunc(f.Documents, func(d *manifest.Document) bool { return d.APIVersion != "" && d.Kind != "" && d.Name != "" })
}
