package build

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

// Asked where objects come from, kustomize also lists each patch on each object, and reads that list anew for the next.
// With many patches that takes most of the time, so objects are then found by their names.
const manyPatches = 24

var patchEntry = regexp.MustCompile(`(?m)(^[ -]*|")(patch|path)"?:`)

type origin struct {
	file     string
	document *manifest.Document
}

// origins leads from a kind to the documents of the build. It is nil if kustomize is to tell.
func (s *survey) origins() map[string][]origin {
	patches := 0
	for _, text := range s.kustomizations {
		patches += len(patchEntry.FindAll(text, -1))
	}
	if patches <= manyPatches {
		return nil
	}
	byKind := map[string][]origin{}
	for _, name := range s.manifests {
		for _, d := range s.source.Index(name).Documents {
			byKind[d.Kind] = append(byKind[d.Kind], origin{name, d})
		}
	}
	return byKind
}

// likeliest picks the longest name that is part of the object's, and then the same namespace. It may find none.
func likeliest(candidates []origin, namespace, name string) (best origin) {
	top := 0
	for _, c := range candidates {
		score := 2 * len(c.document.Name)
		if c.document.Namespace == namespace {
			score++
		}
		if score > top && strings.Contains(name, c.document.Name) {
			best, top = c, score
		}
	}
	return best
}

// WithOriginsOf gives the objects the places that they have in another build, which differs only by patches.
func (r *Result) WithOriginsOf(other *Result) *Result {
	known := map[string]Object{}
	for _, o := range other.Objects {
		known[o.id] = o
	}
	placed := *r
	placed.Objects = slices.Clone(r.Objects)
	for i, o := range placed.Objects {
		if same, found := known[o.id]; found {
			placed.Objects[i].File, placed.Objects[i].Document = same.File, same.Document
		}
	}
	return &placed
}
