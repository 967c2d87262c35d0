package entry

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo/build"
)

const clusters = "clusters"

var (
	// sharedFolder matches the names of folders that hold only a part of other clusters.
	sharedFolder = regexp.MustCompile(`^([._].*|bases?|common|shared|components|flux-system)$`)
	// asideFolder matches the paths of what no cluster syncs.
	asideFolder = regexp.MustCompile(`(?i)(^|/)(\.github|[._]?(archived?|old|deprecated|templates?|tmpl|examples?|samples?|testdata|fixtures|docs?))(/|$)|^(tests?|e2e)/`)
)

// isAside is true of an example, a template or an archive, and of a folder that has a bringup.yaml of its own.
func (f *Finder) isAside(e Entry) bool {
	for dir := e.Path; dir != "."; dir = path.Dir(dir) {
		if _, own := f.files.Get(path.Join(dir, config.FileName)); own {
			return true
		}
	}
	isLive := func(file string) bool { return !asideFolder.MatchString(path.Dir(file) + "/") }
	return path.Dir(e.Path) != clusters && (asideFolder.MatchString(e.Path) || len(e.Declaration) > 0 && !slices.ContainsFunc(e.Declaration, isLive))
}

// clusterFolders lists the folders of a clusters/ that no declared entry overlaps. It goes into those that group sites.
func (f *Finder) clusterFolders(parent string, declared []Entry) []Entry {
	var found []Entry
	for _, dir := range f.subfolders(parent) {
		holdsDeclared := slices.ContainsFunc(declared, func(e Entry) bool { return within(e.Path, dir) && f.looksDeclared(e, dir) })
		switch {
		case sharedFolder.MatchString(path.Base(dir)) || index(declared, dir) >= 0:
		case holdsDeclared || f.groupsSites(dir):
			found = append(found, f.sites(dir, declared)...)
		case f.holdsManifests(dir):
			found = append(found, f.guessed(dir))
		}
	}
	return found
}

// looksDeclared is false for an application that syncs its own folder, below a cluster that applies it.
func (f *Finder) looksDeclared(e Entry, cluster string) bool {
	return len(e.Declaration) == 0 || !f.files.Includes(cluster)[e.Declaration[0]] || !f.hasOwnManifests(cluster)
}

// sites lists the clusters of clusters/STAGE, but not the folders that those include.
func (f *Finder) sites(stage string, declared []Entry) []Entry {
	return slices.DeleteFunc(f.clusterFolders(stage, declared), func(e Entry) bool {
		includesIt := func(other string) bool {
			return !within(e.Path, other) && f.files.Includes(other)[f.files.KustomizationIn(e.Path)]
		}
		return len(f.kustomizationsIn(e.Path)) == 0 || slices.ContainsFunc(f.subfolders(stage), includesIt)
	})
}

// groupsSites reports whether two subfolders hold a Kustomization of one name, and so cannot be synced together.
func (f *Finder) groupsSites(dir string) bool {
	if f.hasOwnManifests(dir) {
		return false
	}
	holders := map[string]string{}
	for _, site := range f.subfolders(dir) {
		for _, k := range f.kustomizationsIn(site) {
			id := k.text("metadata", "namespace") + "/" + k.name()
			if holders[id] != "" && holders[id] != site {
				return true
			}
			holders[id] = site
		}
	}
	return false
}

func (f *Finder) hasOwnManifests(dir string) bool {
	return slices.ContainsFunc(f.files.Entries(dir), func(name string) bool {
		return build.IsKustomization(name) || len(f.kustomizations(path.Join(dir, name))) > 0
	})
}

// holdsManifests is false for a folder of notes, of a cluster's own settings, or of Argo CD's applications.
func (f *Finder) holdsManifests(dir string) bool {
	holds := func(text string) bool {
		for name := range f.files.Includes(dir) {
			if file, _ := f.files.Get(name); bytes.Contains(file.Data, []byte(text)) {
				return true
			}
		}
		return false
	}
	return holds("fluxcd.") || (holds("metadata") || f.files.KustomizationIn(dir) != "") && !holds("argoproj.io/")
}

func (f *Finder) subfolders(dir string) []string {
	var found []string
	for _, name := range f.files.Entries(dir) {
		if f.files.IsDir(path.Join(dir, name)) {
			found = append(found, path.Join(dir, name))
		}
	}
	return found
}

// withoutParts drops the guesses that other entries apply, such as the spokes of a hub.
func (f *Finder) withoutParts(guesses, declared []Entry) []Entry {
	if len(guesses) == 0 || len(guesses)+len(declared) == 1 {
		return guesses
	}
	appliers := map[string][]string{}
	for _, e := range slices.Concat(declared, guesses) {
		files := f.reached(e)
		if len(e.Declaration) > 0 {
			maps.Copy(files, f.files.Includes(e.Path))
		}
		for file := range files {
			appliers[file] = append(appliers[file], e.Path)
		}
	}
	return slices.DeleteFunc(slices.Clone(guesses), func(e Entry) bool {
		for file := range f.files.Includes(e.Path) {
			if !slices.ContainsFunc(appliers[file], func(dir string) bool { return dir != e.Path }) {
				return false
			}
		}
		return true
	})
}

// nestedClusters lists the clusters of each clusters/ that is not at the top.
func (f *Finder) nestedClusters() []Entry {
	var parents []string
	for _, file := range f.files.Files {
		if before, _, found := strings.Cut(file.Path, "/"+clusters+"/"); found {
			parents = append(parents, path.Join(before, clusters))
		}
	}
	var found []Entry
	for _, parent := range slices.Compact(parents) {
		found = append(found, f.clusterFolders(parent, nil)...)
	}
	found = slices.DeleteFunc(found, func(e Entry) bool { return f.isAside(e) || len(f.kustomizationsIn(e.Path)) == 0 })
	return f.withoutParts(found, nil)
}

// unappliedFolders lists the folders of the Kustomizations that sync this repository, and that no other applies.
func (f *Finder) unappliedFolders() []Entry {
	var found []Entry
	for _, file := range f.files.Files {
		for _, k := range f.kustomizations(file.Path) {
			dir := f.outermost(file.Path)
			if root, local := f.rootOf(dir, []document{k}); local && index(found, dir) < 0 {
				found = append(found, Entry{Path: dir, Root: root})
			}
		}
	}
	found = slices.DeleteFunc(found, f.isAside)
	var outer []Entry
	for _, e := range found {
		includesIt := func(other Entry) bool {
			return other.Path != e.Path && f.files.Includes(other.Path)[f.kustomizationsIn(e.Path)[0].file]
		}
		if len(f.kustomizationsIn(e.Path)) > 0 && !slices.ContainsFunc(found, includesIt) {
			outer = append(outer, e)
		}
	}
	return f.withoutParts(outer, nil)
}

// outermost returns the highest folder whose kustomization.yaml includes a file, or else the file's own.
func (f *Finder) outermost(file string) string {
	found := home(file)
	for dir := found; dir != "."; {
		dir = path.Dir(dir)
		if f.files.KustomizationIn(dir) != "" && f.files.Includes(dir)[file] {
			found = dir
		}
	}
	return found
}
