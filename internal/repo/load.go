package repo

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/repo/entry"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/source/cache"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// Options say what to read.
type Options struct {
	Dir, Env string
	// Path is an entry path that beats Env's.
	Path     string
	Settings config.Settings
	// Only keeps these components or units, and what they need.
	Only []string
	// Variables are facts that a provider will put in the ConfigMap cluster-vars, in the namespace of Flux.
	Variables map[string]string
	// Placeholder, if set, is used in place of the constant one. It starts with that.
	Placeholder string
	// Exclude lists files and folders, relative to the current folder, that are no part of any tree.
	Exclude []string
	// Origin is the checkout that Dir was exported from, if it was. Git's remotes and the sources that lie
	// outside the repository are found from there.
	Origin string
	// AllowUnmatched accepts stand-ins that match nothing, as when today's settings meet an older revision.
	AllowUnmatched bool
	// Files, if set, is read in place of what Dir holds.
	Files *snapshot.Snapshot
	// Outside, if set, gives the files of a folder under sources that lies outside Dir. Refs are those that its source asks for.
	Outside func(ctx context.Context, folder string, refs []string) (*snapshot.Snapshot, error)
	// Fetcher gets charts and other content from outside. Without one, only the working tree is read.
	Fetcher Fetcher
	// Cache keeps what charts render. It may be nil.
	Cache *cache.Cache
}

// reader fills a Repository.
type reader struct {
	*Repository
	*Workspace
	ctx   context.Context
	opts  Options
	entry entry.Entry
	// home is the content of the root's source.
	home *folder
	// provisional is set when the entry applies no FluxInstance, so that one further down would count.
	provisional bool

	// root is the Kustomization that the bootstrap starts, and rootSource its source.
	root       *Unit
	rootSource *Object
	sources    map[object.ID]*source
	outside    map[object.ID]*fetched
	pending    []*Unit
	budget     *budget
	// standInData holds the stand-in ConfigMaps and Secrets, and consumed those that replace a SOPS file.
	standInData map[object.ID]*Object
	consumed    map[object.ID]bool
	// err is the first failure that is no fault of the repository.
	err error
}

// Load opens a repository, and reads one environment.
func Load(ctx context.Context, opts Options) (*Repository, error) {
	w, err := Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	return w.Load(ctx, opts)
}

// Load reads one environment. Faults of the repository are Findings; a bad option or setting is a UsageError.
func (w *Workspace) Load(ctx context.Context, opts Options) (*Repository, error) {
	// Kustomize cannot be interrupted, so it is left behind.
	var r *Repository
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if bug := recover(); bug != nil {
				err = fmt.Errorf("a bug ended the reading: %v\n%s", bug, debug.Stack())
			}
			done <- err
		}()
		r, err = w.load(ctx, opts)
	}()
	select {
	case err := <-done:
		return r, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (w *Workspace) load(ctx context.Context, opts Options) (*Repository, error) {
	if opts.Variables == nil {
		opts.Variables = opts.Settings.ExampleVariables()
	}
	if opts.Fetcher == nil {
		opts.Fetcher = noFetcher{}
	}
	way, err := w.entryFor(opts)
	if err != nil {
		return nil, err
	}
	opts.Env = way.Name
	start := reader{Workspace: w, ctx: ctx, opts: opts, entry: way, home: w.rootFolder(way.Root)}

	r, err := start.pass(nil)
	// The FluxInstance, or the root's own definition, may lie deeper than the entry path.
	if deeper := r.missedBootstrap(); err == nil && deeper != nil {
		r, err = start.pass(deeper)
	}
	if err != nil {
		return nil, err
	}
	if err := r.finish(); err != nil {
		return nil, err
	}
	r.Files = r.files
	return r.Repository, nil
}

// pass reads the repository once. Declared holds the objects that an earlier pass found.
func (r reader) pass(declared []*Object) (*reader, error) {
	r.Repository = &Repository{
		Dir: r.opts.Dir, Env: r.opts.Env, RunPlaceholder: r.opts.Placeholder, Revision: r.checkout.Revision, settings: r.opts.Settings, files: r.folders["."].whole.Snapshot,
		units: map[object.ID]*Unit{}, objects: map[object.ID]*Object{}, owners: map[object.ID]*Unit{},
		definitions: map[schema.GroupKind]*Object{}, inputs: map[string]snapshot.File{},
	}
	defer r.learnSecrets()
	r.sources, r.makers = map[object.ID]*source{}, map[object.ID]*Object{}
	r.outside, r.budget = map[object.ID]*fetched{}, &budget{}
	r.standInData, r.consumed = map[object.ID]*Object{}, map[object.ID]bool{}
	if r.entry.Path == "" {
		r.wrap()
	} else {
		r.bootstrap(declared)
	}
	if err := r.readStandIns(); err != nil {
		return &r, err
	}
	r.expand()
	r.settle()
	return &r, cmp.Or(r.ctx.Err(), r.err)
}

func (r *reader) finish() error {
	r.dropClusterNamespaces()
	if r.Wrapped {
		r.completeWrapper()
	}
	r.completeBootstrap()
	r.locateEarlyCharts()
	r.renderEarlyCharts()
	r.settle()
	r.dropClusterNamespaces()
	for _, u := range r.Units {
		if u.rendering != nil {
			r.tell(u.rendering.out)
		}
	}
	r.collectTrees()
	r.readCharts()
	r.findUnused()
	r.findUnread()
	r.findBootstrapScript()
	r.noteInputs(r.folders["."].whole, r.folders["."].whole.At(build.Clean(cmp.Or(r.settings.Features, "features"))))
	r.Supplied = slices.DeleteFunc(r.Supplied, func(o *Object) bool { return r.consumed[o.ID] })
	if r.err == nil && !r.opts.AllowUnmatched {
		r.err = r.unmatchedStandIns()
	}
	if r.err != nil {
		return r.err
	}
	return r.keepOnly(r.opts.Only)
}

// dropClusterNamespaces takes the namespace that kustomize gave them off the IDs of cluster-wide custom objects.
func (r *reader) dropClusterNamespaces() {
	for _, u := range r.Units {
		for _, o := range u.Objects {
			if kind := o.ID.GroupKind(); o.ID.Namespace != "" && r.definitions[kind] != nil && !r.Namespaced(kind) {
				delete(r.objects, o.ID)
				delete(r.owners, o.ID)
				if o.ID.Namespace = ""; o.Rendered != nil {
					o.SetNamespace("")
				}
				r.objects[o.ID], r.owners[o.ID] = cmp.Or(r.objects[o.ID], o), cmp.Or(r.owners[o.ID], u)
			}
		}
	}
}

func (r *reader) standIn(what, why string) {
	r.StandIns = append(r.StandIns, report.StandIn{What: what, Why: why})
}

// at starts a message about a line of bringup.yaml.
func at(line int) string {
	if line == 0 {
		return config.FileName + ": "
	}
	return fmt.Sprintf("%s:%d: ", config.FileName, line)
}

// onDisk returns where a folder of the settings lies.
func (r *reader) onDisk(name string) string {
	switch {
	case filepath.IsAbs(name):
		return name
	case filepath.IsLocal(name):
		return filepath.Join(r.Dir, name)
	}
	return filepath.Join(cmp.Or(r.opts.Origin, r.Dir), name)
}
