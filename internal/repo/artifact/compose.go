// Package artifact composes what source-watcher makes of an ArtifactGenerator.
package artifact

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// ErrUnsupported marks an artifact that may be sound, but that only source-watcher can compose.
var ErrUnsupported = errors.New("bringup cannot compose it")

// Artifact is the composed content.
type Artifact struct {
	Files map[string]snapshot.File
	// Origins tells where each file came from.
	Origins map[string]Origin
}

// Origin is a file of one of the generator's sources.
type Origin struct{ Alias, Path string }

// Compose runs the copy operations of one entry of spec.artifacts on sources, by alias.
func Compose(spec map[string]any, sources map[string]*snapshot.Snapshot) (*Artifact, error) {
	a := &Artifact{Files: map[string]snapshot.File{}, Origins: map[string]Origin{}}
	for _, operation := range object.Maps(spec, "copy") {
		if err := a.copy(operation, sources); err != nil {
			return nil, fmt.Errorf("copying %s: %w", object.String(operation, "from"), err)
		}
	}
	return a, nil
}

// Snapshot returns the files.
func (a *Artifact) Snapshot() *snapshot.Snapshot {
	return snapshot.Of(slices.Collect(maps.Values(a.Files)))
}

func (a *Artifact) copy(operation map[string]any, sources map[string]*snapshot.Snapshot) error {
	alias, pattern, _ := strings.Cut(strings.TrimPrefix(object.String(operation, "from"), "@"), "/")
	to, ok := strings.CutPrefix(object.String(operation, "to"), "@artifact/")
	to, strategy := strings.TrimLeft(to, "/"), object.String(operation, "strategy")
	switch {
	case sources[alias] == nil:
		return fmt.Errorf("no source has the alias %q", alias)
	case !ok || slices.Contains(strings.Split(to, "/"), ".."):
		return errors.New("the destination must lie under @artifact/")
	case strategy == "Extract":
		return fmt.Errorf("%w with the Extract strategy", ErrUnsupported)
	}
	copied := 0
	for _, f := range sources[alias].At(literalPrefix(pattern)) {
		dest, selected := a.destination(pattern, f.Path, to)
		if !selected || excluded(f.Path, literalPrefix(pattern), object.Strings(operation, "exclude")) {
			continue
		}
		copied++
		a.Origins[dest] = Origin{alias, f.Path}
		if old, exists := a.Files[dest]; exists && strategy == "Merge" {
			var err error
			if f.Data, err = merge(old.Content(), f.Content()); err != nil {
				return fmt.Errorf("merging %s: %w", dest, err)
			}
		}
		f.Path = dest
		a.Files[dest] = f
	}
	if copied == 0 && !object.Bool(operation, "optional") {
		return errors.New("no file matches")
	}
	return nil
}

// destination places a file as cp -r would, except that a glob other than "folder/**" keeps the whole path.
func (a *Artifact) destination(pattern, file, to string) (string, bool) {
	literal := literalPrefix(pattern)
	switch {
	case file == path.Clean(pattern) && (to == "" || strings.HasSuffix(to, "/") || a.Snapshot().IsDir(path.Clean(to))):
		return path.Join(to, path.Base(file)), true
	case file == path.Clean(pattern):
		return path.Clean(to), true
	case literal == path.Clean(pattern):
		return path.Join(to, path.Base(literal), strings.TrimPrefix(file, literal+"/")), true
	case pattern == literal+"/**":
		return path.Join(to, strings.TrimPrefix(file, literal+"/")), true
	}
	// A glob selects files and whole folders, at its own depth.
	parts, depth := strings.Split(file, "/"), strings.Count(pattern, "/")+1
	matched, _ := path.Match(pattern, path.Join(parts[:min(depth, len(parts))]...))
	return path.Join(to, file), matched
}

func literalPrefix(pattern string) string {
	if i := strings.IndexAny(pattern, "*?[]"); i >= 0 {
		return path.Dir(pattern[:i] + "x")
	}
	return path.Clean(pattern)
}

// excluded tries each pattern on the file and its folders: by whole path, by path below base, and by name.
func excluded(file, base string, patterns []string) bool {
	for name := file; name != "." && (name != base || name == file); name = path.Dir(name) {
		for _, pattern := range patterns {
			for _, form := range []string{name, strings.TrimPrefix(name, base+"/"), path.Base(name)} {
				if matched, _ := doublestar.Match(pattern, form); matched {
					return true
				}
			}
		}
	}
	return false
}

// merge joins two YAML files as Helm joins values.
func merge(under, over []byte) ([]byte, error) {
	var lower, upper map[string]any
	if err := errors.Join(yaml.Unmarshal(under, &lower), yaml.Unmarshal(over, &upper)); err != nil {
		return nil, err
	}
	return yaml.Marshal(mergeMaps(lower, upper))
}

func mergeMaps(lower, upper map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, lower)
	for key, value := range upper {
		if inner, ok := value.(map[string]any); ok {
			value = mergeMaps(object.Map(lower, key), inner)
		}
		merged[key] = value
	}
	return merged
}
