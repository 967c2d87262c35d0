package repo

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/config/grant"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// folder is a local folder that stands for a Git repository or an OCI artifact.
type folder struct {
	// path leads there from the repository.
	path string
	// prefix is set when only that folder of it, which is the repository, has been read.
	prefix string
	// whole has every file; views holds what each way of archiving leaves of them.
	whole *source
	views map[string]*source
}

// source is the artifact of a Flux source.
type source struct {
	*build.Source
	// folder is nil for an ExternalArtifact, and for one that was downloaded.
	folder *folder
	// locate turns a path of the artifact into one from the repository.
	locate func(string) string
	// foreign lists the folders that spec.include fills from repositories that are not local.
	foreign []string
	// outside is set for one that was downloaded. Its files have no path from the repository.
	outside bool
	// withoutBases is set for one that has its remote bases put in.
	withoutBases *source
	// named gives the paths that any file names. It is set at its first use.
	named func() map[string]bool
}

func newFolder(name string, files *snapshot.Snapshot) *folder {
	f := &folder{path: name, views: map[string]*source{}}
	f.whole = &source{Source: build.NewSource(files), folder: f, locate: func(file string) string { return path.Join(name, file) }}
	return f
}

// view returns the artifact that source-controller makes of the folder, given a source's spec.
func (f *folder) view(spec map[string]any) *source {
	ignore, sparse := object.String(spec, "ignore"), object.Strings(spec, "sparseCheckout")
	var absent []string
	if !object.Bool(spec, "recurseSubmodules") {
		absent = f.whole.Submodules
	}
	key := fmt.Sprintf("%q %q %q", ignore, sparse, absent)
	if f.views[key] == nil {
		files := f.whole.Archived(ignore).Filter(func(file string) bool {
			return !inAny(file, absent) && (len(sparse) == 0 || inAny(file, sparse))
		})
		f.views[key] = &source{Source: build.NewSource(files), folder: f, locate: f.whole.locate}
	}
	return f.views[key]
}

func inAny(file string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(file, build.Clean(dir)+"/") })
}

// source returns the content of a source, or nil if that is not local or not yet known.
func (r *reader) source(id object.ID) *source {
	if s, settled := r.sources[id]; settled {
		return s
	}
	if generator := r.makers[id]; generator != nil && id.Is(object.ExternalArtifact) {
		return r.compose(id, generator)
	}
	o := r.objects[id]
	if o == nil || !id.Is(object.GitRepository, object.OCIRepository) {
		return nil
	}
	r.sources[id] = nil
	if f := r.folderOf(o); f != nil {
		return r.include(o, f.view(object.Map(o.Object, "spec")))
	}
	return nil
}

// include adds the other GitRepositories of spec.include.
func (r *reader) include(o *Object, own *source) *source {
	for _, inclusion := range object.Maps(o.Object, "spec", "include") {
		name := object.String(inclusion, "repository", "name")
		id := object.New(object.GitRepository, o.ID.Namespace, name)
		from, to := build.Clean(object.String(inclusion, "fromPath")), build.Clean(cmp.Or(object.String(inclusion, "toPath"), name))
		other := r.source(id)
		if other == nil && r.objects[id] == nil && o.ID != r.rootSource.ID {
			delete(r.sources, o.ID) // A unit that is yet to be read may bring it.
			return nil
		}
		if other == nil {
			own = &source{Source: own.Source, folder: own.folder, locate: own.locate, foreign: append(slices.Clone(own.foreign), to)}
			continue
		}
		files, origins, locate := slices.Clone(own.Files), map[string]string{}, own.locate
		for _, f := range other.Under(from) {
			origin := other.locate(f.Path)
			f.Path = path.Join(to, strings.TrimPrefix(f.Path, from+"/"))
			files, origins[f.Path] = append(files, f), origin
		}
		own = &source{Source: build.NewSource(snapshot.Of(files)), folder: own.folder, foreign: own.foreign,
			locate: func(file string) string { return cmp.Or(origins[file], locate(file)) }}
	}
	r.sources[o.ID] = own
	return own
}

// folderOf returns the folder that replaces a GitRepository or OCIRepository, or nil.
func (r *reader) folderOf(o *Object) *folder {
	url := address(o.Spec().URL())
	if o.ID == r.rootSource.ID {
		return r.home
	}
	for _, setting := range r.settings.Sources {
		if name, ok := mapped(setting, url); ok {
			return r.openFolder(name, setting, o)
		}
	}
	for _, f := range []*folder{r.home, r.folders["."]} {
		if slices.Contains(r.addressesOf(f, o.ID.Kind), url) && r.meansRootRef(o) {
			return f
		}
	}
	return nil
}

// addressesOf lists the URLs that mean a folder of the working tree for a kind of source.
func (r *reader) addressesOf(f *folder, kind string) []string {
	var urls []string
	if f == r.home && kind == r.rootSource.ID.Kind {
		urls = append(urls, address(r.rootSource.Spec().URL()))
	}
	if f.path == "." && kind == object.GitRepository.Kind {
		for _, remote := range r.checkout.Remotes {
			urls = append(urls, address(remote))
		}
	}
	return urls
}

func (r *reader) meansRootRef(o *Object) bool {
	ref := refOf(o)
	if r.rootSource.File == "" || o.ID.Kind != r.rootSource.ID.Kind {
		// No manifest says which branch the root follows.
		return o.ID.Is(object.GitRepository) && slices.Contains([]string{"main", "master", r.checkout.Branch}, object.String(ref, "branch")) && len(ref) == 1
	}
	return reflect.DeepEqual(ref, refOf(r.rootSource))
}

// refOf returns spec.ref, with one spelling for each meaning.
func refOf(o *Object) map[string]any {
	ref := object.Map(o.Object, "spec", "ref")
	if branch, ok := strings.CutPrefix(object.String(ref, "name"), "refs/heads/"); ok {
		return map[string]any{"branch": branch}
	}
	if tag, ok := strings.CutPrefix(object.String(ref, "name"), "refs/tags/"); ok {
		return map[string]any{"tag": tag}
	}
	switch {
	case len(ref) > 0:
		return ref
	case o.ID.Is(object.OCIRepository):
		return map[string]any{"tag": "latest"}
	}
	return map[string]any{"branch": "master"}
}

// mapped returns the folder that an entry of sources gives for an address.
func mapped(setting config.Source, url string) (string, bool) {
	before, after, wild := strings.Cut(address(setting.URL), "*")
	if !wild {
		return path.Clean(setting.Path), url == before
	}
	rest, starts := strings.CutPrefix(url, before)
	match, ends := strings.CutSuffix(rest, after)
	safe := filepath.IsLocal(match) && !Unresolved(match)
	return path.Clean(strings.Replace(setting.Path, "*", match, 1)), starts && ends && safe
}

func (r *reader) openFolder(name string, setting config.Source, user *Object) *folder {
	if r.folders[name] != nil {
		return r.folders[name]
	}
	if _, err := os.Stat(r.onDisk(name)); err != nil && strings.Contains(setting.Path, "*") {
		r.Findings = append(r.Findings, user.Finding(MissingPath,
			fmt.Sprintf("%ssources maps its URL to %s, which is not there", at(setting.Line), name),
			"Correct the URL, or create the folder.", "spec", "url"))
		return nil
	}
	if err := grant.Source(r.ctx, r.Dir, r.opts.Origin, r.onDisk(name)); err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("%ssources: %w", at(setting.Line), err))
		return nil
	}
	files, err := r.filesOf(name, user)
	if err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("%ssources: %w", at(setting.Line), err))
		return nil
	}
	r.folders[name] = newFolder(name, files)
	return r.folders[name]
}

// filesOf reads a folder under sources, for a source that names it.
func (r *reader) filesOf(name string, user *Object) (*snapshot.Snapshot, error) {
	if r.opts.Outside == nil || filepath.IsLocal(name) {
		return snapshot.Take(r.ctx, r.onDisk(name), r.opts.Exclude...)
	}
	var refs []string
	if ref := remoteOf(user).Ref; user.ID.Is(object.GitRepository) && ref != "" {
		refs = []string{strings.Replace(ref, "refs/heads/", "refs/remotes/origin/", 1), ref}
	}
	return r.opts.Outside(r.ctx, name, refs)
}

// address reduces the URL of a repository to host/path, so that its HTTPS and SSH forms are equal.
func address(url string) string {
	url, _, _ = strings.Cut(url, "?")
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok {
		rest = strings.Replace(url, ":", "/", 1) // git@host:path
	}
	host, dir, _ := strings.Cut(rest, "/")
	host = strings.ToLower(host[strings.LastIndex(host, "@")+1:])
	if scheme == "ssh" {
		host = strings.TrimSuffix(host, ":22")
	}
	return strings.TrimSuffix(strings.TrimRight(host+"/"+dir, "/"), ".git")
}

// whyDropped explains a path that is on disk and not in the snapshot, or returns "".
func whyDropped(name string) string {
	info, err := os.Lstat(name)
	switch {
	case err != nil:
		return ""
	case info.Mode()&fs.ModeSymlink != 0:
		return "It is a symlink, and Flux drops those. Name its target instead."
	case info.IsDir():
		return "The folder is empty or Git ignores it, so Flux never gets it. Add a file, or change .gitignore."
	}
	return "It is on disk, but Git ignores it or a symlink leads to it, so Flux never gets it."
}

func (r *reader) noteInputs(s *source, files []snapshot.File) {
	for _, f := range files {
		if name := s.locate(f.Path); name != "" {
			r.inputs[name] = f
		}
	}
}
