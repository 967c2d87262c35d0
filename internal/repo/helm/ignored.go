package helm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/object"
)

// maxProbes bounds the renders that are spent on the keys of one release.
const maxProbes = 12

// ignored finds the keys that neither a chart's values, its schema nor its templates know, and that make no difference.
// Unchanged reports whether other values render the same.
func ignored(chart *helmchart.Chart, values map[string]any, unchanged func(map[string]any) bool) []Ignored {
	s := search{text: textOf(chart, values), defaults: defaultsOf(chart), values: values}
	s.walk(nil, values, s.defaults, shapes{}.with(schemaOf(chart).Schema), chart, 0)
	probes := 0
	var confirm func(suspects []Ignored) []Ignored
	confirm = func(suspects []Ignored) []Ignored {
		if probes++; len(suspects) == 0 || probes > maxProbes {
			return nil
		}
		changed := copyValues(values)
		for _, suspect := range suspects {
			last := len(suspect.Path) - 1
			object.Map(changed, suspect.Path[:last]...)[suspect.Path[last]] = "changed-by-bringup"
		}
		switch half := len(suspects) / 2; {
		case unchanged(changed):
			return suspects
		case half > 0:
			return slices.Concat(confirm(suspects[:half]), confirm(suspects[half:]))
		}
		return nil
	}
	return confirm(s.suspects)
}

// search collects the keys that a chart does not name.
type search struct {
	text             chartText
	defaults, values map[string]any
	suspects         []Ignored
}

// walk looks at one mapping of the values. Owner is the chart that it belongs to, whose own values start at depth.
func (s *search) walk(at []string, values, defaults map[string]any, schema shapes, owner *helmchart.Chart, depth int) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		path := append(slices.Clone(at), key)
		_, hasDefault := defaults[key]
		inner, own, top := object.Map(values, key), schema.property(key), len(at) == depth
		switch sub := subchart(owner, key); {
		case top && (key == "global" || key == "tags"), values[key] == nil, key == "", strings.HasPrefix(key, "x-"), strings.ContainsAny(key[:1], "._"):
		case top && sub != nil:
			s.walk(path, inner, object.Map(defaults, key), own.with(schemaOf(sub).Schema), sub, len(path))
		case hasDefault || own != nil:
			// Below an empty default the user chooses the keys.
			if len(object.Map(defaults, key)) > 0 {
				s.walk(path, inner, object.Map(defaults, key), own, owner, depth)
			}
		case !schema.freeForm() && !s.text.names(path, owner, top):
			suspect := s.withNearest(path, values, defaults)
			// A template that takes a whole mapping may pass any key on, once the values switch it on.
			if top || suspect.Typo || !s.text.takesWhole(at[depth:]) {
				s.suspects = append(s.suspects, suspect)
			}
		}
	}
}

// withNearest looks for a like name beside a key, and then for the same name at another level.
func (s *search) withNearest(path []string, values, defaults map[string]any) Ignored {
	key, at := path[len(path)-1], path[:len(path)-1]
	found := Ignored{Path: path}
	near := spelling.Near(key, slices.Collect(maps.Keys(defaults)))
	if _, set := values[near]; near != "" && isSlip(key, near) {
		found.Nearest, found.Typo = append(slices.Clone(at), near), !set
		return found
	}
	if found.Nearest = s.elsewhere(path); found.Nearest == nil && near != "" {
		found.Nearest = append(slices.Clone(at), near)
	}
	return found
}

// isSlip is true of one wrong letter, two in the wrong order, or the wrong case.
func isSlip(key, other string) bool {
	sorted := func(text string) string { return string(slices.Sorted(slices.Values([]byte(text)))) }
	return strings.EqualFold(key, other) || len(other) > 4 && !strings.ContainsAny(key+other, "0123456789") &&
		(spelling.Within(1, key, other) || spelling.Within(2, key, other) && sorted(key) == sorted(other))
}

// elsewhere returns the default of the same name that fits best: by the keys below it, and then by its distance.
func (s *search) elsewhere(path []string) (best []string) {
	key, given := path[len(path)-1], object.Map(s.values, path...)
	bestScore := 0
	var visit func(at []string, defaults map[string]any)
	visit = func(at []string, defaults map[string]any) {
		for _, name := range slices.Sorted(maps.Keys(defaults)) {
			here, inner := append(slices.Clone(at), name), object.Map(defaults, name)
			visit(here, inner)
			if name != key || (inner == nil) != (given == nil) {
				continue
			}
			shared, common := 0, 0
			for below := range given {
				if _, known := inner[below]; known {
					shared++
				}
			}
			for common < min(len(here), len(path))-1 && here[common] == path[common] {
				common++
			}
			distance := len(here) + len(path) - 2*common - 2
			if score := 10*shared + 3 - distance; score > bestScore && (shared > 0 || distance == 1) {
				best, bestScore = here, score
			}
		}
	}
	visit(nil, s.defaults)
	return best
}

// subchart returns the dependency whose values lie below a key, or nil.
func subchart(chart *helmchart.Chart, key string) *helmchart.Chart {
	name := key
	for _, dependency := range chart.Metadata.Dependencies {
		if dependency.Alias == key {
			name = dependency.Name
		}
	}
	for _, sub := range chart.Dependencies() {
		if sub.Name() == name {
			return sub
		}
	}
	return nil
}

// defaultsOf gives a chart's values over those of its subcharts, whether or not these are switched on.
func defaultsOf(chart *helmchart.Chart) map[string]any {
	defaults := map[string]any{}
	for _, sub := range chart.Dependencies() {
		defaults[sub.Name()] = defaultsOf(sub)
	}
	for _, dependency := range chart.Metadata.Dependencies {
		defaults[cmp.Or(dependency.Alias, dependency.Name)] = defaults[dependency.Name]
	}
	return overlay(defaults, chart.Values)
}

func overlay(below, above map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, below)
	for key, value := range above {
		if inner := object.Map(below, key); inner != nil {
			value = overlay(inner, object.Map(above, key))
		}
		merged[key] = value
	}
	return merged
}
