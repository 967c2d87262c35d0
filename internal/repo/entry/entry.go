// Package entry finds the ways into a Flux repository: the folders that Flux syncs first, and their names.
// What the repository declares comes first, and guesses from folder names only after that.
package entry

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bringup-dev/bringup/internal/repo/build"
)

// Entry is one way into a repository.
type Entry struct {
	// Name is that of the environment.
	Name string
	// Path is the folder that Flux syncs first. It is empty for a repository that has only components.
	Path string
	Root Root
	// Declaration lists the files that have Flux sync Path, if any do. They may be applied only by hand.
	Declaration []string
}

// Finder searches one working tree.
type Finder struct {
	files *build.Source
	// isOrigin reports whether a Git URL is that of the folder itself.
	isOrigin func(url string) bool
	// above lists the roots that lie above the folder, the nearest first.
	above []Root

	parsed  map[string][]document
	entries func() []Entry
}

// NewFinder searches files. Parents is the path to them from the highest folder that may be the root of their source.
func NewFinder(files *build.Source, parents string, isOrigin func(url string) bool) *Finder {
	f := &Finder{files: files, isOrigin: isOrigin, parsed: map[string][]document{}}
	names := strings.FieldsFunc(parents, func(r rune) bool { return r == '/' })
	for i := range slices.Backward(names) {
		f.above = append(f.above, Root{Folder: ".", Prefix: path.Join(names[i:]...)})
	}
	f.entries = sync.OnceValue(f.find)
	return f
}

// Entries lists the environments, sorted by name.
func (f *Finder) Entries() []Entry { return f.entries() }

// At returns the entry that starts in a folder, whether or not Entries lists it.
func (f *Finder) At(dir string) Entry {
	if i := slices.IndexFunc(f.Entries(), func(e Entry) bool { return e.Path == dir }); i >= 0 {
		return f.Entries()[i]
	}
	all, selfSyncing := f.declared()
	for _, e := range slices.Concat(all, selfSyncing) {
		if e.Path == dir {
			return e
		}
	}
	return f.guessed(dir)
}

// Named returns the entry of a name. Any folder of clusters/ and any overlay has one, whether or not Entries lists it.
func (f *Finder) Named(name string) (Entry, bool) {
	if i := slices.IndexFunc(f.Entries(), func(e Entry) bool { return e.Name == name }); i >= 0 {
		return f.Entries()[i], true
	}
	if dir := path.Join(clusters, name); strings.HasPrefix(dir, clusters+"/") && f.files.IsDir(dir) {
		e := f.At(dir)
		e.Name = name
		return e, true
	}
	return Entry{Name: name, Root: top}, slices.Contains(overlays(f.files), name)
}

func (f *Finder) find() []Entry {
	found, selfSyncing := f.declared()
	folders := f.clusterFolders(clusters, slices.Concat(found, selfSyncing))
	found = append(found, f.roots(selfSyncing, slices.Concat(found, folders))...)
	found = append(found, f.withoutParts(folders, found)...)
	// What is only an example, a template or an archive counts where there is nothing else.
	if live := slices.DeleteFunc(slices.Clone(found), f.isAside); len(live) > 0 {
		found = live
	}
	for _, guess := range []func() []Entry{f.nestedClusters, f.unappliedFolders} {
		if len(found) == 0 {
			found = guess()
		}
	}
	if len(found) == 0 {
		for _, name := range overlays(f.files) {
			found = append(found, Entry{Name: name, Root: top})
		}
		return found
	}
	return f.named(found)
}

// within reports whether a file or folder is a folder, or lies below it.
func within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}
