package repo

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/repo/entry"
)

// Environments opens a repository, and lists its environments.
func Environments(dir string, file *config.File) ([]string, error) {
	w, err := Open(context.Background(), Options{Dir: dir})
	if err != nil {
		return nil, err
	}
	return w.Environments(file)
}

// Environments lists the environments, sorted. It is a UsageError if there is none.
func (w *Workspace) Environments(file *config.File) ([]string, error) {
	top := file.For("")
	if err := w.requireFlux(); err != nil {
		return nil, err
	}
	names := w.names(top)
	// Settings that give paths say which environments there are, beside those of clusters/.
	if slices.ContainsFunc(top.Named, func(name string) bool { return file.For(name).Path != "" }) {
		names = slices.DeleteFunc(names, func(name string) bool {
			e, _ := w.finder.Named(name)
			return !slices.Contains(top.Named, name) && e.Path != "clusters/"+name
		})
	}
	if len(names) == 0 {
		return nil, w.noEnvironment()
	}
	return names, nil
}

func (w *Workspace) names(settings config.Settings) []string {
	names := slices.Clone(settings.Named)
	switch {
	case settings.Path != "" && len(names) == 0:
		return []string{entry.DefaultName}
	case settings.Path != "":
		return names
	}
	for _, e := range w.finder.Entries() {
		if e.Path != "" || len(settings.Named) == 0 {
			names = append(names, e.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (w *Workspace) requireFlux() error {
	if w.finder.IsForFlux() {
		return nil
	}
	return config.Usagef("%s is not a Flux repository: no file holds one of Flux's kinds. "+
		"If Flux syncs it all the same, add a %s, which may be empty, and name the first folder with --path", w.dir, config.FileName)
}

func (w *Workspace) noEnvironment() error {
	return config.Usagef("found no environment in %s: no file says which folder Flux syncs, and it has no clusters/NAME and no overlays. "+
		"Name the folder that Flux syncs first with --path, or as environments.NAME.path in %s", w.dir, config.FileName)
}

// entryFor returns the way in that the options ask for.
func (w *Workspace) entryFor(opts Options) (entry.Entry, error) {
	settings := opts.Settings
	if err := w.requireFlux(); err != nil {
		return entry.Entry{}, err
	}
	switch {
	case opts.Path != "":
		return w.entryAt(opts.Path, opts.Env, "--path")
	case settings.Path != "" && slices.Contains(w.names(settings), opts.Env):
		return w.entryAt(settings.Path, opts.Env, at(settings.Lines["path"])+"path")
	}
	if e, found := w.finder.Named(opts.Env); found {
		return e, nil
	}
	choices := w.names(settings)
	switch {
	case slices.Contains(choices, opts.Env):
		return entry.Entry{}, config.Usagef("%s: the environment %q has no entry point: add its path, or the folder clusters/%s", config.FileName, opts.Env, opts.Env)
	case len(choices) == 0:
		return entry.Entry{}, w.noEnvironment()
	case opts.Env == "":
		return entry.Entry{}, config.Usagef("name an environment with --env. The choices are: %s", strings.Join(choices, ", "))
	}
	return entry.Entry{}, config.Usagef("unknown environment %q.%s The choices are: %s", opts.Env, spelling.Hint(opts.Env, choices), strings.Join(choices, ", "))
}

func (w *Workspace) entryAt(dir, env, setting string) (entry.Entry, error) {
	if !filepath.IsLocal(dir) {
		return entry.Entry{}, config.Usagef("%s: %s leaves the repository; give a path relative to its root", setting, dir)
	}
	files := w.folders["."].whole
	if dir = build.Clean(dir); !files.IsDir(dir) {
		return entry.Entry{}, config.Usagef("%s: %s is no folder of the repository, or Git ignores it.%s",
			setting, dir, spelling.Hint(path.Base(dir), files.Entries(path.Dir(dir))))
	}
	e := w.finder.At(dir)
	e.Name = cmp.Or(env, path.Base(path.Join(entry.DefaultName, dir)))
	return e, nil
}
