package check

import (
	"path"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo/build"
)

// UnusedManifest is a rule.
var UnusedManifest = define(Rule{
	ID:  "unused-manifest",
	Doc: "No kustomization includes a manifest or a folder.",
	Run: (*checker).unused,
})

// unused finds the manifests that look forgotten.
func (c *checker) unused() {
	for _, file := range c.Unused {
		what := path.Base(file)
		if build.IsKustomization(file) {
			what = "the folder " + path.Base(path.Dir(file))
		}
		c.warn(finding.Finding{File: file, Line: 1,
			Message: "no kustomization includes " + what + ", so Flux never applies it",
			Fix:     "Add it to the resources of the kustomization beside or above it, or delete it."})
	}
}
