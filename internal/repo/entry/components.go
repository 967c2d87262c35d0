package entry

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/repo/build"
)

// Phases are the folders of a component, in the order in which they are applied.
var Phases = []string{"controllers", "configs"}

// Component is a folder with overlays, which a fleet repository elsewhere has Flux apply.
type Component struct {
	Dir string
	// Phases is that of the package, or holds only "" for an application.
	Phases []string
}

// Components lists the folders that have phases or, if none has, the applications: those with a base and overlays.
func Components(files *build.Source) []Component {
	withPhases, applications := map[string]bool{}, map[string]bool{}
	for _, f := range files.Files {
		parts := strings.Split(f.Path, "/")
		i := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(Phases, part) })
		if i > 0 && i+2 < len(parts) && build.IsYAML(f.Path) {
			withPhases[path.Join(parts[:i]...)] = true
		}
		if i := slices.Index(parts, "base"); i >= 0 && build.IsYAML(f.Path) && !asideFolder.MatchString(f.Path) {
			applications[path.Join(".", path.Join(parts[:i]...))] = true
		}
	}
	dirs, phases := withPhases, Phases
	if len(withPhases) == 0 {
		dirs, phases = applications, []string{""}
	}
	var found []Component
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		found = append(found, Component{dir, phases})
	}
	return found
}

// Overlay returns the folder that a phase has for an environment, or "".
func (c Component) Overlay(files *build.Source, phase, env string) string {
	for _, dir := range []string{path.Join(c.Dir, phase, "overlays", env), path.Join(c.Dir, phase, env)} {
		if phase != "" && files.IsDir(dir) || files.KustomizationIn(dir) != "" {
			return dir
		}
	}
	return ""
}

// Overlays lists the environments for which the component has a folder.
func (c Component) Overlays(files *build.Source) []string {
	var names []string
	for _, phase := range c.Phases {
		dir := path.Join(c.Dir, phase)
		for _, name := range slices.Concat(files.Entries(dir), files.Entries(path.Join(dir, "overlays"))) {
			if name != "base" && name != "overlays" && c.Overlay(files, phase, name) != "" {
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
