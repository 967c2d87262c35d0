package entry

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/repo/build"
)

// Layers are the folders of a component, in the order in which they are applied.
var Layers = []string{"controllers", "configs"}

// Component is a folder with overlays, which a fleet repository elsewhere has Flux apply.
type Component struct {
	Dir string
	// Layers is that of the package, or holds only "" for an application.
	Layers []string
}

// Components lists the folders that have layers or, if none has, the applications: those with a base and overlays.
func Components(files *build.Source) []Component {
	withLayers, applications := map[string]bool{}, map[string]bool{}
	for _, f := range files.Files {
		parts := strings.Split(f.Path, "/")
		i := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(Layers, part) })
		if i > 0 && i+2 < len(parts) && build.IsYAML(f.Path) {
			withLayers[path.Join(parts[:i]...)] = true
		}
		if i := slices.Index(parts, "base"); i >= 0 && build.IsYAML(f.Path) && !asideFolder.MatchString(f.Path) {
			applications[path.Join(".", path.Join(parts[:i]...))] = true
		}
	}
	dirs, layers := withLayers, Layers
	if len(withLayers) == 0 {
		dirs, layers = applications, []string{""}
	}
	var found []Component
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		found = append(found, Component{dir, layers})
	}
	return found
}

// Overlay returns the folder that a layer has for an environment, or "".
func (c Component) Overlay(files *build.Source, layer, env string) string {
	for _, dir := range []string{path.Join(c.Dir, layer, "overlays", env), path.Join(c.Dir, layer, env)} {
		if layer != "" && files.IsDir(dir) || files.KustomizationIn(dir) != "" {
			return dir
		}
	}
	return ""
}

// Overlays lists the environments for which the component has a folder.
func (c Component) Overlays(files *build.Source) []string {
	var names []string
	for _, layer := range c.Layers {
		dir := path.Join(c.Dir, layer)
		for _, name := range slices.Concat(files.Entries(dir), files.Entries(path.Join(dir, "overlays"))) {
			if name != "base" && name != "overlays" && c.Overlay(files, layer, name) != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

func overlays(files *build.Source) []string {
	var names []string
	for _, c := range Components(files) {
		names = append(names, c.Overlays(files)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
