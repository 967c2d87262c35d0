package repo

import (
	"bytes"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/repo/entry"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// Start is what a command line points at.
type Start struct{ Dir, Env, Path string }

// Climb moves a start from a subfolder up to its repository: the nearest folder of the checkout that has a
// bringup.yaml, or else its top. A folder that is a repository itself, or no part of the one above it, stays.
func (s Start) Climb(ctx context.Context) Start {
	prefix := strings.TrimSuffix(snapshot.Prefix(ctx, s.Dir), "/")
	if prefix == "" || config.Exists(s.Dir) {
		return s
	}
	here, err := Open(ctx, Options{Dir: s.Dir})
	if err != nil || here.standsAlone(s.Path) {
		return s
	}
	up, below := s, ""
	// ".." must lead where Git's prefix does, whatever links lie on the way.
	if up.Dir, err = snapshot.RealPath(s.Dir); err != nil {
		return s
	}
	for _, name := range slices.Backward(strings.Split(prefix, "/")) {
		up.Dir, below = filepath.Join(up.Dir, ".."), path.Join(name, below)
		if config.Exists(up.Dir) {
			break
		}
	}
	if s.Path != "" && here.folders["."].whole.IsDir(build.Clean(s.Path)) {
		up.Path = path.Join(below, s.Path)
	}
	// A folder of other manifests must not get the verdict of those around it.
	anyFolder := s.Dir == "." && !slices.ContainsFunc(here.folders["."].whole.Files, isManifest)
	if up.enter(ctx, below) || anyFolder {
		return up
	}
	return s
}

func isManifest(f snapshot.File) bool {
	return build.IsYAML(f.Path) && bytes.Contains(f.Data, []byte("apiVersion"))
}

// standsAlone reports whether the folder has an entry whose paths start in it, or components with phases.
func (w *Workspace) standsAlone(entryPath string) bool {
	files := w.folders["."].whole
	if dir := build.Clean(entryPath); entryPath != "" {
		return files.IsDir(dir) && w.finder.At(dir).Root.Prefix == ""
	}
	entries := w.finder.Entries()
	if len(entries) == 0 || entries[0].Path == "" {
		return slices.ContainsFunc(entry.Components(files.Source), func(c entry.Component) bool { return len(c.Layers) > 1 })
	}
	return !slices.ContainsFunc(entries, func(e entry.Entry) bool { return e.Root.Prefix != "" })
}

// enter reports whether an environment reads a subfolder. If that lies in the folder of one environment, it chooses it.
func (s *Start) enter(ctx context.Context, below string) bool {
	file, err := config.Load(s.Dir)
	if err != nil {
		return true // The command reports it.
	}
	w, err := Open(ctx, Options{Dir: s.Dir})
	if err != nil {
		return false
	}
	names := []string{s.Env}
	if s.Env == "" && s.Path == "" {
		names, _ = w.Environments(file) // With none, nothing reads the subfolder.
		around := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			e, _ := w.entryFor(Options{Env: name, Settings: file.For(name)})
			return !inAny(below+"/", []string{e.Path}) && !inAny(e.Path, []string{below})
		})
		if len(around) == 1 {
			s.Env, names = around[0], around
		}
	}
	for _, name := range names {
		r, err := w.Load(ctx, Options{Dir: s.Dir, Env: name, Path: s.Path, Settings: file.For(name), AllowUnmatched: true})
		if err != nil {
			return true // The command reports it.
		}
		for read := range r.inputs {
			if inAny(read, []string{below}) {
				return true
			}
		}
	}
	return false
}

// Choose names the environment of a start that names none, if the repository has only one.
func (s Start) Choose() Start {
	if s.Env != "" || s.Path != "" {
		return s
	}
	// Whatever fails here fails again when the repository is read, and is reported then.
	if file, err := config.Load(s.Dir); err == nil {
		if names, _ := Environments(s.Dir, file); len(names) == 1 {
			s.Env = names[0]
		}
	}
	return s
}
