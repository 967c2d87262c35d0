package repo

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
)

// besideFix marks a missing path that lies in the source, but outside the folder that was read.
const besideFix = "Its source starts above this folder. Run bringup at the top of the checkout, and keep " + config.FileName + " there."

// findUnread notes the repository's own files that Flux would apply and that were not read. No verdict rests on those.
func (r *reader) findUnread() {
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		if f.Fix == besideFix {
			r.Unread = append(r.Unread, fmt.Sprintf("%s: %s. %s", f.Object, f.Message, f.Fix))
		}
		return f.Fix == besideFix
	})
	if r.root != nil && !r.root.Suspended && r.root.content == nil {
		r.Unread = append(r.Unread, fmt.Sprintf("the root reads from %s, and bringup can only stand in for a GitRepository or an OCIRepository", r.root.Source))
	}
	told := map[object.ID]bool{}
	stray := sync.OnceValue(r.strayRelease)
	for _, u := range r.Units {
		source := r.Find(u.Source)
		if !u.ID.Is(object.Kustomization) || u.Suspended || u.content != nil && !u.content.outside || source == nil || r.IsIdle(u.ID) || told[source.ID] || r.InstallsFlux(u) {
			continue
		}
		var why string
		folder := "FOLDER"
		switch {
		case r.holdsUnread(u):
			why, folder = fmt.Sprintf("%s builds %s, which is a folder of this repository, from %s, which has another URL or ref than the root", u.ID, PathOf(u), source.ID), r.home.path
		case source.ID.Is(object.OCIRepository) && stray() != "":
			why = fmt.Sprintf("nothing reads %s or any other release, and %s may be an artifact of this repository", stray(), source.ID)
		default:
			continue
		}
		told[source.ID] = true
		r.Unread = append(r.Unread, fmt.Sprintf("%s. To test the working tree's copy, add to %s: sources: [{url: %q, path: %s}]",
			why, config.FileName, source.Spec().URL(), folder))
	}
}

// strayRelease returns a file with a HelmRelease, if the repository's only environment reads none. Otherwise it returns "".
func (r *reader) strayRelease() string {
	if len(r.finder.Entries()) > 1 || slices.ContainsFunc(r.Units, func(u *Unit) bool { return u.ID.Is(object.HelmRelease) }) {
		return ""
	}
	for _, f := range r.files.Files {
		isRelease := build.IsYAML(f.Path) && bytes.Contains(f.Data, []byte(object.HelmGroup+"/v")) && !setAside.MatchString(f.Path)
		if _, read := r.inputs[f.Path]; isRelease && !read {
			return f.Path
		}
	}
	return ""
}

// holdsUnread reports whether the folder that a Kustomization names is here too, with manifests that no unit reads.
func (r *reader) holdsUnread(u *Unit) bool {
	dir, whole := PathOf(u), r.home.whole
	if dir == "." || !u.Source.Is(object.GitRepository, object.OCIRepository) {
		return false
	}
	files := whole.Includes(dir)
	for file := range files {
		if _, read := r.inputs[whole.locate(file)]; read {
			return false
		}
	}
	return len(files) > 0
}
