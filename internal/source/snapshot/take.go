package snapshot

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/bringup-dev/bringup/internal/config"
)

// The limits of a tree.
const (
	MaxFiles     = 100_000
	MaxFileBytes = 100 << 20
	MaxTreeBytes = 512 << 20
)

// Bulk is what Flux seldom reads: YAML too large to build, any other large file, and small ones once there are very many.
const (
	bulkYAML  = 16 << 20
	bulkFile  = 128 << 10
	bulkTotal = 32 << 20
)

// onDisk returns what reads a file later. One that is deleted by then is empty.
func onDisk(root *os.Root, name string) (func() []byte, error) {
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	dir := root.Name()
	return sync.OnceValue(func() (data []byte) {
		if file, err := os.OpenInRoot(dir, name); err == nil {
			defer file.Close()
			data, _ = io.ReadAll(io.LimitReader(file, MaxFileBytes))
		}
		return data
	}), file.Close()
}

// Take reads the files of a folder that Git does not ignore, committed or not. It drops symlinks, as Flux does.
// Exclude lists files and folders, relative to the current one, to leave out.
func Take(ctx context.Context, dir string, exclude ...string) (*Snapshot, error) {
	dir, err := RealPath(dir)
	if err != nil {
		return nil, config.Usagef("cannot read the repository: %w", err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, config.Usagef("cannot read the repository: %w", err)
	}
	defer func() { _ = root.Close() }()
	found, err := list(ctx, dir)
	if err != nil {
		return nil, err
	}
	files, err := measure(root, without(found.paths, dir, exclude))
	if err != nil {
		return nil, err
	}
	others := 0
	for i, f := range files {
		isYAML := slices.Contains([]string{".yaml", ".yml"}, path.Ext(f.Path))
		if !isYAML && f.size <= bulkFile {
			others += f.size
		}
		if isYAML && f.size <= bulkYAML || !isYAML && f.size <= bulkFile && others <= bulkTotal {
			files[i].Data, err = root.ReadFile(f.Path)
		} else {
			files[i].bulk, err = onDisk(root, f.Path)
		}
		if err != nil {
			return nil, config.UsageError{Err: err}
		}
	}
	s := Of(files)
	s.Submodules = found.submodules
	return s, ctx.Err()
}

// RealPath returns the absolute path of a file or folder, with no link in it.
func RealPath(name string) (string, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

func without(paths []string, dir string, exclude []string) []string {
	for _, name := range exclude {
		abs, err := RealPath(name)
		if err != nil || name == "" {
			continue // What does not exist holds nothing to leave out.
		}
		if rel, err := filepath.Rel(dir, abs); err == nil {
			paths = slices.DeleteFunc(paths, func(p string) bool { return strings.HasPrefix(p+"/", filepath.ToSlash(rel)+"/") })
		}
	}
	return paths
}

// measure applies the limits before anything is read.
func measure(root *os.Root, paths []string) ([]File, error) {
	const fix = "add what Flux does not need to .gitignore, or name a smaller folder"
	if len(paths) > MaxFiles {
		return nil, config.Usagef("%s has more files than the limit of %d: %s", root.Name(), MaxFiles, fix)
	}
	var files []File
	var total int64
	for _, p := range paths {
		info, err := root.Lstat(p)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR): // Deleted, but not yet committed.
		case err != nil:
			return nil, config.UsageError{Err: err}
		case info.Size() > MaxFileBytes:
			return nil, config.Usagef("%s is larger than the limit of %d MiB: %s", p, MaxFileBytes>>20, fix)
		case info.Mode().IsRegular():
			total += info.Size()
			files = append(files, File{Path: p, Executable: info.Mode()&0o100 != 0, size: int(info.Size())})
		}
	}
	if total > MaxTreeBytes {
		return nil, config.Usagef("%s is larger than the limit of %d MiB: %s", root.Name(), MaxTreeBytes>>20, fix)
	}
	return files, nil
}

// walk lists a folder that Git does not manage, honouring the .gitignore files in it.
func walk(dir string) ([]string, error) {
	var paths []string
	var patterns []gitignore.Pattern
	tree := os.DirFS(dir)
	err := fs.WalkDir(tree, ".", func(p string, entry fs.DirEntry, err error) error {
		ignored := p != "." && err == nil && (entry.Name() == ".git" || gitignore.NewMatcher(patterns).Match(parts(p), entry.IsDir()))
		switch {
		case err != nil:
			return config.UsageError{Err: err}
		case len(paths) > MaxFiles:
			return fs.SkipAll
		case ignored && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
			if info, err := fs.Lstat(tree, path.Join(p, ".gitignore")); err == nil && info.Mode().IsRegular() {
				data, err := fs.ReadFile(tree, path.Join(p, ".gitignore"))
				patterns = append(patterns, sourceignore.ReadPatterns(bytes.NewReader(data), parts(p))...)
				return err
			}
		case !ignored:
			paths = append(paths, p)
		}
		return nil
	})
	return paths, err
}
