package scenario

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/bringup-dev/bringup/internal/config/grant"
)

// confinement returns a check that a path leads to a folder or a feature file in the repository's checkout, or in the place
// that the command line names. An error quotes a line of what it reads, and a branch must not choose any other file for that.
func confinement(dir, root string) (func(path, name string) error, error) {
	checkout, err := grant.Checkout(dir)
	if err != nil {
		return nil, err
	}
	named := checkout
	if !passesThrough(checkout, root) {
		named, _ = grant.RealPath(root) // What is not there is reported when it is listed.
	}
	return func(path, name string) error {
		target, err := grant.RealPath(path)
		if err != nil {
			return nil //nolint:nilerr // Nothing can be read there.
		}
		info, err := os.Stat(target)
		switch {
		case err != nil || target == named:
			return err
		case !grant.Within(checkout, target) && !grant.Within(named, target):
			return fmt.Errorf("%s leads out of the repository, so it is not read: replace the link with a copy, or name the real folder with --features", name)
		case !info.IsDir() && !isFeature(target):
			return fmt.Errorf("%s is no .feature file, or is a link to another kind of file, so it is not read: rename or remove it", name)
		}
		return nil
	}, nil
}

// passesThrough reports whether a path passes through a folder, however the two are spelt.
func passesThrough(folder, path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if above, err := grant.RealPath(filepath.Dir(path)); err == nil && grant.Within(folder, above) {
			return true
		}
	}
	return false
}
