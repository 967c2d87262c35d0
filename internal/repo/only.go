package repo

import (
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/report"
)

func (r *Repository) keepOnly(names []string) error {
	if len(names) == 0 {
		return nil
	}
	s := r.Select()
	for _, name := range names {
		if !s.keepNamed(name) {
			return r.noSuchName(name)
		}
	}
	if s.Restrict(); len(r.Excluded) > 0 {
		r.NotChecked = append(r.NotChecked, report.NotChecked{What: "the units that " + report.Some(names, 5) + " can do without", Why: "--only leaves them out"})
	}
	return nil
}

// IsNamed reports whether a name is that of the unit, or of its component.
func (u *Unit) IsNamed(name string) bool {
	return name != "" && (u.Component == name || u.ID.Name == name || u.ID.String() == name)
}

// keepNamed takes a name for a component or unit, or else for a namespace, or else for a path. It reports whether one fits.
func (s Selection) keepNamed(name string) (found bool) {
	for _, u := range s.r.Units {
		if u.IsNamed(name) {
			found = true
			s.KeepWhole(u)
		}
	}
	namespace, path := strings.TrimPrefix(name, object.Namespace.Kind+"/"), build.Clean(name)
	for _, fits := range []func(*Object) bool{
		func(o *Object) bool { return o.ID.Namespace == namespace },
		func(o *Object) bool { return o.File == path || inAny(o.File, []string{path}) },
	} {
		if found || name == "" {
			break
		}
		for _, u := range s.r.Units {
			if fits(u.Object) && u.Parent != nil {
				found = true
				s.KeepWhole(u)
			} else if slices.ContainsFunc(u.Objects, fits) {
				found = true
				s.Keep(u)
			}
		}
	}
	return found
}

func (r *Repository) noSuchName(name string) error {
	var components, units []string
	for _, u := range r.Units {
		if units = append(units, u.ID.Name); u.Component != "" {
			components = append(components, u.Component)
		}
	}
	choices := components
	if len(choices) == 0 {
		choices = units
	}
	return config.Usagef("--only: no component, unit, namespace or path is named %q.%s The choices include: %s",
		name, spelling.Hint(name, slices.Concat(components, units)), strings.Join(slices.Compact(slices.Sorted(slices.Values(choices))), ", "))
}
