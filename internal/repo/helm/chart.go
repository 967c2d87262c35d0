// Package helm renders a chart as helm-controller would, with Helm's own library.
// A chart is untrusted, so it is opened and rendered only in a worker process with limits.
package helm

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/bringup-dev/bringup/internal/source/cache"
)

// Chart is the content of a chart, unopened. Make one with Packed or Files.
type Chart struct {
	Digest string
	// Archive is set for a packaged chart, and Files otherwise.
	Archive []byte
	Files   map[string][]byte
}

// Packed returns the chart in a .tgz file.
func Packed(archive []byte) *Chart {
	return &Chart{Digest: cache.Digest(archive), Archive: archive}
}

// Files returns a chart of files, named from its own folder. A dependency may be an archive in charts/.
func Files(files map[string][]byte) *Chart {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_, _ = fmt.Fprintf(sum, "%q %d\n%s", name, len(files[name]), files[name])
	}
	return &Chart{Digest: fmt.Sprintf("sha256:%x", sum.Sum(nil)), Files: files}
}
