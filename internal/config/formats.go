package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/finding/rule"
)

// format restricts a text, by choices, a pattern or a function.
type format struct {
	choices func() []string
	pattern string
	valid   func(string) bool
	want    string
}

// Providers lists the names that the provider setting takes. The package that has the providers sets it.
var Providers []string

func oneOf(choices ...string) func() []string { return func() []string { return choices } }

var formats = map[string]format{
	"provider":  {choices: func() []string { return Providers }},
	"cni":       {choices: oneOf("default", "none")},
	"standIn":   {choices: oneOf(StandInKinds...)},
	"chartPart": {choices: oneOf("crds")},
	"release":   {pattern: `^([-a-z0-9]+/)?[-.a-z0-9]+$`, want: "a HelmRelease as namespace/name"},
	"severity":  {choices: oneOf("warning", "error")},
	"rule":      {choices: rule.IDs},
	"version":   {pattern: `^v?1\.[0-9]+(\.[0-9]+)?$`, want: "a Kubernetes version such as 1.36 or 1.36.4"},
	"variable":  {pattern: `^[_a-zA-Z][_a-zA-Z0-9]*$`, want: "a name of letters, digits and underscores"},
	"name":      {pattern: `^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`, want: "a name of lower-case letters, digits, dashes and dots"},
	"path":      {valid: filepath.IsLocal, want: "a relative path inside the repository"},
	"glob":      {valid: doublestar.ValidatePattern, want: "a pattern whose brackets are closed"},
}

// fault says what is wrong with text, or returns "".
func (f format) fault(text string) string {
	switch {
	case f.choices != nil && len(f.choices()) > 0 && !slices.Contains(f.choices(), text):
		return fmt.Sprintf("%q is unknown; did you mean %q? The choices are: %s",
			text, spelling.Nearest(text, f.choices()), strings.Join(f.choices(), ", "))
	case f.pattern != "" && !regexp.MustCompile(f.pattern).MatchString(text), f.valid != nil && !f.valid(text):
		return fmt.Sprintf("%q is not %s", text, f.want)
	}
	return ""
}

// CheckVersion refuses a text that is no Kubernetes version.
func CheckVersion(version string) error {
	if fault := formats["version"].fault(version); fault != "" {
		return Usagef("%s", fault)
	}
	return nil
}

// validator is a setting with a rule that spans its fields.
type validator interface{ fault() string }

func (p Patch) fault() string {
	if (p.Path == "") == (p.Patch == "") {
		return "give either path or patch"
	}
	return ""
}

func (s Source) fault() string {
	if inURL := strings.Count(s.URL, "*"); inURL > 1 || strings.Count(s.Path, "*") > inURL {
		return "url may hold one *, and path may hold one only if url does"
	}
	return ""
}
