package job

import (
	_ "embed"
	"regexp"
	"strings"
)

// SourceDigest is a script that prints the digest of bringup's source. The release workflow runs it too.
//
//go:embed source-digest.sh
var SourceDigest string

// ReleaseImage names the image of the release with that digest, if there is one.
func ReleaseImage(digest string) string {
	return "ghcr.io/bringup-dev/bringup:source-" + strings.TrimSpace(digest)
}

var special = regexp.MustCompile(`[*?\[\]\\]|^!`)

// Patterns turns what git ls-files -z prints into patterns that match those files alone.
func Patterns(listed string) (patterns []string) {
	for name := range strings.FieldsFuncSeq(listed, func(r rune) bool { return r == 0 }) {
		patterns = append(patterns, special.ReplaceAllString(name, `\$0`))
	}
	return patterns
}
