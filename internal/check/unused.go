package check

import (
	"path"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/rule"
)

// unused finds the manifests that look forgotten.
func (c *checker) unused() {
	for _, file := range c.Unused {
		what := path.Base(file)
		if build.IsKustomization(file) {
			what = "the folder " + path.Base(path.Dir(file))
		}
		c.warn(finding.Finding{Rule: rule.UnusedManifest, File: file, Line: 1,
			Message: "no kustomization includes " + what + ", so Flux never applies it",
			Fix:     "Add it to the resources of the kustomization beside or above it, or delete it."})
	}
}
