package entry

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

// declared lists the entries that a bootstrap file names, and apart from those the folders that merely sync themselves.
func (f *Finder) declared() (certain, selfSyncing []Entry) {
	for _, file := range f.files.Files {
		for _, d := range f.documents(file.Path, "sync") {
			for _, sync := range instanceSyncs(d.Node, "") {
				for _, specPath := range f.expand(manifest.Text(sync, "path")) {
					certain = add(certain, f.ofInstance(document{sync, file.Path}, specPath))
				}
			}
		}
		kustomizations := f.kustomizations(file.Path)
		for _, k := range kustomizations {
			switch {
			case !k.readsTree() || manifest.Field(k.Node, "spec", "kubeConfig") != nil:
			case f.isBootstrap(k):
				certain = add(certain, f.ofBootstrap(k))
			default:
				selfSyncing = add(selfSyncing, f.ofSelfSyncing(k))
			}
		}
		// A repository that is meant to be forked holds the file for flux bootstrap to fill.
		if path.Base(file.Path) == syncFile && path.Base(path.Dir(file.Path)) == fluxSystem && len(kustomizations) == 0 {
			certain = add(certain, f.guessed(home(file.Path)))
		}
	}
	return certain, slices.DeleteFunc(selfSyncing, func(e Entry) bool { return index(certain, e.Path) >= 0 })
}

// add adds an entry, if there is one, or its files to an earlier entry of the same folder.
func add(entries []Entry, e Entry) []Entry {
	switch i := index(entries, e.Path); {
	case e.Path == "":
		return entries
	case i >= 0:
		entries[i].Declaration = append(entries[i].Declaration, e.Declaration...)
		return entries
	}
	return append(entries, e)
}

func index(entries []Entry, dir string) int {
	return slices.IndexFunc(entries, func(e Entry) bool { return e.Path == dir })
}

// home returns the folder of a bootstrap file, which is the one above its flux-system.
func home(file string) string {
	dir := path.Dir(file)
	if path.Base(dir) == fluxSystem {
		return path.Dir(dir)
	}
	return dir
}

// instanceSyncs finds the sync of each FluxInstance, and of each set of values for the flux-instance chart, however
// deep they lie: in a HelmRelease, a ResourceSet, a helmfile or the text of a ConfigMap. Key is the node's own.
func instanceSyncs(node *yaml.Node, key string) []*yaml.Node {
	sync := manifest.Field(node, "spec", "sync")
	switch kind := manifest.Text(node, "kind"); {
	case kind == object.CRD.Kind:
		return nil
	case kind == object.FluxInstance.Kind && sync != nil:
		return []*yaml.Node{sync}
	case key == "instance" && manifest.Field(node, "sync") != nil:
		return []*yaml.Node{manifest.Field(node, "sync")}
	}
	var found []*yaml.Node
	if build.IsYAML(key) && strings.Contains(node.Value, "instance:") {
		roots, _ := manifest.Parse([]byte(node.Value))
		for _, root := range roots {
			found = append(found, instanceSyncs(root, "")...)
		}
	}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode {
			found = append(found, instanceSyncs(child, "")...)
		} else if i%2 == 1 {
			found = append(found, instanceSyncs(child, node.Content[i-1].Value)...)
		}
	}
	return found
}

var variable = regexp.MustCompile(`\$\{[^}]*\}`)

// expand lists the folders that a path may mean. One with a variable is shared by several clusters.
func (f *Finder) expand(specPath string) []string {
	if specPath == "" {
		return nil
	} else if !variable.MatchString(specPath) {
		return []string{specPath}
	}
	found := []string{"."}
	for _, pattern := range strings.Split(build.Clean(variable.ReplaceAllString(specPath, "*")), "/") {
		var below []string
		for _, dir := range found {
			below = append(below, slices.DeleteFunc(f.subfolders(dir), func(name string) bool {
				matches, _ := path.Match(pattern, path.Base(name))
				return !matches || pattern == "*" && sharedFolder.MatchString(path.Base(name))
			})...)
		}
		found = below
	}
	return slices.DeleteFunc(found, func(dir string) bool { return len(f.kustomizationsIn(dir)) == 0 })
}

func (f *Finder) ofInstance(sync document, specPath string) Entry {
	kind := cmp.Or(sync.text("kind"), gitRepository)
	return f.locate(sync.file, build.Clean(specPath), kind, func() bool { return kind == gitRepository && f.isOrigin(sync.text("url")) })
}

// isBootstrap recognises the root Kustomization of flux bootstrap, and a patch that moves it.
func (f *Finder) isBootstrap(k document) bool {
	if k.text("spec", "path") == "" && k.sourceName() == "" {
		return false
	}
	if k.name() == fluxSystem {
		// Some repositories give that name to the Kustomization of what they run beside Flux.
		return cmp.Or(k.text("metadata", "namespace"), fluxSystem) == fluxSystem && cmp.Or(k.sourceName(), fluxSystem) == fluxSystem
	}
	return path.Base(k.file) == syncFile && k.name() == k.sourceName()
}

func (f *Finder) ofBootstrap(k document) Entry {
	e := f.locate(k.file, k.path(), k.sourceKind(), func() bool { return f.readsOrigin(k) })
	// Where flux bootstrap put the file, a path that leads nowhere or elsewhere is a fault to report.
	beside := home(k.file)
	misled := e.Path == "" || within(beside, clusters) && !within(beside, e.Path) && !within(e.Path, beside)
	if misled && path.Base(k.file) == syncFile && beside != path.Dir(k.file) && !strings.Contains(k.path(), "${") {
		e = f.guessed(beside)
		e.Declaration = []string{k.file}
	}
	return f.withSource(e, k)
}

// locate finds the folder that a file has Flux sync. The source's root is no subfolder if its URL is the checkout's.
func (f *Finder) locate(file, specPath, sourceKind string, isOrigin func() bool) Entry {
	at := func(root Root) Entry {
		return Entry{Path: f.folder(root, specPath), Root: root, Declaration: []string{file}}
	}
	if specPath == "." {
		if sourceKind == ociRepository && !f.files.Includes(".")[f.files.KustomizationIn(".")] {
			return at(Root{Folder: home(file)})
		}
		return at(top)
	}
	roots := slices.DeleteFunc(f.rootsAround(file), func(root Root) bool { return at(root).Path == "" || root.Folder != "." && isOrigin() })
	for _, root := range roots {
		if within(file, at(root).Path) {
			return at(root)
		}
	}
	if len(roots) > 0 {
		return at(roots[0])
	}
	// An artifact may be made of any folder.
	for _, name := range f.files.Entries(".") {
		if e := at(Root{Folder: name}); e.Path != "" && sourceKind != gitRepository {
			return e
		}
	}
	return Entry{}
}

// ofSelfSyncing returns the folder of a Kustomization that applies itself.
func (f *Finder) ofSelfSyncing(k document) Entry {
	if k.sourceName() == "" {
		return Entry{}
	}
	if k.path() == "." {
		// Any Kustomization of another repository may have this path.
		if f.files.Includes(".")[k.file] && (k.sourceName() == fluxSystem || f.readsOrigin(k)) {
			return f.withSource(Entry{Path: ".", Root: top, Declaration: []string{k.file}}, k)
		}
		return Entry{}
	}
	for _, root := range f.rootsAround(k.file) {
		dir := f.folder(root, k.path())
		if dir != "" && f.files.Includes(dir)[k.file] && (root.Folder == "." || !f.readsOrigin(k)) {
			return f.withSource(Entry{Path: dir, Root: root, Declaration: []string{k.file}}, k)
		}
		// A path that leads somewhere from the top means that, even if the file's own folder has the same name.
		if dir != "" && root == top && k.sourceKind() == gitRepository {
			break
		}
	}
	return Entry{}
}

// withSource adds the file of a Kustomization's source to its entry, if it lies in the same folder.
func (f *Finder) withSource(e Entry, k document) Entry {
	if e.Path == "" || k.sourceName() == "" {
		return e
	}
	for _, file := range f.files.Under(path.Dir(k.file)) {
		isSource := func(d document) bool { return d.text("kind") == k.sourceKind() && d.name() == k.sourceName() }
		if file.Path != k.file && path.Dir(file.Path) == path.Dir(k.file) && slices.ContainsFunc(f.documents(file.Path, k.sourceName()), isSource) {
			e.Declaration = append(e.Declaration, file.Path)
		}
	}
	return e
}

// roots picks the folders that sync themselves because Flux starts there. An application's folder also does, when it
// holds its Kustomization and no kustomization.yaml; but another entry applies that one, and it lacks the source.
func (f *Finder) roots(selfSyncing, others []Entry) []Entry {
	others = slices.DeleteFunc(slices.Clone(others), f.isAside)
	var kept []Entry
	for _, e := range selfSyncing {
		isApplied := func(by Entry) bool {
			return by.Path != e.Path && (f.files.Includes(by.Path)[e.Declaration[0]] && len(by.Declaration) > 0 || f.reached(by)[e.Declaration[0]])
		}
		isOuter := func(by Entry) bool {
			return isApplied(by) && (len(by.Declaration) == 0 || !f.files.Includes(e.Path)[by.Declaration[0]])
		}
		if !slices.ContainsFunc(others, isApplied) && !slices.ContainsFunc(selfSyncing, isOuter) {
			kept = append(kept, e)
		}
	}
	if len(others) == 0 && !slices.ContainsFunc(kept, f.looksLikeCluster) {
		return kept
	}
	return slices.DeleteFunc(kept, func(e Entry) bool { return !f.looksLikeCluster(e) })
}

// looksLikeCluster is true of a folder that lies in a clusters/, or that holds the source from which it is synced.
func (f *Finder) looksLikeCluster(e Entry) bool {
	if slices.Contains(strings.Split(path.Dir(e.Path), "/"), clusters) {
		return true
	}
	for _, file := range e.Declaration {
		for _, k := range f.kustomizations(file) {
			holds := func(source document) bool { return f.files.Includes(e.Path)[source.file] }
			if f.folder(e.Root, k.path()) == e.Path && slices.ContainsFunc(f.sourcesOf(k), holds) {
				return true
			}
		}
	}
	return false
}
