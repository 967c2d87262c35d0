package entry

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// DefaultName is that of an environment that starts at the top of its repository.
const DefaultName = "default"

var (
	// plumbing lists the folder names that do not tell one cluster from another.
	plumbing = strings.Fields("base bootstrap cluster clusters config deploy flux flux-system fluxcd gitops gotk infra infrastructure k8s kube kubernetes manifests ops root setup")
	unsafe   = regexp.MustCompile(`[^-._a-zA-Z0-9]+`)
)

// named gives each entry the shortest name that is its own, and sorts them.
func (f *Finder) named(entries []Entry) []Entry {
	uses := map[string]int{}
	for _, e := range entries {
		uses[shortName(e.Path)]++
	}
	for i, e := range entries {
		name := shortName(e.Path)
		// NAME means clusters/NAME, wherever that exists.
		folder := path.Join(clusters, name)
		if e.Path != folder && (uses[name] > 1 || f.files.IsDir(folder) && !within(e.Path, folder)) {
			name = safeName(e.Path)
		}
		entries[i].Name = name
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	return entries
}

// shortName is what follows clusters/ in a path, as in prod-eu for clusters/prod/eu, or else its last telling part.
func shortName(dir string) string {
	if path.Dir(dir) == clusters {
		return path.Base(dir)
	}
	isPlumbing := func(name string) bool { return slices.Contains(plumbing, name) }
	parts := strings.Split(dir, "/")
	if i := slices.Index(parts, clusters); i >= 0 && i+1 < len(parts) {
		return safeName(path.Join(append([]string{parts[i+1]}, slices.DeleteFunc(parts[i+2:], isPlumbing)...)...))
	}
	if telling := slices.DeleteFunc(parts, isPlumbing); len(telling) > 0 {
		return safeName(telling[len(telling)-1])
	}
	return safeName(path.Base(dir))
}

// safeName makes a name that bringup.yaml accepts.
func safeName(dir string) string {
	return cmp.Or(strings.TrimLeft(unsafe.ReplaceAllString(dir, "-"), "-._"), DefaultName)
}
