package entry

import (
	"path"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/repo/build"
)

// Root says where the paths of a source start.
type Root struct {
	// Folder is the root, or "." if the root is the repository or lies above it.
	Folder string
	// Prefix is the path of the repository in a source whose root lies above it.
	Prefix string
}

var top = Root{Folder: "."}

// Locate turns a path of the source into one of the repository. It fails for one that lies beside the repository.
func (r Root) Locate(name string) (string, bool) {
	name = build.Clean(name)
	if r.Prefix == "" {
		return path.Join(r.Folder, name), true
	}
	return build.Clean(strings.TrimPrefix(name, r.Prefix)), within(name, r.Prefix)
}

// InSource turns a path of the repository into one of the source.
func (r Root) InSource(name string) string {
	if r.Folder != "." {
		name = strings.TrimPrefix(name, r.Folder)
	}
	return build.Clean(path.Join(r.Prefix, name))
}

// folder returns the folder of the repository that a spec.path means, or "".
func (f *Finder) folder(root Root, specPath string) string {
	if dir, ok := root.Locate(specPath); ok && f.files.IsDir(dir) {
		return dir
	}
	return ""
}

// rootsAround lists the roots that a file may be part of: the repository, those above it, and the file's folders.
func (f *Finder) rootsAround(file string) []Root {
	var below []Root
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		below = append(below, Root{Folder: dir})
	}
	return slices.Concat([]Root{top}, f.above, below)
}

// guessed returns the entry of a folder that nothing declares. Its root is where its Kustomizations' paths start.
func (f *Finder) guessed(dir string) Entry {
	e := Entry{Path: dir, Root: top}
	if root, found := f.rootOf(dir, f.kustomizationsIn(dir)); found {
		e.Root = root
	} else if root, found := f.rootOf(dir, f.built(dir)); found {
		e.Root = root // Kustomize fills the paths in.
	}
	return e
}

func (f *Finder) rootOf(dir string, kustomizations []document) (Root, bool) {
	for _, root := range f.rootsAround(dir + "/") {
		for _, k := range kustomizations {
			// A path that is relative to its own file is a common mistake, so a Git source gets no root inside clusters/.
			plausible := root.Folder == "." || k.sourceKind() == ociRepository ||
				within(dir, path.Join(root.Folder, clusters)) && !f.readsOrigin(k)
			if plausible && k.readsTree() && k.path() != "." && f.folder(root, k.path()) != "" {
				return root, true
			}
		}
	}
	return top, false
}
