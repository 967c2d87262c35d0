// Package earlier gets the revision that a change starts from: that of the repository, and that of each of its other sources.
package earlier

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bringup-dev/bringup/internal/cluster/scratch"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// Name is how the user names a revision.
type Name struct {
	// From is a Git ref or a folder.
	From string
	// Sources maps the checkout of another source to its own Git ref or folder.
	Sources map[string]string
}

// Revision is the files of an earlier revision.
type Revision struct {
	Name
	// Dir holds them until Close. Now is the working tree.
	Dir, Now string
	// Close may be called more than once.
	Close func()

	// files is set if From is a ref.
	files *snapshot.Snapshot
}

// Open gets a revision of the repository in a folder.
func Open(ctx context.Context, now string, name Name) (r *Revision, err error) {
	r = &Revision{Name: name, Now: now, Close: func() {}}
	if isDir(name.From) {
		if _, err := snapshot.Resolve(ctx, now, name.From); err == nil {
			return nil, config.Usagef("%[1]s is both a folder and a Git ref: write ./%[1]s or %[1]s^0", name.From)
		}
		r.Dir, err = filepath.Abs(name.From)
		return r, err
	}
	if r.files, err = snapshot.AtRef(ctx, now, name.From); err != nil {
		return nil, err
	}
	dir, remove, err := scratch.New()
	if err != nil {
		return nil, err
	}
	r.Dir, r.Close = dir, sync.OnceFunc(remove)
	// Only the settings, and the folders that they name, are read from the disk.
	if _, hasSettings := r.files.Get(config.FileName); hasSettings || config.Exists(now) {
		err = r.files.Export(dir)
	}
	if err != nil {
		r.Close()
	}
	return r, err
}

// Settings reads the revision's own, or else today's.
func (r *Revision) Settings() (*config.File, error) {
	if config.Exists(r.Dir) {
		return config.Load(r.Dir)
	}
	return config.Load(r.Now)
}

// Apply has options for the working tree read this revision.
func (r *Revision) Apply(options repo.Options) repo.Options {
	options.Dir, options.Origin, options.Files, options.Outside, options.AllowUnmatched = r.Dir, r.Now, r.files, r.outside, true
	return options
}

// Unreadable gives the error for a revision that cannot be read, which is no fault of the change and no bad usage.
func (r *Revision) Unreadable(err error) error {
	return fmt.Errorf("the old revision, %s, cannot be read, so the change is not blamed: %s", r.From, err) //nolint:errorlint // See above.
}

// Lacks reports whether the revision has environments, but not this one. A folder with none at all is more likely the wrong folder.
func (r *Revision) Lacks(ctx context.Context, env string) bool {
	names, err := r.Environments(ctx)
	return env != "" && err == nil && !slices.Contains(names, env)
}

// Environments lists those of the revision.
func (r *Revision) Environments(ctx context.Context) ([]string, error) {
	file, err := config.Load(r.Dir)
	if err != nil {
		return nil, err
	}
	workspace, err := repo.Open(ctx, r.Apply(repo.Options{}))
	if err != nil {
		return nil, err
	}
	return workspace.Environments(file)
}

// outside finds the old files of a source that lies beside the repository. Today's never stand in for them.
func (r *Revision) outside(ctx context.Context, name string, declared []string) (*snapshot.Snapshot, error) {
	folder := name
	if !filepath.IsAbs(name) {
		folder = filepath.Join(r.Now, name)
	}
	folder, err := snapshot.RealPath(folder)
	if err != nil {
		return nil, err
	}
	for checkout, from := range r.Sources {
		root, _ := snapshot.RealPath(checkout)
		if below, err := filepath.Rel(root, folder); err == nil && filepath.IsLocal(below) {
			if isDir(from) {
				return snapshot.Take(ctx, filepath.Join(from, below))
			}
			return snapshot.AtRef(ctx, folder, from)
		}
	}
	if beside, err := snapshot.RealPath(filepath.Join(r.Dir, name)); err == nil && r.files == nil && !filepath.IsAbs(name) && beside != folder {
		return snapshot.Take(ctx, beside)
	}
	refs := declared
	if r.files != nil && top(ctx, folder) == top(ctx, r.Now) {
		refs = []string{r.From}
	} else if r.files != nil && !strings.HasPrefix(r.From, "HEAD") {
		refs = append(refs, r.From)
	}
	for _, ref := range refs {
		if _, err := snapshot.Resolve(ctx, folder, ref); err == nil {
			return snapshot.AtRef(ctx, folder, ref)
		}
	}
	return nil, fmt.Errorf("the old revision of %s is not known. Name it with --from-source %s=REF, or give a folder in place of REF", name, top(ctx, folder))
}

// top returns the top folder of a folder's Git checkout, or the folder itself if it is in none.
func top(ctx context.Context, folder string) string {
	resolved, _ := snapshot.RealPath(folder)
	return filepath.Clean(strings.TrimSuffix(resolved+"/", snapshot.Prefix(ctx, folder)))
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
