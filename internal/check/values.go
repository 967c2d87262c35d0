package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
)

// UnreadValue is a rule.
var UnreadValue = define(Rule{
	ID:  "unread-value",
	Doc: "A release sets a value that its chart never reads.",
	Run: (*checker).unreadValues,
})

func (c *checker) unreadValues() {
	for _, u := range c.active {
		if u.Release == nil {
			continue
		}
		for _, key := range u.Release.Ignored {
			f := about(u.Object, fmt.Sprintf("%s %s never reads the value %s", u.Release.Chart, u.Release.Version, strings.Join(key.Path, ".")),
				"Remove it, or look up in the chart's values.yaml where the setting belongs.")
			if f.File, f.Line = c.PlaceOfValue(u.Object, key.Path...); key.Nearest != nil {
				f.Fix = fmt.Sprintf("Did you mean %s? If not, remove it.", strings.Join(key.Nearest, "."))
			}
			if !key.Typo {
				f.Severity = finding.Warning
			}
			c.add(f)
		}
	}
}

// UnmatchedPatch is a rule.
var UnmatchedPatch = define(Rule{
	ID:  "unmatched-patch",
	Doc: "A patch or image of a post-renderer matches nothing that the chart renders.",
	Run: (*checker).unmatchedPatches,
})

func (c *checker) unmatchedPatches() {
	for _, u := range c.active {
		// With other values, or objects to look up, the chart may render what the patch is for.
		if u.Release == nil || !u.Known {
			continue
		}
		for _, below := range u.Release.Unmatched {
			field := slices.Concat([]string{"spec", "postRenderers"}, below)
			entry, _ := object.At(u.Object.Object, field...).(map[string]any)
			f := about(u.Object, "the post-renderer's image "+object.String(entry, "name")+" changes nothing that the chart renders",
				"Give the name as the chart writes it, without a tag, or remove the entry.", field...)
			if target := object.Map(entry, "target"); target != nil {
				var names []string
				for _, o := range u.Objects {
					if o.ID.Kind == target["kind"] {
						names = append(names, o.ID.Name)
					}
				}
				f.Message = "the target of a post-renderer's patch matches nothing that the chart renders, so the patch has no effect"
				if f.Fix = "Correct the target, or remove the patch."; len(names) > 0 {
					f.Fix += fmt.Sprintf(" The chart has the %s %s.", target["kind"], report.Some(names, 3))
				}
			}
			c.warn(f)
		}
	}
}
