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
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// findUnused lists the manifests and folders that look forgotten: the nearest kustomization above them is in use,
// and nothing names them, be it a kustomization, a comment in one, a Flux Kustomization of any environment or a script.
func (r *reader) findUnused() {
	seen := map[*source]bool{}
	for _, u := range r.Units {
		if u.content == nil || u.content.outside || seen[u.content.written()] {
			continue
		}
		s := u.content.written()
		seen[s] = true
		if s.named == nil {
			s.named = sync.OnceValue(func() map[string]bool { return r.namedPaths(s) })
		}
		told := map[string]bool{}
		for _, f := range s.Files {
			if _, read := r.inputs[s.locate(f.Path)]; read || !build.IsYAML(f.Path) || setAside.MatchString(f.Path) {
				continue
			}
			if top := r.forgotten(s, f.Path); top != "" && !told[top] {
				told[top] = true
				r.Unused = append(r.Unused, s.locate(f.Path))
			}
		}
	}
	slices.Sort(r.Unused)
	r.Unused = slices.Compact(r.Unused)
}

// setAside matches the paths whose names say that they are not meant to be applied.
var setAside = regexp.MustCompile(`(?i)(^|/)[._]|(^|[-._/])(tests|testdata|e2e|examples?|samples?|templates?|tmpl|docs|archived?|old|disabled|deprecated|unused|manual)[-._/]|[-./]test\.ya?ml$`)

// forgotten returns a file that nothing names, or the highest folder around it of which that is true, or "".
func (r *reader) forgotten(s *source, file string) string {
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
	isNamed := func(entry string) bool {
		return s.named()[entry] || s.named()[path.Dir(entry)+"/*"] || r.synced(entry)
	}
	switch {
	case kustomization == "" || !inUse || path.Base(file) == config.FileName:
		return ""
	case dir == "." && path.Dir(file) != ".":
		return "" // The root's folders hold all sorts of things.
	case slices.ContainsFunc(entries, isNamed) || !holdsObjects(s.Index(file), build.IsKustomization(file)):
		return ""
	}
	return entries[len(entries)-1]
}

// synced reports whether a Kustomization of this environment builds a folder.
func (r *reader) synced(dir string) bool {
	return slices.ContainsFunc(r.Units, func(u *Unit) bool { return u.ID.Is(object.Kustomization) && PathOf(u) == dir })
}

// noteSwitchedOff adds the paths that the comments of a kustomization name, each with the folder that holds it.
func noteSwitchedOff(kustomization snapshot.File, named map[string]bool) {
	for line := range strings.Lines(string(kustomization.Data)) {
		_, comment, _ := strings.Cut(line, "#")
		for word := range strings.FieldsFuncSeq(comment, func(r rune) bool { return strings.ContainsRune(" \t\r\n#,:=[]()\"'`", r) }) {
			word = path.Clean(strings.TrimLeft(word, "-"))
			if word == "." {
				continue
			}
			name := path.Join(path.Dir(kustomization.Path), word)
			named[name] = true
			if build.IsYAML(word) && path.Dir(word) != "." {
				named[path.Dir(name)] = true
			}
		}
	}
}

var (
	pathKeys = []string{"path", "value", "chart"}
	// pathField finds spec.path in Kustomizations and in their templates and patches, which may not be valid YAML.
	pathField = regexp.MustCompile(`\b(?:` + strings.Join(pathKeys, "|") + `)"?: *["']?([^\s"',}]+)`)
	// manifestPath finds the manifests that a script or a manual applies by hand.
	manifestPath = regexp.MustCompile(`[-\w./]+/[-\w.]+\.ya?ml\b`)
	// templated matches a path from the part on that a variable or an input decides.
	templated = regexp.MustCompile(`[^/]*(\$\{|<<).*`)
)

// namedPaths returns the files and folders that anything names. "folder/*" stands for all that a folder holds.
func (r *reader) namedPaths(s *source) map[string]bool {
	named := s.Listed()
	for _, f := range s.Files {
		if build.IsKustomization(f.Path) {
			noteSwitchedOff(f, named)
		}
	}
	for _, files := range [][]snapshot.File{s.Files, r.files.Files} {
		for _, f := range files {
			if isScript(f) {
				for _, name := range manifestPath.FindAll(f.Data, -1) {
					named[build.Clean(string(name))] = true
				}
			}
			isUnit := bytes.Contains(f.Data, []byte("fluxcd.")) || bytes.Contains(f.Data, []byte("argoproj.io/"))
			if !build.IsYAML(f.Path) || !isUnit && !build.IsKustomization(f.Path) && f.Path != config.FileName {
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
	return named
}

func isScript(f snapshot.File) bool {
	name := strings.ToLower(f.Path)
	return bytes.Contains(f.Data, []byte("kubectl")) && (!build.IsYAML(name) || strings.Contains(name, "taskfile") || strings.HasPrefix(name, ".github/"))
}

// toolGroup matches the API versions of the files that a tool reads, and that no cluster takes.
var toolGroup = regexp.MustCompile(`^(builtin$|cli\.kyverno\.io/|chainsaw\.kyverno\.io/|kuttl\.dev/|(scaffolder\.)?backstage\.io/|skaffold/|kind\.x-k8s\.io/|viaduct\.ai/|kustomize\.config\.k8s\.io/)`)

// holdsObjects reports whether a file, or the folder of a kustomization, would add objects to a build.
func holdsObjects(f *manifest.File, isKustomization bool) bool {
	if isKustomization {
		// Flux Kustomizations name components by relative paths, which are not traced here.
		return !slices.ContainsFunc(f.Documents, func(d *manifest.Document) bool { return d.Kind == "Component" })
	}
	return slices.ContainsFunc(f.Documents, func(d *manifest.Document) bool {
		return d.APIVersion != "" && d.Kind != "" && d.Name != "" && !toolGroup.MatchString(d.APIVersion)
	})
}
