package repo

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/repo/entry"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// Workspace is a working tree. The environments that are read from it share its builds.
type Workspace struct {
	dir      string
	checkout snapshot.Checkout
	finder   *entry.Finder
	// folders holds the local folders by their path from dir.
	folders map[string]*folder
}

// Open reads the files of a repository. Of the options, it uses Dir, Origin, Exclude and Files.
func Open(ctx context.Context, opts Options) (*Workspace, error) {
	go build.Prepare()
	origin := cmp.Or(opts.Origin, opts.Dir)
	described := make(chan snapshot.Checkout, 1)
	go func() { described <- snapshot.Describe(ctx, origin) }()
	files := opts.Files
	if files == nil {
		var err error
		if files, err = snapshot.Take(ctx, opts.Dir, opts.Exclude...); err != nil {
			return nil, err
		}
	}
	w := &Workspace{dir: opts.Dir, checkout: <-described, folders: map[string]*folder{".": newFolder(".", files)}}
	parents := w.checkout.Prefix
	if w.checkout.Revision == "" {
		parents, _ = filepath.Abs(origin) // Without it, no root lies above.
	}
	w.finder = entry.NewFinder(w.folders["."].whole.Source, filepath.ToSlash(parents), w.isRemote)
	return w, nil
}

// isRemote reports whether a Git URL is that of the working tree.
func (w *Workspace) isRemote(url string) bool {
	return slices.ContainsFunc(w.checkout.Remotes, func(remote string) bool { return address(remote) == address(url) })
}

// rootFolder returns the content of the source whose paths start at a root.
func (w *Workspace) rootFolder(root entry.Root) *folder {
	name := path.Join(root.Folder, strings.Repeat("../", strings.Count(path.Join("x", root.Prefix), "/")))
	key := name
	if root.Prefix != "" {
		key = "/" + root.Prefix // The folder above is not read, so this is not what sources would give for it.
	}
	if w.folders[key] != nil {
		return w.folders[key]
	}
	whole := w.folders["."].whole
	moved := &snapshot.Snapshot{Files: slices.Clone(whole.Under(root.Folder))}
	for i, f := range moved.Files {
		moved.Files[i].Path = root.InSource(f.Path)
	}
	for _, dir := range whole.Submodules {
		if inAny(dir, []string{root.Folder}) || root.Folder == "." {
			moved.Submodules = append(moved.Submodules, root.InSource(dir))
		}
	}
	f := newFolder(name, moved)
	f.prefix = root.Prefix
	f.whole.locate = func(file string) string {
		if located, inside := root.Locate(file); inside {
			return located
		}
		return path.Join(name, file)
	}
	w.folders[key] = f
	return f
}
