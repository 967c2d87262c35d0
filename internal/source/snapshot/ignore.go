package snapshot

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"
)

// Archived returns what source-controller puts into an artifact, given the source's spec.ignore.
func (s *Snapshot) Archived(ignore string) *Snapshot {
	var ignoreFiles []File
	for _, f := range s.Files {
		if path.Base(f.Path) == sourceignore.IgnoreFile {
			ignoreFiles = append(ignoreFiles, f)
		}
	}
	// A deeper file has the last word.
	slices.SortStableFunc(ignoreFiles, func(a, b File) int { return strings.Count(a.Path, "/") - strings.Count(b.Path, "/") })
	var patterns []gitignore.Pattern
	for _, f := range ignoreFiles {
		patterns = append(patterns, sourceignore.ReadPatterns(bytes.NewReader(f.Content()), parts(path.Dir(f.Path)))...)
	}
	patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(ignore), nil)...)

	// Any pattern of the user's switches Flux's default list off.
	matcher := sourceignore.NewDefaultMatcher(nil, nil)
	if len(patterns) > 0 {
		matcher = sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
	}
	return s.Filter(func(path string) bool { return !matcher.Match(parts(path), false) })
}

func parts(path string) []string {
	if path == "." {
		return nil
	}
	return strings.Split(path, "/")
}
