package repo

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gosimple/slug"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/artifact"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// compose makes an ExternalArtifact as its generator would, once all of the generator's sources are known.
func (r *reader) compose(id object.ID, generator *Object) *source {
	r.sources[id] = nil // A generator may name its own artifact.
	inputs, contents := map[string]*source{}, map[string]*snapshot.Snapshot{}
	for _, ref := range generator.Spec().Sources() {
		s := r.source(ref.ID)
		if s == nil {
			delete(r.sources, id)
			return nil
		}
		alias := object.String(ref.Entry, "alias")
		inputs[alias], contents[alias] = s, s.Snapshot
	}
	specs := object.Maps(generator.Object, "spec", "artifacts")
	i := slices.IndexFunc(specs, func(spec map[string]any) bool { return spec["name"] == id.Name })
	if i < 0 {
		return nil
	}
	composed, err := artifact.Compose(specs[i], contents)
	switch {
	case errors.Is(err, artifact.ErrUnsupported), err != nil && Unresolved(err.Error()):
		r.NotChecked = append(r.NotChecked, report.NotChecked{What: id.String(), Why: err.Error()})
	case err != nil:
		r.Findings = append(r.Findings, generator.Finding(BuildError, err.Error(),
			"Correct the copy operation. Its source holds no file that .sourceignore leaves out.", "spec", "artifacts", strconv.Itoa(i)))
	default:
		r.sources[id] = &source{Source: build.NewSource(composed.Snapshot().Archived("")), locate: func(file string) string {
			if origin, ok := composed.Origins[file]; ok {
				return inputs[origin.Alias].locate(origin.Path)
			}
			return file
		}}
	}
	return r.sources[id]
}

// collectTrees groups the local sources by what has to be served for them. The root's tree comes first.
func (r *reader) collectTrees() {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(r.objects)), maps.Keys(r.makers))
	ids = slices.DeleteFunc(ids, func(id object.ID) bool { return id.Group != object.SourceGroup || id == r.rootSource.ID })
	slices.SortFunc(ids, object.Compare)
	trees := map[string]*Tree{}
	for _, id := range slices.Insert(slices.Compact(ids), 0, r.rootSource.ID) {
		switch s := r.source(id); {
		case s == nil:
		case s.folder == nil:
			r.Trees = append(r.Trees, &Tree{Name: treeName(id.Kind, id.Namespace+"/"+id.Name), Kind: id.GroupKind(), Snapshot: s.Snapshot, Sources: []object.ID{id}})
			r.standIn(id.String()+" is composed by bringup", "source-watcher does not run in a test cluster")
		default:
			name := treeName(id.Kind, s.folder.path)
			if trees[name] == nil {
				trees[name] = &Tree{Name: name, Kind: id.GroupKind(), Snapshot: s.folder.whole.Snapshot}
				r.Trees = append(r.Trees, trees[name])
			}
			r.addToTree(trees[name], id, s.folder)
		}
	}
	for _, tree := range trees {
		for _, id := range ids {
			if o := r.objects[id]; o != nil && id.Is(tree.Kind) && !slices.Contains(tree.Sources, id) && slices.Contains(tree.URLs, address(o.Spec().URL())) {
				tree.Except = append(tree.Except, id)
			}
		}
	}
}

func (r *reader) addToTree(tree *Tree, id object.ID, f *folder) {
	tree.Sources = append(tree.Sources, id)
	tree.URLs = append(tree.URLs, address(r.objects[id].Spec().URL()))
	tree.URLs = append(tree.URLs, r.addressesOf(f, id.Kind)...)
	switch {
	case f.path == ".":
	case f == r.home:
		r.standIn(fmt.Sprintf("%s is served from the folder %s", id, f.path), "the paths of its Kustomizations start there")
	default:
		r.standIn(fmt.Sprintf("%s is served from the folder %s", id, f.path), "sources in bringup.yaml says so")
	}
	slices.Sort(tree.URLs)
	tree.URLs = slices.Compact(tree.URLs)
}

func treeName(kind, key string) string {
	name := slug.Make(strings.ReplaceAll(path.Base(key), "_", "-"))
	if name == "" {
		name = "repository"
	}
	sum := sha256.Sum256([]byte(kind + " " + key))
	return fmt.Sprintf("%s-%x", strings.TrimRight(name[:min(len(name), 40)], "-"), sum[:4])
}
