package entry

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

const (
	gitRepository = "GitRepository"
	ociRepository = "OCIRepository"
	fluxSystem    = "flux-system"
	syncFile      = "gotk-sync.yaml"
)

// document is a YAML document as written, which may be only a patch.
type document struct {
	*yaml.Node
	file string
}

func (d document) text(field ...string) string { return manifest.Text(d.Node, field...) }
func (d document) name() string                { return d.text("metadata", "name") }
func (d document) path() string                { return build.Clean(d.text("spec", "path")) }
func (d document) sourceKind() string          { return d.text("spec", "sourceRef", "kind") }
func (d document) sourceName() string          { return d.text("spec", "sourceRef", "name") }

func (d document) isKustomization() bool {
	return d.text("kind") == object.Kustomization.Kind && strings.HasPrefix(d.text("apiVersion"), object.KustomizeGroup+"/")
}

// readsTree is false for a Kustomization whose paths are not those of any repository.
func (d document) readsTree() bool { return d.sourceKind() != object.ExternalArtifact.Kind }

// documents returns those of a file, if it holds a text. That spares parsing most files.
func (f *Finder) documents(name, text string) []document {
	if !build.IsYAML(name) || path.Base(name) == "gotk-components.yaml" {
		return nil
	}
	file, _ := f.files.Get(name)
	if !bytes.Contains(file.Data, []byte(text)) {
		return nil
	}
	if _, done := f.parsed[name]; !done {
		roots, _ := manifest.Parse(file.Data)
		f.parsed[name] = nil
		for _, root := range roots {
			f.parsed[name] = append(f.parsed[name], document{root, name})
		}
	}
	return f.parsed[name]
}

func (f *Finder) kustomizations(file string) []document {
	all := f.documents(file, object.KustomizeGroup+"/v")
	return slices.DeleteFunc(slices.Clone(all), func(d document) bool { return !d.isKustomization() })
}

// kustomizationsIn lists the Flux Kustomizations that a build of a folder takes in.
func (f *Finder) kustomizationsIn(dir string) []document {
	var all []document
	for _, file := range slices.Sorted(maps.Keys(f.files.Includes(dir))) {
		all = append(all, f.kustomizations(file)...)
	}
	return all
}

// built lists the Flux Kustomizations of a folder as kustomize leaves them.
func (f *Finder) built(dir string) []document {
	var all []document
	if len(f.kustomizationsIn(dir)) == 0 {
		return nil
	}
	for _, o := range f.files.Plain(dir).Objects {
		if roots, _ := manifest.Parse(o.JSON); len(roots) == 1 && (document{roots[0], o.File}).isKustomization() {
			all = append(all, document{roots[0], o.File})
		}
	}
	return all
}

// sourcesOf lists the documents that could be a Kustomization's source, the nearest first.
func (f *Finder) sourcesOf(k document) []document {
	var found []document
	for _, file := range f.files.Files {
		if !bytes.Contains(file.Data, []byte(k.sourceName())) {
			continue
		}
		for _, d := range f.documents(file.Path, object.SourceGroup+"/v") {
			if d.text("kind") == k.sourceKind() && d.name() == k.sourceName() && d.text("spec", "url") != "" {
				found = append(found, d)
			}
		}
	}
	closeness := func(d document) int {
		name := k.file
		for !within(d.file, name) {
			name = path.Dir(name)
		}
		return len(name)
	}
	slices.SortStableFunc(found, func(a, b document) int { return closeness(b) - closeness(a) })
	return found
}

// readsOrigin reports whether a Kustomization's source has the URL of the checkout, and so its root.
func (f *Finder) readsOrigin(k document) bool {
	if k.sourceKind() != gitRepository {
		return false
	}
	sources := f.sourcesOf(k)
	return len(sources) > 0 && f.isOrigin(sources[0].text("spec", "url"))
}

// reached returns the files that Flux gets to through the Kustomizations of an entry, going by their paths as written.
func (f *Finder) reached(e Entry) map[string]bool {
	files, seen := map[string]bool{}, map[string]bool{"": true, ".": true, e.Path: true}
	for queue := f.kustomizationsIn(e.Path); len(queue) > 0; queue = queue[1:] {
		if dir := f.folder(e.Root, queue[0].path()); !seen[dir] && queue[0].name() != fluxSystem {
			seen[dir] = true
			maps.Copy(files, f.files.Includes(dir))
			queue = append(queue, f.kustomizationsIn(dir)...)
		}
	}
	return files
}

var (
	fluxManifest  = regexp.MustCompile(`apiVersion["']?\s*:\s*["']?([a-z]+\.toolkit\.fluxcd\.io|fluxcd\.controlplane\.io)/`)
	fluxBootstrap = regexp.MustCompile(`flux[_-](bootstrap|configuration|instance|sync)|flux2-sync`)
)

// IsForFlux reports whether anything shows that Flux reads the repository. A bringup.yaml does.
func (f *Finder) IsForFlux() bool {
	for _, file := range f.files.Files {
		switch {
		case file.Path == config.FileName, path.Base(file.Path) == syncFile, path.Base(file.Path) == ".sourceignore":
			return true
		case build.IsYAML(file.Path) && bytes.Contains(file.Data, []byte("fluxcd.")) && fluxManifest.Match(file.Data):
			return true
		case path.Ext(file.Path) == ".tf" && fluxBootstrap.Match(file.Data):
			return true
		}
	}
	return slices.ContainsFunc(f.Entries(), func(e Entry) bool { return len(e.Declaration) > 0 })
}
