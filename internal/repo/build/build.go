package build

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kustypes "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/cluster/scratch"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

// Result is the outcome of a build. Its paths are those of the source. It must not be changed.
type Result struct {
	Objects []Object
	// Read lists the files that went into it.
	Read []string
	// Remote lists the bases that were left out; Objects is then incomplete.
	Remote   []string
	Problems []Problem
	// Stopped is set when kustomize did not get to its end.
	Stopped bool
	// Dropped is a field of the top kustomization that Flux does not know, and leaves out without a word.
	Dropped *Problem
	// Err is a failure of this machine, not of the source.
	Err error
}

// Object is one built object, before substitution.
type Object struct {
	JSON []byte
	// File and Document are empty where kustomize does not tell.
	File     string
	Document *manifest.Document

	id string
}

// Problem is a reason why a build fails. Without a File, it lies in the Flux Kustomization.
type Problem struct {
	File         string
	Line         int
	Message, Fix string
	// Missing is the path that is not there, if that is the problem.
	Missing string
	// InPatches is set when it lies in spec.patches of the Flux Kustomization.
	InPatches bool
}

// shaping lists the fields of a Flux Kustomization's spec that go into a build.
var shaping = []string{"path", "targetNamespace", "namePrefix", "nameSuffix", "patches", "patchesStrategicMerge",
	"patchesJson6902", "images", "components", "ignoreMissingComponents", "buildMetadata"}

// Build builds the spec of a Flux Kustomization, up to but without decryption and substitution.
func (s *Source) Build(spec map[string]any) *Result {
	spec = maps.Collect(maps.All(spec))
	maps.DeleteFunc(spec, func(key string, value any) bool { return value == nil || value == "" || !slices.Contains(shaping, key) })
	spec["path"] = Clean(object.String(spec, "path"))
	key, err := json.Marshal(spec)
	if err != nil {
		return &Result{Err: err}
	}
	result, ok := s.results.Load(string(key))
	if !ok {
		result, _ = s.results.LoadOrStore(string(key), s.build(spec))
	}
	return result.(*Result)
}

// Plain builds a folder, or reads a file, with no Flux Kustomization around it.
func (s *Source) Plain(name string) *Result {
	name = Clean(name)
	file, ok := s.Get(name)
	if !ok {
		return s.Build(map[string]any{"path": name})
	}
	alone := NewSource(s.Filter(func(p string) bool { return p == name }))
	sv := newSurvey(alone)
	sv.file(file.Path, ".", resources)
	listing, _ := json.Marshal(map[string][]string{"resources": {"./" + name}})
	return alone.finish(sv, ".", listing, nil)
}

// Patch applies patches to objects that no file holds.
func Patch(objects []map[string]any, patches []any) *Result {
	return NewSource(generated(objects)).Build(map[string]any{"patches": patches})
}

func (s *Source) build(spec map[string]any) *Result {
	dir := Clean(object.String(spec, "path"))
	if !s.IsDir(dir) {
		return &Result{Problems: []Problem{{Missing: dir, Message: fmt.Sprintf("the path %s is no folder of its source", dir)}}}
	}
	sv := newSurvey(s)
	var base []byte
	if file := s.KustomizationIn(dir); file != "" {
		sv.folder(dir, resources)
		base, _ = (&view{source: s, replaced: sv.replaced}).file(path.Join(mount, file))
	} else {
		base = sv.sweep(dir)
	}
	for _, patch := range object.Maps(spec, "patches") {
		sv.follow("", dir, []reference{{path: object.String(patch, "patch"), role: text}}, resources)
	}
	var components []any
	for _, name := range object.Strings(spec, "components") {
		if !fluxkustomize.IsLocalRelativePath(name) || remotePath.MatchString(name) {
			return &Result{Problems: []Problem{{Message: "the component " + name + " is not a local, relative path", Fix: "Name a folder of the source."}}}
		}
		if len(s.At(path.Join(dir, name))) > 0 || !object.Bool(spec, "ignoreMissingComponents") {
			components = append(components, name)
			sv.follow("", dir, []reference{{path: name}}, resources)
		}
	}
	if delete(spec, "ignoreMissingComponents"); spec["components"] != nil {
		spec["components"] = components
	}
	result := s.finish(sv, dir, base, spec)
	result.Dropped = s.dropped(dir, base)
	return result
}

// sweep surveys a folder that has no kustomization, and returns the one that Flux would write for it.
func (s *survey) sweep(dir string) []byte {
	var refs []reference
	var k kustypes.Kustomization
	for _, name := range s.source.scan(dir) {
		k.Resources = append(k.Resources, "./"+strings.TrimPrefix(name, dir+"/"))
		refs = append(refs, reference{path: k.Resources[len(k.Resources)-1]})
	}
	s.follow("", dir, refs, resources)
	listing, _ := json.Marshal(k)
	return listing
}

var room = semaphore.NewWeighted(MaxValues)

func (s *Source) finish(sv *survey, dir string, base []byte, spec map[string]any) *Result {
	result := &Result{Remote: sv.remote}
	if sv.unsafe {
		result.Problems, result.Stopped = sv.problems, true
		return result
	}
	temp, remove, err := scratch.New()
	if err != nil {
		return &Result{Err: err}
	}
	if err := os.WriteFile(filepath.Join(temp, "kustomization.yaml"), base, 0o600); err != nil {
		remove()
		return &Result{Err: err}
	}
	k, err := overlay(temp, spec)
	remove()
	// Builds run side by side, and together stay within the limit of one.
	_ = room.Acquire(context.Background(), int64(sv.values))
	defer room.Release(int64(sv.values))
	fromFlux, _ := json.Marshal(spec)
	sv.noteInstructions(fromFlux)
	sv.kustomizations = append(sv.kustomizations, fromFlux)
	aside := sv.setAside()
	v := &view{FileSystem: filesys.MakeFsInMemory(), source: s, replaced: sv.replaced, ownSchema: sv.ownSchema, origins: sv.origins()}
	if err == nil {
		result.Objects, err = v.kustomizeInBatches(sv, dir, k)
	}
	restore(result.Objects, aside)
	result.Read = slices.Concat(v.read, sv.inlined)
	result.Stopped = err != nil
	switch {
	case err == nil:
	case len(sv.problems) > 0:
		result.Problems = sv.problems
	case len(sv.remote) == 0: // Otherwise the error may come from a base that was left out.
		result.Problems = []Problem{v.explain(dir, err)}
	}
	return result
}

// overlay has Flux's generator merge a spec into the kustomization in temp. The generator reads only from disk.
func overlay(temp string, spec map[string]any) (*kustypes.Kustomization, error) {
	generator := fluxkustomize.NewGenerator("", unstructured.Unstructured{Object: map[string]any{"spec": spec}})
	merged, _, _, err := generator.GenerateManifest(temp)
	if err != nil {
		return nil, err
	}
	var k kustypes.Kustomization
	if err := yaml.Unmarshal(merged, &k); err != nil {
		return nil, err
	}
	return &k, nil
}
